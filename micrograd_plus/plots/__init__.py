"""Plots on matplotlib. Each draws on the axes `ax`, or on a new figure, and returns the axes."""

from .classes import confusion_matrix, decision_boundary
from .layers import activation, activations, weight_images
from .statistics import layer_statistics
from .style import COLORS, new_axes
from .surface import loss_surface
from .training import gradient_sizes, loss_curves

__all__ = [
    "COLORS",
    "activation",
    "activations",
    "confusion_matrix",
    "decision_boundary",
    "gradient_sizes",
    "layer_statistics",
    "loss_curves",
    "loss_surface",
    "new_axes",
    "weight_images",
]
