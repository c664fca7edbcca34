"""Files of subscriptions, rewritten as the period tables that the other readers take."""
