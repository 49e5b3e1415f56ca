"""The verdict of `gradcheck` and of `check_gradients`."""

from dataclasses import dataclass

from ..engine import Node


@dataclass(frozen=True)
class Report:
    ok: bool
    message: str
    operation: str | None = None  # the name of the faulty operation, where one is to blame
    node: Node | None = None  # the first on the way back whose gradient is wrong

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.message
