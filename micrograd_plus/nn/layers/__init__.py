"""Layers that take a whole batch of examples, as a Tensor. Read dense.py first."""
