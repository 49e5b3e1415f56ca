"""What went wrong in a run, and how that shows.

Healthy runs have dead units, uneven gradients and bumps in the loss too. So a cause is named only where it
has done harm: the run blew up, or its model ended far from right, or worse on new examples than it had been.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..engine.support.convert import Array
from ..narration.text import counted, number
from .run import Run

_POOR, _STUCK, _HOPELESS = 0.25, 0.45, 0.7  # of the error of giving one answer to everything
_BLOWN_UP = 10  # times the first loss
_UNEVEN = 30  # the ratio of two layers' gradients, or of their activations
_LARGE_UPDATE, _TINY_UPDATE = 0.02, 1e-5  # against the weights. About 0.001 is usual.
_REBOUND = 1.15  # of the validation loss, from its lowest
_FEWEST_STEPS = 20  # a shorter run has not had its chance


class Finding(NamedTuple):
    kind: str
    title: str
    evidence: str
    cure: str
    step: int  # where to see it

    def __str__(self) -> str:
        return f"{self.title}. {self.evidence} {self.cure}"


def has_learned_little(run: Run) -> bool:
    """Which is no fault of the training if the model is too simple, or the data holds little to learn."""
    return run.last.outcome is not None and bool(run.last.outcome.error > _HOPELESS)


def diagnose(run: Run) -> list[Finding]:
    with np.errstate(all="ignore"):
        return list(_Examination(run).findings())


class _Examination:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.steps = np.array([moment.step for moment in run.moments])
        self.is_late = self.steps >= self.steps[-1] / 2
        self.errors = np.array([moment.outcome.error if moment.outcome else np.nan for moment in run.moments])
        self.gradients, self.updates = run.series("gradient"), run.series("update")
        # Only the graph tells the order of the layers, and a frozen layer has no gradient to lose.
        learning = np.flatnonzero((self.gradients > 0).any(0))
        self.chain = [at for at in learning.tolist() if run.layers[at].outputs]

        taken = [(each.step, each.loss) for each in run.recorder.snapshots() if each.loss is not None]
        points = sorted([*taken, *zip(*run.training)]) or [(0, np.nan)]
        self.loss_steps, self.losses = np.array(points).T
        self.first = float(self.losses[0])
        # One example's loss may be next to 0 by luck, so the next few have a say in where the loss began.
        self.usual = max(abs(self.first), min(np.abs(self.losses[1:4]).max(initial=0), 1))
        sixths = run.training.smoothed(6).values
        self.final = float(sixths[-1]) if sixths.size else float(self.losses[-1])
        self.has_stalled = len(sixths) == 6 and sixths[-1] > sixths[-3] - 0.1 * abs(sixths[-3])
        error = self.errors[-1]
        self.error = error if error >= 0 else self.final / self.first if self.first > 0 else 0

    def findings(self) -> Iterator[Finding]:
        if blow_up := self._blow_up():
            yield self._exploding() or blow_up
            return
        if self.error > _POOR and self.steps[-1] >= _FEWEST_STEPS:
            exploding = self._exploding() if self.has_stalled and self.error > _STUCK else None
            stopped = self._dead() or self._saturated() or self._vanishing()
            causes = [exploding] if exploding else [*filter(None, [self._overshooting(), stopped])]
            yield from causes or filter(None, [self._alike() or self._crawling() or self._straight()])
        yield from filter(None, [self._overfitting()])

    def _blow_up(self) -> Finding | None:
        losses = self.losses
        usual = self.usual
        is_over = ~(losses <= _BLOWN_UP * usual)
        is_no_better = not self.errors[-1] < self.errors[0] or not self.final <= _BLOWN_UP**4 * usual
        if not self.run.recorder.has_diverged and not (
            is_over[-2:].any() and is_no_better and not self.final <= _BLOWN_UP * usual
        ):
            return None
        at = int(np.argmax(is_over)) if is_over.any() else len(losses) - 1
        largest = np.fmax.reduce(losses)
        evidence = f"The loss began at {_short(self.first)} and grew to {_short(largest)}"
        evidence = evidence if largest > self.first else "A step made numbers too large to compute with"
        sizes = np.fmax.reduce(self.gradients, axis=1)
        if np.fmax.reduce(sizes) > 10 * sizes[0]:
            evidence += (
                f", and the gradients exploded with it, from {_short(sizes[0])} to "
                f"{_short(np.fmax.reduce(sizes))}"
            )
        return Finding(
            "rate too large",
            "The run diverged: the learning rate is too large",
            f"{evidence}. Each step jumped over the valley and landed higher up its other side.",
            "Divide the learning rate by 10, and scale the inputs and targets to about −1 to 1.",
            int(self.loss_steps[at]),
        )

    def _exploding(self) -> Finding | None:
        """At the first step, before the rate can be to blame."""
        if len(self.chain) < 3:
            return None
        first, last = self.gradients[0, self.chain[0]], self.gradients[0, self.chain[-1]]
        spreads = np.abs(self.run.series("activations")[0, self.chain]).max(1)
        names = self._name(self.chain[0]), self._name(self.chain[-1])
        is_steady = len(self.chain) >= 5 and np.mean(np.diff(self.gradients[0, self.chain]) < 0) > 0.6
        if is_steady and first > _UNEVEN * last:
            evidence = (
                f"On its way back the gradient grows from {_short(last)} in {names[1]} to {_short(first)} in "
                f"{names[0]}."
            )
        elif spreads[-2] > _UNEVEN * max(spreads[0], 1):
            evidence = (
                f"The activations grow from {_short(spreads[0])} in {names[0]} to {_short(spreads[-1])} in "
                f"{names[1]}, and the gradients reach {_short(np.fmax.reduce(self.gradients[0]))}."
            )
        else:
            return None
        return Finding(
            "exploding gradients",
            "The gradients explode",
            f"{evidence} That is so from the first step: each layer multiplies what it is given by more than "
            "1.",
            "Start with smaller weights, about 1 / √(number of inputs), or use fewer layers or LayerNorm.",
            0,
        )

    def _overshooting(self) -> Finding | None:
        sizes = np.fmax.reduce(self.updates, axis=1)
        early = self.steps <= max(self.steps[-1] / 2, 3)
        peak = int(np.argmax(np.nan_to_num(self.losses)))
        # One example's loss is often ten times the usual, with nothing amiss.
        has_leapt = self.losses[peak] > max(_BLOWN_UP * self.first, 100 * np.median(self.losses))
        has_leapt &= np.fmax.reduce(sizes[early]) > 0.5
        late = self.errors[self.is_late] if self.errors[-1] >= 0 else np.array([self.error])
        has_slipped = self.has_stalled and min(np.median(late), 1) > 1.5 * np.fmin.reduce(self.errors)
        # A classifier can be no more than wrong, so only its loss shows how far it has been thrown.
        is_worse = self.final > 1.5 * self.usual
        if self.run.task.kind == "numbers" and self.errors[0] >= 0:
            is_worse = np.median(late) > 1.5 * self.errors[0]
        is_worse &= np.median(late) > _STUCK
        is_restless = _median(sizes[self.is_late]) > _LARGE_UPDATE and (has_slipped or is_worse)
        if has_leapt and self.error > _HOPELESS:
            step, size = int(self.loss_steps[peak]), np.fmax.reduce(sizes[early])
            evidence = (
                f"The loss leapt from {_short(self.first)} to {_short(self.losses[peak])} at step {step:,}, "
                f"and a single step moved a layer's weights by {size:,.0%} of their size."
            )
        elif is_restless:
            step, size = int(self.steps[-1]), _median(sizes[self.is_late])
            late_losses = self.losses[self.loss_steps >= step / 2]
            evidence = (
                f"In the second half of the run the loss still jumps between {_short(late_losses.min())} and "
                f"{_short(late_losses.max())}, and a typical step moves a layer's weights by {size:,.0%} of "
                "their size."
            )
        else:
            return None
        return Finding(
            "rate too large",
            "The learning rate is too large",
            f"{evidence} About 0.1% is usual. {self._result()}",
            "Divide the learning rate by 10, or let it fall during the run.",
            step,
        )

    def _dead(self) -> Finding | None:
        run, last = self.run, self.run.last
        shares = run.series("dead")
        for at in np.argsort(-np.nan_to_num(shares[-1]), kind="stable"):
            idle = last.idleness[at]
            if idle is None or not shares[-1, at] >= 0 or not self.has_stalled:
                continue
            dead, name = int(np.sum(idle == 1)), self._name(at)
            is_narrow = dead and len(idle) - dead <= 3 and shares[-1, at] >= 0.25
            if (is_narrow and self.error > _STUCK) or shares[-1, at] >= 0.75:
                since = int(self.steps[np.flatnonzero(shares[:, at] < shares[-1, at]).max(initial=-1) + 1])
                evidence = (
                    f"{dead:,} of the {counted(len(idle), 'ReLU')} in {name} "
                    f"{'gives' if dead == 1 else 'give'} 0 for all {len(run.X):,} examples, "
                    f"{f'from step {since:,} on' if since else 'from the start'}."
                )
            elif last.silent[at] >= 0.5 and self.error > _STUCK:
                since = last.step
                evidence = (
                    f"For {last.silent[at]:.0%} of the examples, every ReLU in {name} gives 0, so they all "
                    "get one answer."
                )
            else:
                continue
            return Finding(
                "dead relus",
                "Dead ReLUs have stopped the learning",
                f"{evidence} A ReLU that gives 0 passes no gradient back, so nothing can wake it. "
                f"{self._result()}",
                "Give the layer more neurons, use leaky_relu or tanh, lower the learning rate, or try "
                "another seed.",
                since,
            )
        return None

    def _saturated(self) -> Finding | None:
        shares = np.nan_to_num(self.run.series("saturated")[-1])
        at = int(np.argmax(shares))
        is_output = at == len(shares) - 1  # where sure answers are saturated, and rightly
        if shares[at] < 0.9 or not self.has_stalled or (is_output and self.error < _HOPELESS):
            return None
        return Finding(
            "vanishing gradients",
            "The gradients vanish in saturated neurons",
            f"{shares[at]:.0%} of the outputs of {self._name(at)} are on the flat ends of its "
            f"{self.run.layers[at].activation}, where next to no gradient gets through. {self._result()}",
            "Scale the inputs to about −1 to 1, start with smaller weights, or lower the learning rate.",
            int(self.steps[-1]),
        )

    def _vanishing(self) -> Finding | None:
        if len(self.chain) < 3 or not self.has_stalled:
            return None
        first, last = (self.gradients[:, at] for at in (self.chain[0], self.chain[-1]))
        names = self._name(self.chain[0]), self._name(self.chain[-1])
        spreads = np.abs(self.run.series("activations")[0, self.chain]).max(1)
        is_still = np.fmax.reduce(self.updates[:, self.chain[0]]) < 100 * _TINY_UPDATE
        if last[0] > _UNEVEN * first[0] and (is_still or self.error > _HOPELESS):
            evidence = (
                f"On its way back the first gradient shrinks from {_short(last[0])} in {names[1]} to "
                f"{_short(first[0])} in {names[0]}, since each layer multiplies it by less than 1."
            )
        elif spreads[-2] * _UNEVEN < spreads[0] and (is_still or self.error > _HOPELESS):
            evidence = (
                f"The activations shrink from {_short(spreads[0])} in {names[0]} to {_short(spreads[-2])} in "
                f"{self._name(self.chain[-2])}, and the gradient of {names[0]} is only "
                f"{_short(_median(first))}."
            )
        else:
            return None
        return Finding(
            "vanishing gradients",
            "The gradients vanish",
            f"{evidence} {self._result()}",
            "Use relu or tanh in place of sigmoid, start with weights of about 1 / √(number of inputs), or "
            "use fewer layers.",
            0,
        )

    def _alike(self) -> Finding | None:
        for layer in self.run.layers[:-1]:
            rows = None if layer.links is None else self.run.last.snapshot.weights[layer.links]
            if rows is not None and len(rows) > 1 and np.allclose(rows, rows[0], rtol=1e-4, atol=0):
                return Finding(
                    "identical neurons",
                    "The neurons are all alike",
                    f"All {len(rows):,} neurons of {layer.name.lower()} have the same weights. So they get "
                    f"the same gradients, and can never come to differ. {self._result()}",
                    "Start the weights at random numbers.",
                    0,
                )
        return None

    def _straight(self) -> Finding | None:
        layers = self.run.layers
        idleness = self.run.last.idleness[:-1]
        if len(layers) < 2 or self.error < _STUCK or not self.has_stalled:
            return None
        is_unbent = [each is not None and bool(np.isin(each, (0, 1)).all()) for each in idleness]
        if not all(unbent and layer.activation == "relu" for unbent, layer in zip(is_unbent, layers)):
            return None
        return Finding(
            "dead relus",
            "No ReLU bends among the examples",
            "Each ReLU either fires for all the examples or for none. On them the network is then one "
            f"straight line or plane, however many neurons it has. {self._result()}",
            "Give the layer more neurons, use tanh, or try another seed.",
            int(self.steps[-1]),
        )

    def _crawling(self) -> Finding | None:
        largest = np.fmax.reduce(self.updates, axis=None)
        if not largest < 10 * _TINY_UPDATE or self.error < _STUCK or not self.has_stalled:
            return None
        return Finding(
            "rate too small",
            "The weights hardly move",
            f"No step that was kept moved a layer's weights by more than {_short(largest)} of their size, "
            f"where about 0.001 is usual. {self._result()}",
            "Multiply the learning rate by 10 or 100."
            if largest
            else "Check that the loop updates the weights.",
            int(self.steps[-1]),
        )

    def _overfitting(self) -> Finding | None:
        run = self.run
        if len(run.validation.steps) < 4 or run.recorder.kept_step is not None:  # patience has undone it
            return None
        steps, losses = run.validation.smoothed(20)
        best = int(np.argmin(losses))
        then, now = np.interp([steps[best], steps[-1]], *run.training.smoothed(20))
        # A rise that is slight beside the whole fall is no harm, however low the lowest was.
        has_risen = losses[-1] > _REBOUND * losses[best] > 0 and losses[-1] - losses[best] > 0.05 * self.first
        if not (
            has_risen and min(losses[-2:]) > losses[best] and now < 0.9 * then and losses[-1] > _REBOUND * now
        ):
            return None
        lowest = int(np.argmin(run.validation.values))
        step, losses = int(run.validation.steps[lowest]), run.validation.values
        return Finding(
            "overfitting",
            "The model is overfitting",
            f"The validation loss was lowest at step {step:,}, at {_short(losses[lowest])}, and has risen to "
            f"{_short(losses[-1])}, while the training loss went on down to {_short(run.history.loss[-1])}. "
            "The model is learning its own examples by heart.",
            "Stop early (patience= in fit), or add l2 or dropout, or use more examples or a smaller model.",
            step,
        )

    def _result(self) -> str:
        outcome = self.run.last.outcome
        right = (
            f", with {outcome.accuracy:.0%} of the examples right" if outcome and outcome.accuracy < 1 else ""
        )
        return f"The loss ends at about {_short(self.final)}{right}."

    def _name(self, at: int) -> str:
        return self.run.layers[at].name.lower()


def _median(numbers: Array) -> float:
    known = numbers[~np.isnan(numbers)]
    return float(np.median(known)) if known.size else np.nan


def _short(x: float) -> str:
    return number(float(f"{x:.3g}"))
