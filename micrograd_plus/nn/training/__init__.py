"""`fit`, `predict`, `classify` and `evaluate`.

data.py       turns what users bring into arrays
runner.py     runs any model on a batch
task.py       what the model is asked to do: its loss, and how its outputs become labels
fit.py        the training loop; learner.py takes each step, and checks.py refuses what could not learn
history.py    how a run went; snapshots.py keeps its weights, for the page that monitoring/ makes
predict.py    uses a model
"""
