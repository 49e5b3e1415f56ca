"""Tests an engine that a learner wrote, and names its mistakes.

loading.py      from source text to a class, without running the demo code round it
engine.py       how to make its nodes and read their numbers; forms.py finds its operations
expression.py   a small expression, with its true numbers
trial.py        one expression run on their engine, under the eye of tracing.py
battery.py      which expressions to try, from the simplest up
diagnosis.py    what a failed trial shows; blame.py finds the line
search.py       runs the battery, and shrinks what fails
limits.py       what a right engine may still be unable to do
report.py       `check_engine`, and what it returns
"""
