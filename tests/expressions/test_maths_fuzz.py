"""Random trees, written out in random spellings, must come back with mpmath's value and slopes."""

import operator

import mpmath
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from micrograd_plus import MicrogradError
from micrograd_plus.expressions import calculate

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)
POINT = {"x": "0.7", "θ": "-1.3", "w₁": "2.1"}
BINARY = {  # the signs, how tightly the whole binds, and how tightly each side must
    operator.add: (["+"], SUM, SUM, PRODUCT),
    operator.sub: (["-", "−", "–"], SUM, SUM, PRODUCT),
    operator.mul: (["*", "×", "·", r"\cdot ", r"\times "], PRODUCT, PRODUCT, SIGN),
    operator.truediv: (["/", "÷", r"\div "], PRODUCT, PRODUCT, SIGN),
    operator.pow: (["^", "**"], POWER, ATOM, SIGN),
}
UNARY = {
    mpmath.sin: ["sin({})", "sin ({})", "(sin {atom})", r"\sin\left({}\right)"],
    mpmath.tanh: ["tanh({})", "Tanh[{}]", "({}).tanh()", r"\tanh{{{}}}"],
    mpmath.exp: ["exp({})", "(e^{atom})", "(np.exp({}))", r"(\mathrm{{e}}^{{{}}})"],
    mpmath.log: ["ln({})", "log({})", "log({}, e)", "({}).log()"],
    mpmath.sqrt: ["sqrt({})", "(√{atom})", r"\sqrt{{{}}}", r"\sqrt[2]{{{}}}"],
    abs: ["abs({})", "|({})|", "|{atom}|", r"\left|({})\right|"],
    mpmath.sigmoid: [r"\sigma({})", "({}).sigmoid()"],
}
CALLS = {
    r"\frac{{{}}}{{{}}}": operator.truediv,
    "({}).pow({})": operator.pow,
    "log({}, {})": lambda x, base: mpmath.log(x) / tame(mpmath.log(base)),
    "max({}, -1e9, {})": lambda a, b: (tame(a - b), max(a, b))[1],
    "(np.minimum({}, {}))": lambda a, b: (tame(a - b), min(a, b))[1],
}


@st.composite
def expressions(draw, depth=4):
    """Text, how tightly it binds, and the same expression as a Python function of the point."""

    def pick(*options):
        return draw(st.sampled_from(options))

    def part(tightness):
        text, binds, function = draw(expressions(depth - 1))
        return text if binds >= tightness else pick("({})", "[ {} ]", r"\left({}\right)").format(
            text
        ), function

    kind = (
        pick("name", "name", "number")
        if depth == 0
        else pick(*BINARY, *UNARY, *CALLS, "minus", "square", "3x", "name")
    )
    if kind == "name":
        text, name = pick(
            ("x", "x"), ("𝑥", "x"), ("θ", "θ"), ("theta", "θ"), (r"\theta ", "θ"), ("w_1", "w₁"), ("w₁", "w₁")
        )
        return text, ATOM, lambda point: point[name]
    if kind == "number":
        text = pick("2", "3", "0.5", ".25", "15e-1")
        return text, ATOM, lambda point: mpmath.mpf(float(text))
    if kind in BINARY:
        signs, binds, *sides = BINARY[kind]
        (left, f), (right, g) = map(part, sides)
        space = pick("", " ", "\xa0")
        return space.join([left, pick(*signs), right]), binds, lambda point: tame(kind(f(point), g(point)))
    if kind in CALLS:
        (left, f), (right, g) = part(SUM), part(SUM)
        return kind.format(left, right), ATOM, lambda point: tame(CALLS[kind](f(point), g(point)))
    text, f = part(SIGN if kind == "minus" else ATOM)
    if kind == "minus":
        return pick("-", "−") + text, SIGN, lambda point: -f(point)
    if kind == "square":
        return text + "²", POWER, lambda point: tame(f(point) ** 2)
    if kind == "3x":
        return (
            f"3({text})" if text.startswith((*"0123456789.", r"\frac")) else "3" + text,
            PRODUCT,
            lambda point: 3 * f(point),
        )
    return (
        pick(*UNARY[kind]).format(text, atom=f"({text})" if text[0] in "([|\\" else text),
        ATOM,
        lambda point: tame(kind(f(point))),
    )


def tame(number):
    """Keep to where floats and mpmath must agree: real, and away from kinks, poles and overflow."""
    assume(isinstance(number, mpmath.mpf) and 1e-3 < abs(number) < 1e3)
    return number


@settings(max_examples=200)
@given(expressions())
def test_round_trip(expression):
    text, _, function = expression
    point = {name: mpmath.mpf(float(value)) for name, value in POINT.items()}
    with mpmath.workdps(40):
        value = function(point)
        slopes = {
            name: mpmath.diff(lambda v, n=name: function(point | {n: v}), point[name]) for name in point
        }
    values = ", ".join(f"{name} = {value}" for name, value in POINT.items())
    try:
        calculation = calculate(f"r = 0(x + θ + w₁) + {text}\n{values}")
    except MicrogradError as error:  # (−2)^(x/x) has a value, and no slope by its exponent
        assume("cannot be nudged" not in str(error))
        raise
    assert calculation.result.data == pytest.approx(float(value), rel=1e-7)
    for name, slope in slopes.items():
        assert calculation.node(name).grad == pytest.approx(float(slope), rel=1e-6, abs=1e-6)


PIECES = [
    *"xye20.+-*/^=,;|()[]√²⁻⁽⁾⁼½₁_ \n",
    "sin",
    "max",
    "ln",
    "at",
    "f(x)",
    "1e308",
    "x=",
    "y = ",
    "\nx=-1",
    *"\\{}$&",
    *(
        r"\frac",
        r"\sqrt",
        r"\left",
        r"\hat",
        r"\sigma",
        r"\text",
        r"\\",
        ".exp(",
        ".pow(",
        "log_",
        "max([",
        "])",
    ),
]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12),
    st.sampled_from(["", ";x=0"]),
)
def test_any_text_gives_a_finite_pass_or_one_sentence(text, values):
    try:
        assert abs(calculate(text + values).result.data) < float("inf")
    except MicrogradError as error:
        message = str(error)
        assert message.isprintable() and message.endswith(".") and "mp." not in message and len(message) < 300
