"""CATE learners. Each takes a `TrainingSet` and returns a `Fit`."""
