"""Why an early proxy can beat the long-term outcome, shown on simulated campaigns with a known truth."""
