"""Whatever a module holds, and however it holds it, is trained and saved, unless it is declared constant."""

import contextlib
import enum
import functools
import logging
from collections import OrderedDict
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, errors, nn, optim
from micrograd_plus.nn import parts

X = np.linspace(-1, 1, 16)[:, None]
Y = 3 * X


class Plain:
    def __init__(self, w):
        self.w = w


class Through(nn.Module):
    def __init__(self, holder, get):
        self.holder, self.get = holder, get

    def forward(self, x):
        return x * self.get(self.holder)


def in_a_class(w):
    class Shared(nn.Module):
        weight = w

        def forward(self, x):
            return x * self.weight

    return Shared()


def in_a_script(w):
    return nn.Sequential([eval("lambda x: x * w", {"w": w, "__name__": "__main__"})])


WAYS = [
    lambda w: nn.Sequential([lambda x: x * w]),
    lambda w: nn.Sequential([lambda x, w=w: x * w]),
    lambda w: nn.Sequential([functools.partial(np.multiply, w)]),
    lambda w: Through(Plain(w), lambda holder: holder.w),
    lambda w: Through([SimpleNamespace(inner=Plain(w))], lambda holder: holder[0].inner.w),
    lambda w: Through({w}, lambda holder: next(iter(holder))),
    in_a_class,
    in_a_script,
]


@pytest.mark.parametrize("make", WAYS)
def test_a_leaf_is_trained_and_saved_however_it_is_held(make, tmp_path):
    w, other = Tensor([0.0]), Tensor([0.0])
    model = make(w)
    model.fit(X, Y, optimizer="cg", epochs=3)
    model.save(tmp_path / "m")
    nn.load(tmp_path / "m", into=make(other))
    assert w.item() == other.item() == pytest.approx(3)


def test_a_leaf_that_the_model_uses_but_does_not_hold_is_asked_about():
    outside = Tensor([2.0])

    class Borrowing(nn.Module):
        def __init__(self):
            self.w = Tensor([0.0])

        def forward(self, x):
            return x * self.w * outside * Tensor([1.0])

    model = Borrowing()
    with pytest.raises(errors.ArgumentError, match=r"'outside' but does not hold it.*requires_grad=False"):
        model.fit(X, Y)
    outside.requires_grad = False
    model.fit(X, Y, optimizer="cg", epochs=3)
    assert model.w.item() == pytest.approx(1.5)


def test_layers_in_a_set_are_refused():
    with pytest.raises(errors.ArgumentError, match="in a set"):
        Through({nn.Dense(1)}, None)


def test_a_constant_is_saved_but_not_trained(tmp_path):
    def make(scale):
        return Through([Tensor([0.0]), Tensor([scale], requires_grad=False)], lambda pair: pair[0] * pair[1])

    model = make(2.0)
    model.fit(X, Y, optimizer="cg", epochs=3, l2=1e-12)
    model.save(tmp_path / "m")
    again = nn.load(tmp_path / "m", into=make(5.0))
    assert [each.item() for each in again.holder] == pytest.approx([1.5, 2]) and len(again.parameters()) == 1


def layers():
    return [nn.Dense(2, "tanh"), nn.Dense(1)]


@pytest.mark.parametrize("make", [lambda: nn.Sequential(layers(), seed=0), lambda: nn.MLP(1, [2, 1], "tanh")])
@pytest.mark.parametrize("epochs", [2, 300])
def test_a_frozen_layer_stays_as_it_is(make, epochs):
    model = make()
    model.trainable = False
    with pytest.raises(errors.ArgumentError, match="trainable"):
        model.fit(X, Y)
    first, last = model.layers
    last.trainable = True
    numbers = lambda layer: [np.ravel(p.data).tolist() for p in layer.parameters()]  # noqa: E731
    before = numbers(first), numbers(last)
    model.fit(X[:2], Y[:2], optimizer="adamw", epochs=epochs)
    assert (numbers(first) == before[0], numbers(last) == before[1]) == (True, False)
    assert (first.trainable, last.trainable) == (False, True)


def test_trainable_may_be_set_before_the_weights_are_made():
    class Early(nn.Module):
        def __init__(self):
            self.trainable = False
            self.w = Tensor([1.0])

    assert not Early().w.requires_grad
    with pytest.raises(errors.UnsupportedError, match="trainable = False"):
        Early().requires_grad = False


class Scale(nn.Module):
    def __init__(self):
        self.w = Tensor([2.0])

    def forward(self, x):
        return x * self.w


def test_rescaling_a_parameter_edits_it_or_raises():
    model = Scale()
    w = model.w
    with pytest.raises(errors.UnsupportedError, match="no_grad"):
        model.w *= 0.1
    with mp.no_grad():
        model.w *= 0.5
        assert model.w is w
        model.w = model.w * 0.5
    assert [p.item() for p in model.parameters()] == [0.5]


