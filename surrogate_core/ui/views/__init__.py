"""The parts of the pages that follow the data."""
