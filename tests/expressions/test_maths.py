import math
import re

import pytest

from micrograd_plus import MicrogradError
from micrograd_plus.errors import LimitError
from micrograd_plus.expressions import calculate, functions, inputs_of
from micrograd_plus.rules import OPERATIONS, Operation

x, y = 2.0, 3.0
sin, cos, e = math.sin, math.cos, math.e

READINGS = {
    x**2: ["x^2", "x**2", "x²", "x ^ 2", "x^{2}", "xˆ2", "𝑥²", "ｘ＾２", "x\u200b^2", "\ufeffx^2",
           "xx", "pow(x, 2)"],
    3 * x: ["3x", "3 x", "3*x", "3×x", "3 · x", "3⋅x", "3∗x", "3\xa0x", "3\u2009x", "(3)(x)",
            "x(3)", "3[x]", "+3.x"],
    x / 4: ["x/4", "x ÷ 4", "x∕4", "¼x", ".25x", "25e-2x", "25E−2 x", "25e–2x", "25e‐2x",
            "250x/1_000", "x/2/2", "x/2^2", "(1/4)x", "1/4*x"],
    x - y: ["x-y", "x − y", "x – y", "x + -y", "-(y - x)", "x -y", "x\n- y", "x -\ny", "(x\n-y)"],
    -(y**2): ["-y^2", "−y²", "-y**2", "- y y"],
    y**-2: ["y^-2", "y⁻²", "y^(-2)", "1/y^2"],
    2 ** (y**x): ["2^y^x", "2^y²"],
    (y**2) ** 3: ["y²^3", "(y^2)^3"],
    x * y**2: ["xy^2", "xy²", "y^2x", "y²x", "x y^2", "y^(2)x"],
    2 * (x + 5): ["2(x+5)", "2 (x + 5)", "x(x+5)", "{x+5}x"],
    math.pi * x: ["pi x", "πx", "pix", "x*PI", "xπ"],
    math.exp(-x): ["e^-x", "e^(-x)", "e⁻ˣ", "exp(-x)", "exp -x", "ℯ^-x"],
    math.exp(-x) / 2: ["e^(-x)/2", "e^-x / 2", "e⁻ˣ/2", "e^-x/(1+1)", "`np.exp(-x)/2`", "$e^{-x}/2$"],
    e**x / y: ["e^x/y", "math.e**x / y  # a comment"],
    y * e**x: ["ye^x", "e^x y", "yeˣ"],
    2 * e - x: ["2e-x", "2e - x"],
    math.log(x): ["ln(x)", "ln x", "lnx", "log(x)", "Ln (x)"],
    math.log2(y): ["log2(y)", "log₂ y", "log_2(y)"],
    math.log10(y): ["log10(y)", "log_{10}(y)"],
    math.sqrt(x + y): ["√(x+y)", "sqrt(x+y)", "(x+y)^0.5", "(x+y)^½"],
    math.sqrt(x) * y: ["√x y", "y√x", "√(x)y"],
    math.sqrt(x) / 2: ["√x/2"],
    abs(x - 9): ["|x-9|", "abs(x-9)", "||x| - 9|", "|x - |-9||", "∣9-x∣", "|(|x|-9)|"],
    2 * x * y: ["2|x||-y|", "|x|*2*y", "2xy", "yx^2"],
    sin(2 * x): ["sin 2x", "sin2x", "sin(2x)", "sin xx", "sin x^2"],
    sin(x) ** 2: ["sin²x", "sin^2 x", "sin^2(x)", "sin(x)^2", "(sin x)²", "sin x sin x"],
    sin(x) * cos(y): ["sin x cos y", "sinxcosy", "sin(x)cos(y)", "sin x * cos y"],
    sin(x) / x: ["sin x / x", "sin(x)/2"],
    math.tan(x) + 1: ["tan x + 1"],
    1 / (1 + e**-x): ["sigmoid(x)", "σ(x)", "1/(1+e^-x)"],
    x + y: ["max(x, 1) + min(y, 4)", "ReLU(x) + y step(x)", "x + max(0,y)"],
    -0.01 * x: ["leaky_relu(-x)", "F.leaky_relu(-x)", "(-x).leaky_relu()"],
    -0.2 * x: ["leaky_relu(-x, 0.2)", "(-x).leaky_relu(.2)"],
    math.tanh(x): ["x.tanh()", "torch.tanh(x)", "torch.nn.functional.tanh(x)", r"\tanh x", r"\tanh{x}",
                   r"\operatorname{tanh}\left(x\right)", "x.relu().tanh()", r"\text{tanh}\,x"],
    -math.exp(x * y) ** 2: ["-(x*y).exp()**2", "-(xy).exp().pow(2)", "-x.mul(y).exp()²",
                            "-np.square(e^(xy))"],
    7.0: ["max(x, 7, y)", "max([x, 7, y])", "min(9, 8, x + 5, 7.5)", "np.maximum(0, x + 5)", "max([x], [7])",
          r"\max\{x, 7\}", "np.clip(4x, 0, 7)", "(4x).clamp(0, 7)", "Value(5.0, label='k') + x"],
    math.log(x, 5): ["log(x, 5)", "math.log(x, 5)", "log_5(x)", "log₅ x", r"\log_{5} x", "log(x, x + y)"],
    math.log(7, y): ["log_y(7)", r"\log_y 7", "log(7, y)", "log_e(7)/ln y"],
    x / y: [r"\frac{x}{y}", r"\dfrac xy", r"\frac {x} {y}", r"x \div y", r"$$\frac{x}{y}$$",
            r"\[ \frac{x}{y}. \]", r"\frac{\frac{1}{y}}{\frac1x}", r"x\frac{1}{y}", r"\frac13 x",
            r"\left(\frac{y}{x}\right)^{-1}", r"x \cdot y^{-1}", r"\frac{\mathbf{x}}{\mathit y}"],
    (x + y) ** (1 / 3): [r"\sqrt[3]{x + y}", r"\sqrt[y]{5}", r"(x+y)^\frac{1}{3}", r"(x+y)^{\frac13}"],
    sin(0.1 * math.pi * x): [r"\sin 0.1\pi x", r"\sin\frac{\pi x}{10}", r"\sin\bigl(\pi\times x/10\bigr)"],
    y * cos(x) ** 2: [r"y\cos^2 x", r"y\cos^{2}(x)", r"\left|-y\right|\cos(x)^2", r"\sqrt9\cos^2x"],
    1 / (1 + e**-y): [r"\sigma(y)", r"\sigma\left(y\right)", r"\frac{1}{1+\mathrm{e}^{-y}}", "expit(y)"],
}  # fmt: skip


