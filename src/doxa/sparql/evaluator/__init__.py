"""The evaluator. It gives every expression its value, and solves the patterns of pack code."""
