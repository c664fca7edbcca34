"""From cohorts to held-out scores: preparation, tasks and where they run."""