def test_a_result_in_a_parameters_place_is_refused_unless_it_has_no_graph():
    direct, listed = Scale(), Through([Tensor([1.0])], None)
    direct.w = direct.w * 0.1 + 1
    listed.holder[0] += 0.1
    for model, name in (direct, r"direct\.w"), (listed, r"listed\.holder\[0\]"):
        with pytest.raises(errors.UnsupportedError, match=f"{name}.*neither trained nor saved"):
            model.parameters()
    listed = Through([Tensor([1.0])], None)
    with mp.no_grad():
        listed.holder = [w * 0.5 for w in listed.holder]
    assert [p.item() for p in listed.parameters()] == [0.5]


@pytest.mark.parametrize("start", [lambda: [mp.Value(1.0)], lambda: (Tensor([1.0], requires_grad=False),)])
def test_a_recurrent_state_is_saved_but_not_trained(start, tmp_path):
    class Recurrent(Scale):
        def __init__(self):
            super().__init__()
            self.h = start()

        def forward(self, x):
            self.h = [h * self.w.sum().to_values() + x for h in self.h]

    model = Recurrent()
    model(1.0)
    model.h = [h.detach() for h in model.h]
    model(1.0)
    model.save(tmp_path / "m")
    again = nn.load(tmp_path / "m", into=Recurrent())
    assert again.h[0].item() == 7 and len(model.parameters()) == len(again.parameters()) == 1


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_running_mean_in_a_tensor_is_saved_but_not_trained(is_declared, tmp_path):
    class Running(Scale):
        def __init__(self):
            super().__init__()
            self.mean = Tensor([0.0], requires_grad=not is_declared)

        def forward(self, x):
            with mp.no_grad():
                self.mean = 0.5 * self.mean + 0.5 * x.mean(0)
            return x * self.w

    model = Running()
    model(Tensor([[4.0]])), model(Tensor([[4.0]]))
    model.save(tmp_path / "m")
    assert nn.load(tmp_path / "m", into=Running()).mean.item() == 3 and len(model.parameters()) == 1


class Child(Scale):
    def __init__(self, parent):
        super().__init__()
        self.parent = parent


def test_a_module_may_keep_its_parent():
    class Parent(Scale):
        def __init__(self):
            super().__init__()
            self.child = Child(self)

    parent = Parent()
    assert (len(parent.parameters()), len(parent.child.parameters()), parent.summary().parameters) == (
        2,
        1,
        2,
    )


def test_modules_that_list_each_other_do_not_recurse():
    class Listing(Child):
        def parameters(self):
            return super().parameters()

    a = Listing(None)
    a.parent = b = Listing(a)
    assert len(a.parameters()) == len(b.parameters()) == 2


@pytest.mark.parametrize(
    "keep", [lambda loss: loss.item(), lambda loss: loss, lambda loss: (1, loss.detach())]
)
def test_zero_grad_does_not_search_a_log_again(keep, monkeypatch):
    model, looks, may_hold = Scale(), [], parts._may_hold_nodes
    model.log = {"losses": []}
    model.logger = logging.getLogger()
    monkeypatch.setattr(parts, "_may_hold_nodes", lambda kind: looks.append(1) or may_hold(kind))
    for _ in range(500):
        looks.clear()
        model.zero_grad()
        model.log["losses"].append(keep(model(1.0).sum()))
    assert 0 < len(looks) < 12
    model.log["losses"].append(Tensor([1.0]))
    assert len(model.parameters()) == len(model.parameters()) == 2


def test_a_long_list_may_be_filled_in_later():
    model = Scale()
    model.more = [None] * 200
    assert len(model.parameters()) == len(model.parameters()) == 1
    model.more[7] = Tensor([1.0])
    assert len(optim.SGD(model).params) == 2


class Keeper(nn.Module):
    def __init__(self, **kept):
        for name, part in kept.items():
            setattr(self, name, part)


def test_leaves_in_a_sets_members_and_in_a_read_only_dict_are_found():
    a, b, c = (Tensor([number]) for number in (1.0, 2.0, 3.0))
    model = Keeper(links={Plain(b), (a, "first"), "text"}, table=MappingProxyType({"c": c}))
    assert [p.item() for p in model.parameters()] == [1, 2, 3]


def test_every_way_to_say_trainable_freezes():
    class Frozen(Keeper):
        trainable = False

    leaf = Tensor([1.0])
    leaf.trainable = False
    by_class, early = Frozen(w=Tensor([1.0])), Keeper(modules=[], trainable=False)
    early.w = Tensor([1.0])
    assert not (leaf.requires_grad or by_class.w.requires_grad or early.w.requires_grad)
    by_class.trainable = early.trainable = True
    assert by_class.trainable and by_class.w.requires_grad and early.w.requires_grad


