"""Cells to ids, numbers and dates."""
