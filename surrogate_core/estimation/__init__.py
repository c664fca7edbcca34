"""Everything that is fitted: nuisance models, surrogate indices, learners and their calibration."""