def test_loading_leaves_an_enum_alone_and_keeps_private_names(tmp_path):
    Mode = enum.Enum("Mode", "SLOW QUICK")
    Keeper(mode=Mode.QUICK, _logs=[1.0], _roles={"a": 2}).save(tmp_path / "m")
    again = nn.load(tmp_path / "m", into=Keeper(mode=Mode.SLOW))
    assert again.mode is Mode.QUICK
    assert (Mode.SLOW.name, Mode.SLOW.value, again._logs, again._roles) == ("SLOW", 1, [1.0], {"a": 2})


def test_a_table_of_words_and_numbers_is_saved(tmp_path):
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"word": ["cat", "dog"], "row": [1, 0]})
    Keeper(table=table, known=np.array(["a", None], object)).save(tmp_path / "m")
    again = nn.load(tmp_path / "m", into=Keeper(table=table[::-1]))
    assert again.table.to_dict("list") == table.to_dict("list") and again.table["row"].dtype.kind == "i"
    assert again.known.tolist() == ["a", None]


class InContainers(nn.Module):
    def __init__(self):
        self.weights, self.states = {"w": [Tensor([1.0])]}, [Tensor([0.0])]

    def forward(self, x):
        self.states[0] = (x * self.weights["w"][0]).detach()
        return x * self.weights["w"][0]


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_weight_may_be_replaced_inside_a_container_under_no_grad(is_whole, tmp_path):
    model = InContainers()
    for _ in range(2):
        model(3.0).sum().backward()
        with mp.no_grad():
            model(1.0)
            (w,) = model.weights["w"]
            model.last_size = abs(w)
            if is_whole:
                model.weights = {"w": [w - 0.25 * w.grad]}
            else:
                model.weights["w"][0] = w - 0.25 * w.grad
    model.save(tmp_path / "m")
    again = InContainers()
    again(1.0)
    assert [p.item() for p in nn.load(tmp_path / "m", into=again).parameters()] == [-0.5]
    assert [p.item() for p in model.parameters()] == [-0.5]


@pytest.mark.parametrize("mode", [contextlib.nullcontext, mp.no_grad])
def test_a_constructor_may_scale_its_weights_on_a_later_line(mode):
    class Scaled(nn.Module):
        def __init__(self):
            self.a, self.b, self.c = Tensor([4.0]), Tensor([4.0]), [mp.Value(4.0)]
            with mode():
                self.a *= 0.5
                self.b = self.b / 4
                self.c = [each * 2 for each in self.c]

    assert [p.item() for p in Scaled().parameters()] == [2, 1, 8]


@pytest.mark.parametrize("mode", [contextlib.nullcontext, mp.no_grad])
def test_a_layer_that_is_rescaled_by_assignment_stays_with_its_optimiser(mode):
    layer = nn.Dense(1, input_dim=1, bias=False)
    layer.weight = [[4.0]]
    optimizer = optim.SGD(layer, lr=1)
    with mode():
        layer.weight = layer.weight * 0.5
    layer([3.0]).backward()
    optimizer.step()
    assert layer.weight.item() == -1


def test_a_weight_may_be_replaced_in_any_kind_of_container():
    holder = OrderedDict(w=Tensor([1.0]))
    model = Through([(holder, SimpleNamespace(w=Tensor([3.0])))], None)
    with mp.no_grad():
        holder["w"] = holder["w"] * 2
        model.holder[0][1].w = model.holder[0][1].w * 2
        holder["size"] = abs(holder["w"])  # no weight was ever here
    assert [p.item() for p in model.parameters()] == [2, 6]


def test_an_optimiser_refuses_a_parameter_that_has_been_replaced():
    model = Scale()
    optimizer, first = optim.SGD(model, lr=1), model.w
    optimizer.step()
    with mp.no_grad():
        model.w = model.w * 0.5
    with pytest.raises(errors.UnsupportedError, match="replaced"):
        optimizer.step()
    model.w = first
    model(3.0).backward()
    optimizer.step()
    assert first.item() == -1


def test_a_log_of_constants_is_not_searched_again_until_one_is_thawed(monkeypatch):
    model, searched, is_weight = Scale(), [], parts.is_weight
    monkeypatch.setattr(parts, "is_weight", lambda part: searched.append(part) or is_weight(part))
    model.log = []
    for _ in range(300):
        model.log.append(Tensor(1.0, requires_grad=False))
        model.zero_grad()
    assert len(searched) < 1000 and len(model.parameters()) == 1
    model.log[3].requires_grad = True
    assert len(model.parameters()) == 2
