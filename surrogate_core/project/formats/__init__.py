"""Saved projects. Each format is written out key by key, and each earlier one is upgraded to the next."""
