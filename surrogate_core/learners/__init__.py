"""CATE learners. Each takes a `Lesson` and the customers to score, and returns `Scores`."""
