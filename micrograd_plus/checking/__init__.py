"""Finds mistakes: in a gradient, in a backward pass worked by hand, and in a learner's own engine."""
