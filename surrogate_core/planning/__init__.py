"""Plan a test before there is one: its size, split, length and cost, and who is in which group."""
