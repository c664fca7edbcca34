"""What the data shows of how a test was run: its unit, its waves, its direction, and what came after it."""
