"""One piece of work: its description, the steps that run, export and audit it, and its files."""
