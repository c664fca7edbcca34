"""What every layer speaks of: cohorts, the design, choices, settings, findings and errors."""
