"""Files to tables of cells."""