@pytest.mark.parametrize(("text", "value"), [(t, value) for value, texts in READINGS.items() for t in texts])
def test_readings(text, value):
    assert calculate(f"x=2; y=3; r = {text}").result.data == pytest.approx(value, rel=1e-14)


@pytest.mark.parametrize(
    "text",
    [
        "a = 3*x; b = a + x\nx=2",
        "x=2\na = 3x\nb = a + x",
        "a = 3x\r\n\r\nb = a + x\r\nx = 2\r\n",
        "a=3x, b=a+x, x=2",
        "a = 3x;; b = a + x; x := 2;",
        "a = 3x b = a + x x = 2",
        "a\n=\n3\n*\nx\nb=\na\n+\nx\nx\n=2",
        "a = 3x and b = a + x, where x = 2.",
        "3x + x x=2",
        "3x + x at x = 4/2",
        "f(x) = 3x; g(x) = f(x) + x; x=2",
        "a = 3x; a = a + x; x=2",
        "x=2; s = 0; s = s + 3x; s = s + x",
        "x = 3x + x\nx=2",
        "x=2; c = x; e = 3c; pi = e + x",
        "x=2\n-x + 5x",
        "x = Value(2.0, label='x')\na = 3*x; a.label = 'a'\nb = a + x\nb.backward()",
        "x = torch.tensor(2., requires_grad=True); F = 4*x; relu = F.relu()",
        "x=2; x1 = 4x; x1.abs()",
        r"\begin{align*} a &= 3x, \\ \mathcal{L} &= a + x. \end{align*}" "\nx=2",
        r"{\displaystyle f(x)={\frac {8x}{2}}} \quad \text{where } x = 2",
        r"\hat{y} = \alpha x; \ell = \hat y + x; \alpha = 3; x = 2",
    ],
)
def test_statements(text):
    calculation = calculate(text)
    assert (calculation.result.data, calculation.node("x").grad, calculation.unused) == (8, 4, [])


