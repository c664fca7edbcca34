"""Cross-fitting, its results, and where the work runs."""
