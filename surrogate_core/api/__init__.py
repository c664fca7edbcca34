"""What only Python programs use: entry points that read tables themselves."""
