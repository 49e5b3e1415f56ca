"""Finds mistakes: in a gradient, in a backward pass worked by hand, and in a learner's own engine.

gradcheck.py    our rules against nudging.py; models.py for a model, claims.py for gradients derived by hand
by_hand.py      check_gradients. slips.py and suspects.py name the slip, for it and for claims.py
engines/        check_engine
"""

from .by_hand import check_gradients
from .engines.report import EngineReport, check_engine
from .gradcheck import gradcheck
from .report import Report

__all__ = ["EngineReport", "Report", "check_engine", "check_gradients", "gradcheck"]
