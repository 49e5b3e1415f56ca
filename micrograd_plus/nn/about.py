"""What a layer says about itself, so that `fit`, `summary` and model files need know no kind of layer."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import MicrogradError
from .activations import Activation, as_activation


class NotBuiltError(MicrogradError, AttributeError, ValueError):
    """A layer's weights were asked for before it knew how many inputs it has."""


class About(NamedTuple):
    inputs: int | None = None  # how many numbers an example has, where the layer knows
    units: int = 0  # neurons, each of which sees a whole row of inputs
    activation: Activation | None = None
    layers: Sequence[Any] | None = None  # if all that it does is pass its input through these
    is_pure: bool = False  # a call runs no user's code, and treats each example apart from the others
    keeps_shape: bool = False  # so the layers on each side of it must fit each other
    takes_one_example: bool = False
    outputs: int = 0  # how many numbers it gives along the last axis, if that is fixed


class Described:
    """The part of Module that other files ask. A user's module need say nothing: these are its answers."""

    fitted_task: Any = None
    _is_users = False
    _NOT_STATE: tuple[str, ...] = ()  # attributes that its settings or its slots already cover

    def _about(self) -> About:
        return About()

    def _settings(self) -> dict[str, Any] | None:
        """What `_from_settings` needs to make it again, as JSON. None if only the user's code can."""
        return None

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Any:
        """Any "layers" among the settings are already made."""
        return cls(**settings)

    def _slots(self) -> dict[str, Any]:
        """Its own weights, by their names in a file. Each is a Tensor, a Value or a nested list of Values."""
        return {}

    def _expect(self, shapes: dict[str, tuple[int, ...]]) -> None:
        """Weights of these shapes are about to be loaded, which tells a layer its number of inputs."""

    def _twin(self) -> tuple[Any, list[Any]] | None:
        """A model of Tensors that computes the same, and this one's Values in the order of its numbers."""
        return None

    if TYPE_CHECKING:

        def __call__(self, *inputs: Any, **options: Any) -> Any: ...
        def parameters(self) -> list[Any]: ...
        def modules(self) -> list[Any]: ...


def about(layer: Any) -> About:
    """What a module or a function says of itself. With a `forward` of its own, it keeps only the sizes."""
    if not isinstance(layer, Described):
        activation = as_activation(layer)
        return About(
            activation=activation, is_pure=activation.is_built_in, keeps_shape=activation.is_built_in
        )
    said = layer._about()
    if (layer._is_users or "forward" in vars(layer)) and not computes_as_built_in(layer):
        return said._replace(layers=None, is_pure=False, keeps_shape=False)
    return said


def in_a_row(model: Any) -> list[Any]:
    """The layers that the input passes through, with any Sequential or MLP opened up."""
    return [layer for layer, _ in about_each(model)]


def about_each(model: Any) -> list[tuple[Any, About]]:
    """The same layers, each with what it says of itself."""
    said = about(model)
    return (
        [(model, said)]
        if said.layers is None
        else [each for part in said.layers for each in about_each(part)]
    )


def known_columns(model: Any) -> Any:
    """The names of the columns that `fit` gave this model, or else the model that it begins with."""
    task = getattr(model, "fitted_task", None)
    if task is not None and task.columns:
        return task.columns
    layers = about(model).layers
    return known_columns(layers[0]) if layers else None


def first_shaping(layers: Iterable[Any]) -> Any:
    """The first of these layers that may change the shape of its input, or None."""
    return next((layer for layer in layers if not about(layer).keeps_shape), None)


def computes_as_built_in(module: Any) -> bool:
    """Whether both `forward` and `__call__` are ours."""
    return not (is_users(module.forward) or is_users(type(module).__call__))


def is_users(kind: Any) -> bool:
    return not str(getattr(kind, "__module__", "")).startswith("micrograd_plus.")