def test_a_new_value_holds_from_there_on():
    assert calculate("x=2; a = x^2; x=10; a + x").result.data == 14


@pytest.mark.parametrize(
    ("written", "given"),
    [("θ", "theta"), ("λ", "lambda"), ("Δ", "Delta"), ("x₁", "x1"), ("w_{12}", "w₁₂"), ("xᵢ", "x_i"),
     ("θ₀", "theta_0"), ("µ", "μ"), ("ŷ", "y\u0302"), ("step", "step"), ("größe", "größe"),
     ("sign", "sign")],
)  # fmt: skip
def test_spellings_of_one_name(written, given):
    calculation = calculate(f"3{written}²\n{given}=2")
    assert calculation.node(given).grad == 12
    assert calculation.node(given).label == written.replace("µ", "μ")


def test_two_indices_are_not_run_together():
    assert calculate("w_1_12 = 2; w_11_2 = 3; w_1_12 - w_11_2").result.data == -1


def test_a_formula_beside_a_sum_in_brackets_is_a_product():
    assert calculate("a = 3x; a(1 - a); x=2").result.data == -30


def test_a_name_with_a_value_is_never_cut_up():
    assert calculate("xy + 1; x=2; y=3; xy=10").result.data == 11
    assert calculate("w1x1 + w₂x₂; w1=1; x1=2; w2=3; x2=4").result.data == 14


def test_the_graph_is_what_was_typed():
    result = calculate("y = e^(-2x) - x; z = y; x=1").result
    assert (result.label, result.inputs[0].label) == ("z", "y")
    power = result.inputs[0].inputs[0]
    assert power.operation.name == "exp"
    assert power.inputs[0].operands == (-2, 1)


def test_a_reassigned_name_means_its_first_node():
    assert calculate("x = x^2; x = 3x; x=2").node("x").grad == 12


