"""Files to campaigns."""
