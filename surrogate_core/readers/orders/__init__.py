"""Order logs to customers by periods."""