def test_what_the_result_does_not_use_is_reported():
    assert calculate("a = x + 1; b = 2x; x=1; q=5").unused == ["a", "q"]
    assert calculate("x=2; y=3; x^2").unused == ["y"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no formula"),
        ("2 + 3", "no formula"),
        ("a*b + c", "a, b and c have no value"),
        ("x + z; x=1", "z has no value"),
        ("xz; x=1", "xz has no value"),
        ("x; x=nan", "nan has no value"),
        ("x; x=2,5", '"2,5" has a comma'),
        ("x; x=2,5, y=1", '"2,5" has a comma'),
        ("x, y; x=1; y=1", "comma"),
        ("x; x=2 3", '"2 3"'),
        ("x; x=1.2.3", "missing"),
        ("x 2; x=1", "missing"),
        ("(x+1)2; x=1", "missing"),
        ("1/2x; x=1", '"1/2x" can be read in two ways'),
        ("1/xx; x=1", "two ways"),
        ("x/2(x+1); x=1", "two ways"),
        ("e^2x; x=1", "two ways"),
        ("x^xx; x=1", "two ways"),
        ("x^1/2; x=1", "two ways"),
        ("e^-x^2/2; x=1", '"e^-x^2/2" can be read in two ways'),
        ("e^x/2; x=1", "two ways"),
        ("e^-(x-1)^2/2; x=1", "two ways"),
        ("e^-t/T; t=1; T=2", "two ways"),
        ("x^–1/2; x=1", "two ways"),
        ("log2.5x; x=1", 'In "log2.5", a space or a sign is missing'),
        ("2\u20623x; x=1", '"2 3"'),
        ("y = x^2; y(3); x=1", "y(...) looks like a function"),
        ("f = x^2; g = f(x + 1); x=1", "f(...) looks like a function"),
        ("σ(x + 1); σ=2; x=1", "σ(...) looks like a function"),
        ("sech x; x=1", "not a function"),
        ("s = x; s += x; x=1", "Write += out in full"),
        ("√2x; x=1", "two ways"),
        ("sin x x; x=1", "two ways"),
        ("sin x/2; x=1", "two ways"),
        ("log3(x); x=1", "two ways"),
        ("log2x; x=1", "could mean"),
        ("abc; a=1; bc=1; ab=1; c=1", '"a bc" or "ab c"'),
        ("sin^-1 x; x=1", "power of sin"),
        ("sech(x); x=1; h=1", "sech has no value and is not a function"),
        ("asec(x); x=1; a=1", "not a function"),
        ("sigmod(x); x=1", "such as sigmoid"),
        ("f(x) = x^2; f(3); x=1", "cannot be applied"),
        ("x[0]; x=1", "index"),
        ("max(x); x=1", "takes two"),
        ("log(x, 2, 3); x=1", "takes one or two"),
        ("x.exp(2); x=1", "takes one number"),
        ("log(x, 1); x=2", "divides by zero"),
        ("log(x, -2); x=2", "above 0, and gets 2 and -2"),
        ("log_b(x); x=2", "log_b has no value"),
        ("x.view(); x=1", '".view()" is not a function'),
        (r"\frac{x}; x=1", "missing"),
        (r"x=1; \frac{x}", r"\frac lacks an argument"),
        (r"\frac{x}{2; x=1", "closing } is missing"),
        (r"2\frac{1}{2}x; x=1", "a sum or a product"),
        (r"\sum_i x_i", r'"\sum" has no meaning'),
        (r"\frac{d}{dx} x^2; x=1", "has a derivative"),
        (r"\frac{\partial L}{\partial w}", "has a derivative"),
        (r"\tanh^{-1} x; x=0", "power of tanh"),
        ("sin", 'missing after "sin"'),
        ("x +\nx=1", 'missing after "x +"'),
        ("y =\nx=1", 'missing after "y ="'),
        ("x // 2; x=1", "missing"),
        ("* x", "cannot start"),
        ("²", "cannot start"),
        ("x⁽²; x=1", "never closed"),
        ("x⁾; x=1", "missing"),
        ("(x + 1\nx=1", 'bracket ( in "(x + 1" is never closed'),
        ("|x; x=1", "never closed"),
        ("x + 1); x=1", "no opening bracket"),
        ("(x]; x=1", "no opening bracket"),
        ("x + y = 3", "left of ="),
        ("2x = 4", "left of ="),
        ("x^2 + 2 x = 0", "left of ="),
        ("x^-1/2; x=1", "two ways"),
        ("ex; x=1", "ex has no value"),
        ("x == 4", "left of ="),
        ("x!", "sign !"),
        ("x.tanh; x=1", "x.tanh()"),
        ("x\x1b[2J", "U+001B"),
        ("x\udcff", "U+DCFF"),
        ("__import__('os').getcwd()", "sign _"),
        ("x; x=1e999", "too large"),
        ("x; x=1e-999", "too small"),
        ("x^2; x=1; x=2", '"x=2" would be ignored'),
        ("a = 3x; b = a; x=1; a=5", '"a=5" would be ignored'),
        ("y = u^2; u = 3x; x=1", "u is used before it is defined"),
        ("x\n-1\nx=1", "stands alone"),
        ("y = 2\nx\nx=1", "stands alone"),
        ("ln(x - 1); x=1", '"ln(x - 1)" has no value, because log needs a number above 0, and gets 0'),
        ("1 + √x; x=-4", '"√x" has no value, because sqrt needs a number of 0 or more, and gets -4'),
        ("1/(x-1); x=1", "divides by zero"),
        ("x; x=1/0", "divides by zero"),
        ("x^-1; x=0", "divides by zero"),
        ("x^(1/3); x=-8", "negative number -8"),
        ("e^x; x=1000", "too large"),
        ("x + 9^9^9^9; x=1", "too large"),
        ("2√x; x=0", '"√x" has a value but no slope, because it is infinitely steep at 0'),
        ("x^0.5; x=0", "infinitely steep"),
        ("x^n; x=-2; n=2", "exponent cannot be nudged"),
        ("1/x; x=1e-200", '"1/x" has a value but no slope, because its gradient overflows'),
        ("(1e200x)*1e200; x=1e-300", "A gradient overflows"),
    ],
)
def test_refusals_name_the_cause(text, words):
    with pytest.raises(MicrogradError, match=re.escape(words)):
        calculate(text)


