"""Checks of the assumptions behind an analysis, one file each."""
