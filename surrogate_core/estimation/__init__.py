"""Everything that is fitted: nuisance models, surrogate indices and learners."""