@pytest.mark.parametrize(
    "form", ["({})", "sin({})", "sin {}", "-{}", "√{}", "1^{}", "|{}|", "max(0, {})", r"\sin{{{}}}"]
)
def test_nesting_up_to_the_limit(form):
    text = "x"
    for _ in range(100):
        text = form.format(text)
    assert math.isfinite(calculate(f"x=1; {text}").result.data)
    with pytest.raises(LimitError, match="100 levels"):
        calculate(f"x=1; {form.format(text)}")


@pytest.mark.parametrize(("name", "operation"), functions.scalar_operations().items())
def test_every_row_of_the_table_can_be_typed(name, operation):
    first = 1.3 if operation.name == "arccosh" else 0.3
    others = [0.2, 0.9][: len(operation.rules) - 1]
    listed = ", ".join(map(str, others))
    for text in f"{name}({', '.join(['x', *map(str, others)])})", f"x.{name}({listed})":
        assert calculate(f"{text}; x={first}").result.data == operation(first, *others)


def test_a_new_row_needs_no_other_entry(monkeypatch):
    row = Operation("arcthing", lambda x: 2 * x, None, lambda grad, out, x: 2 * grad, listed=False)
    monkeypatch.setitem(OPERATIONS, row.name, row)
    assert functions.all_functions()["athing"].apply(4.0) == 8


def test_inputs_can_be_listed_and_replaced():
    text = "p = w*x; L = (p - y)^2; x = 1/2"
    assert inputs_of(text) == {"w": None, "x": 0.5, "y": None}
    assert calculate(text, {"w": 2.0, "x": 3.0, "y": 1.0}).result.data == 25


def test_size_up_to_the_limit():
    text = "x=1;" + "+x" * 9998
    assert calculate(text).node("x").grad == 9998
    with pytest.raises(LimitError, match="20,000"):
        calculate(text + " ")
    with pytest.raises(LimitError, match="40 characters"):
        calculate("x" * 41)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r"\sin\frac{1}{2}x", sin(x / 2)),
        (r"\cos\frac{\pi}{3}x", cos(math.pi / 3 * x)),
        (r"\ln\frac{x}{y}^2", math.log((x / y) ** 2)),
        (r"x\log_2\frac{x}{y} + 1", x * math.log2(x / y) + 1),
        (r"\sin\frac{x}{y}\cos\sqrt{x}", sin(x / y) * cos(x**0.5)),
        (r"\sin\left(\frac{1}{2}\right)x", sin(1 / 2) * x),
        (r"\sin 2\sqrt{x}", "two ways"),
        (r"\log \frac{x}{y} \frac{1}{x}", "two ways"),
        (r"\ln\frac{1}{2}(x + y)", "two ways"),
    ],
)
def test_a_fraction_or_root_after_a_function_is_not_taken_for_its_brackets(text, value):
    if isinstance(value, str):
        with pytest.raises(MicrogradError, match=value) as refusal:
            calculate(text, {"x": x, "y": y})
        assert str(refusal.value).isascii()
    else:
        assert calculate(text, {"x": x, "y": y}).result.data == pytest.approx(value)


def test_sigma_is_the_sigmoid_only_before_brackets():
    assert calculate(r"x + \sigma y; \sigma = 4; x = 2; y = 3").result.data == 14
    with pytest.raises(MicrogradError, match="σ has no value"):
        calculate(r"x + \sigma y; x = 2; y = 3")


def test_a_keyword_argument_is_told_to_go_by_position():
    with pytest.raises(MicrogradError, match="by position"):
        calculate("x.clamp(min=0, max=1); x=2")
