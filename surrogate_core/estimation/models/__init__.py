"""Numerical building blocks shared by imputers, learners and the evaluation."""
