"""Model files: a model's architecture, its slots (the weights) and its state. Read files.py first."""
