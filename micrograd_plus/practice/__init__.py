"""Generated exercises.

topics.py       graphs by topic, with numbers that can be worked in the head
variants.py     a teacher's own formula, with other numbers
homework.py     sheets and keys
session.py      questions in the terminal
"""
