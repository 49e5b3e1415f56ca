"""Networks, and how they learn.

module.py       what every model can do
scalar.py       networks of Values: Neuron, Layer, MLP (and perceptron.py)
layers/         networks of Tensors
losses.py       how wrong the outputs are
training/       fit and predict
serialization/  save and load

Read those first. The other files serve them, and each says how in its first line. Training, files and
summaries know no kind of layer: each layer says what they need to know (about.py).
"""

from typing import TYPE_CHECKING

from ..engine.tensor import habits
from ..optim import DivergenceError
from .activations import ACTIVATIONS, Activation
from .layers.convolution import AvgPool2d, Conv2d, Flatten, MaxPool2d
from .layers.dense import Dense
from .layers.dropout import Dropout
from .layers.normalisation import BatchNorm, LayerNorm
from .layers.sequence import LSTM, RNN, Attention, Embedding
from .layers.sequential import Sequential
from .losses import binary_cross_entropy, cross_entropy, hinge, l1, l2, mse, one_hot, squared_error
from .modes import is_training, predicting
from .module import Module
from .perceptron import Perceptron
from .scalar import MLP, Layer, Neuron
from .serialization.files import ModelFileError, load
from .training.history import History

habits.answer_habits(Module)
if not TYPE_CHECKING:

    def __getattr__(name: str) -> None:
        habits.refuse("nn", name)


__all__ = [
    "ACTIVATIONS",
    "LSTM",
    "MLP",
    "RNN",
    "Activation",
    "Attention",
    "AvgPool2d",
    "BatchNorm",
    "Conv2d",
    "Dense",
    "DivergenceError",
    "Dropout",
    "Embedding",
    "Flatten",
    "History",
    "Layer",
    "LayerNorm",
    "MaxPool2d",
    "ModelFileError",
    "Module",
    "Neuron",
    "Perceptron",
    "Sequential",
    "binary_cross_entropy",
    "cross_entropy",
    "hinge",
    "is_training",
    "l1",
    "l2",
    "load",
    "mse",
    "one_hot",
    "predicting",
    "squared_error",
]
