"""Intervals, RATE and GATEs of doubly robust scores. Arrays in, figures out; nothing here knows a model."""
