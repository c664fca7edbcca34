"""What doubly robust scores measure, and the posterior of the effects. Nothing here knows a fitted model."""
