# %% [markdown]
# # 2. Slopes by nudging
#
# *If I change this number a little, how much does the result change?*
#
# A cake comes out not quite sweet enough. Before you reach for the sugar, you want to know what one more
# pinch would do. A network that learns has the same question about each of its parameters. This lesson gives
# the answer a name, and finds a first way to measure it.

# %% hidden
import matplotlib.pyplot as plt
import numpy as np

import micrograd_plus as mp
from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Nudge it and watch
#
# Start with the smallest calculation that has something to teach:
#
# $$a = 3x$$
#
# At $x = 2$ it gives $a = 6$. Now give $x$ a **nudge**: add a small amount, which we call $h$.


# %%
def triple(x):
    return 3 * x


# %% hidden
predict(
    "We nudge $x$ from 2 to 2.1. By how much does $a$ grow?",
    triple(mp.Value(2.1)) - triple(mp.Value(2)),
    why="It goes from 6 to 6.3, which is three times as far as $x$ went.",
    mistakes={
        triple(2.1): "That is the new value of $a$. The question is how far it moved from 6.",
        0.1: "That is how far $x$ moved. But $a$ is three times $x$, so it moves further.",
        3: "That is how far $a$ would move if $x$ grew by a whole 1. It grew by only 0.1.",
    },
)

# %% [markdown]
# Was that an accident of starting at 2, or of nudging by 0.1? Try others, and each time divide the change in
# $a$ by the nudge that caused it.

# %% hidden
trials = []
for start, size in (2, 0.1), (2, 0.01), (2, -0.1), (5, 0.1), (-4, 0.5):
    before, after = triple(mp.Value(start)), triple(mp.Value(start + size))
    trials.append((start, size, before, after, after - before, (after - before) / size))
table(["$x$", "nudge $h$", "$a$ before", "$a$ after", "change", "change / $h$"], trials)

# %% [markdown]
# The last column is always 3. This ratio is the **slope**: how far the result moves for each unit that the
# input moves. Think of it as a rate of exchange. Pay in a small change of $x$, and you get three times as
# much change of $a$.
#
# Two pictures show why. First, $3x$ is the area of a rectangle that is 3 high and $x$ wide. Second, plotted
# against $x$ it is a straight line.

# %% hidden
figure, (area, line) = plt.subplots(1, 2, figsize=(8.5, 3.5))
area.bar([0, 2], 3, [2, 0.5], align="edge", color=["#cfe5f3", "#f6cdb0"], edgecolor="0.2")
for place, words in {
    (1, 1.5): "3x",
    (2.25, 1.5): "3h",
    (1, -0.2): "x",
    (2.25, -0.2): "h",
    (-0.15, 1.5): "3",
}.items():
    area.text(*place, words, ha="center", va="center", fontsize=14)
area.set(title="as an area", xlim=(-0.4, 2.8), ylim=(-0.4, 3.1))
area.axis("off")
line.plot([0, 3], [triple(0), triple(3)])
line.plot([2, 2.5, 2.5], [triple(2), triple(2), triple(2.5)])
line.text(2.25, 5.2, "h", ha="center", fontsize=14)
line.text(2.55, 6.5, "3h", fontsize=14)
line.set(title="as a line", xlabel="x", ylabel="a = 3x")
show(
    figure,
    "Widen the rectangle by $h$ and it gains a strip of $3h$. Walk $h$ along and the line climbs $3h$.",
)

# %% [markdown]
# Now grow the rectangle yourself. In the next figure, drag the slider of `x`, and watch `area`. Take `x` from
# 2 to 3, and then from 3 to 4: the area gains the same amount each time. The little plot under the sliders
# draws the area against `x`, so you are sliding along the straight line above.

# %% hidden
width = mp.Value(2, label="x")
rectangle = triple(width)
rectangle.label = "area"
show(mp.explain(rectangle), "A rectangle that is 3 high. Drag `x` to make it wider.", tab="sliders")
predict(
    "Start from $x = 2$, where the area is 6. How far must you drag $x$ to make the area grow by 1.5?",
    1.5 / mp.grad(triple)(2.0),
    why="The area moves three times as far as $x$ does, so $x$ has to move only a third of 1.5.",
    mistakes={
        triple(1.5): "That multiplies by the slope. Here you know the change in the area, so divide.",
        2.5: "That is where $x$ ends up. How far is that from 2?",
    },
)

# %% [markdown]
# ## When the line is a curve
#
# Next take $y = x^2$, at $x = 3$. We can measure its slope in the same way. The recipe is called a **finite
# difference**, and it works on any function $f$.


# %%
def measured_slope(f, x, h):
    return (f(x + h) - f(x)) / h


def square(x):
    return x**2


for h in 1, 0.1, 0.01:
    print(f"h = {h:<4}   slope = {measured_slope(square, 3, h):.4f}")

# %% hidden
predict(
    "This time the answer depends on the nudge. As $h$ shrinks, which number does it close in on?",
    mp.grad(square)(3.0),
    why="Each measurement is 6 plus the nudge. As the nudge shrinks toward nothing, only the 6 is left.",
    tolerance=0.005,
    mistakes={
        square(3): "That is the value of $x^2$ at 3. The slope is how fast that value changes.",
        0: "The change in $y$ does shrink to nothing. But so does the nudge that we divide it by.",
    },
)

# %% [markdown]
# An area shows where the 6 comes from. Draw $x^2$ as a square of side $x$, and nudge that side by $h$.

# %% hidden
figure, (area, curve) = plt.subplots(1, 2, figsize=(9, 4), width_ratios=(1, 1.25))
pieces = [(0, 0, 3, 3, "x²", "#cfe5f3"), (3, 0, 0.6, 3, "xh", "#f6cdb0"), (0, 3, 3, 0.6, "xh", "#f6cdb0")]
for left, bottom, width, height, words, colour in [*pieces, (3, 3, 0.6, 0.6, "h²", "white")]:
    area.add_patch(plt.Rectangle((left, bottom), width, height, facecolor=colour, edgecolor="0.2"))
    area.text(left + width / 2, bottom + height / 2, words, ha="center", va="center", fontsize=14)
for place, words in {(1.5, -0.25): "x", (3.3, -0.25): "h", (-0.25, 1.5): "x", (-0.25, 3.3): "h"}.items():
    area.text(*place, words, ha="center", va="center", fontsize=14)
area.set(xlim=(-0.5, 3.7), ylim=(-0.5, 3.7), aspect=1)
area.axis("off")
xs = np.linspace(0, 5.4, 100)
curve.plot(xs, square(xs), label="y = x²")
for size, dashes in (2, ":"), (1, "--"):
    steepness = measured_slope(square, 3, size)
    (chord,) = curve.plot(
        xs, 9 + steepness * (xs - 3), dashes, lw=1.4, label=f"h = {size}: slope {steepness:g}"
    )
    curve.plot(3 + size, square(3 + size), "o", color=chord.get_color())
exact = mp.grad(square)(3.0)
curve.plot(xs, 9 + exact * (xs - 3), "k", lw=1.2, label=f"h shrinks away: slope {exact:g}")
curve.plot(3, 9, "ko")
curve.set(xlabel="x", ylabel="y", ylim=(0, 30))
curve.legend()
show(
    figure,
    "Left: a nudge adds two strips and a corner. Right: a finite difference is the slope of a line through "
    "two points. As the points close up, it becomes the line that only touches the curve.",
    main=True,
)

# %% [markdown]
# The square gains two strips of $xh$, and a tiny corner of $h^2$. Divide that gain by the nudge:
#
# $$\frac{2xh + h^2}{h} = 2x + h$$
#
# The strips give $2x$, whatever the nudge. The corner gives $h$, which fades away as the nudge shrinks. What
# remains is $2x$, and at $x = 3$ that is 6.

# %% [markdown]
# The slope that is left as the nudge shrinks away is the **derivative**. From now on, "slope" means this.
# It is written like a fraction:
#
# $$\frac{\partial y}{\partial x} = 2x$$
#
# Read $\partial$ as "a tiny change in", and say "dee y by dee x". In full, it is "the derivative of $y$
# **with respect to** $x$". Those three words name the number that is being nudged, and you will meet them in
# every book on the subject.
#
# A curve has a different slope at each point. At $x = -3$ it is $-6$, and the minus sign means that $y$ goes
# *down* when $x$ goes up.
#
# A slope lets you predict. For a small nudge,
#
# $$\text{change in result} \approx \text{slope} \times \text{nudge}$$

# %%
print(f"predicted change: {6 * 0.01:.4f}")
print(f"real change:      {square(3.01) - square(3):.4f}")

# %% [markdown]
# ## More than one input
#
# A neuron with one input works out $z = w \cdot x + b$. That has three numbers to nudge, and so three slopes.
# To get the slope of $z$ with respect to $w$, nudge $w$ and hold the other two still.
#
# A slope that is found while the other inputs are held still is a **partial derivative**. That is why it is
# written with the curly $\partial$, where a function of one input often has a plain d. The list of all three
# slopes is the **gradient**.

# %% hidden
predict(
    r"Let $w = 4$, $x = 3$ and $b = -1$. What is $\frac{\partial z}{\partial w}$, the slope of $z$ with "
    "respect to the weight?",
    mp.grad(lambda w: w * 3 - 1)(4.0),
    why="With $x$ held at 3, $z$ is $3w - 1$. So the slope with respect to the weight is the *input*.",
    mistakes={
        4: "That is the weight itself, which is the slope with respect to $x$. Try raising $w$ from 4 to 5.",
        4 * 3 - 1: "That is the value of $z$. How much does it change when $w$ goes from 4 to 5?",
    },
)

# %%
w, x, b, h = 4, 3, -1, 0.001
z = w * x + b

z_after = {
    "w": (w + h) * x + b,
    "x": w * (x + h) + b,
    "b": w * x + (b + h),
}
for name in z_after:
    print(f"slope with respect to {name}: {(z_after[name] - z) / h:.3f}")

# %% [markdown]
# ## How small should the nudge be?
#
# A large nudge gives a wrong slope, because the curve bends on the way. So the cure seems clear: make $h$
# very small indeed. Try $10^{-20}$, which has its 1 in the twentieth decimal place.

# %% hidden
tiniest = measured_slope(square, mp.Value(3), 1e-20)
predict(
    "The slope of $x^2$ at 3 is 6. What will the computer measure with $h = 10^{-20}$?",
    {0: "exactly 0", 6: "exactly 6"}.get(tiniest.data, "a hair above 6"),
    choices=["exactly 6", "a hair above 6", "exactly 0"],
    why="For the computer, $3 + 10^{-20}$ *is* 3. The nudge is lost, and so nothing changes.",
    mistakes={
        "exactly 6": "The measurements were closing in on 6. But a computer keeps only so many digits.",
        "a hair above 6": "On paper it is, by $10^{-20}$. But a computer keeps only so many digits.",
    },
)

# %% [markdown]
# A computer keeps about 16 digits of each number and rounds off the rest. What it loses is **rounding
# error**. With a tiny nudge, $f(x + h)$ and $f(x)$ agree in nearly all of those 16 digits. Subtracting
# wipes out the digits that agree, and leaves mostly the error. Dividing by the tiny $h$ then blows that
# error up.

# %% hidden
powers = np.arange(0, 20.1, 0.25)
errors = np.array([abs(measured_slope(square, mp.Value(3), 10**-power).data - exact) for power in powers])
table(
    ["nudge $h$", "measured slope"],
    [
        (f"$10^{{-{n}}}$", f"{measured_slope(square, mp.Value(3), 10.0**-n):.9f}")
        for n in (1, 4, 8, 12, 15, 16)
    ],
)
figure, axes = plt.subplots()
axes.loglog(10**-powers, errors, ".-", linewidth=1)
axes.text(3e-18, 1e-6, "too small:\nrounding error", color="C1")
axes.text(1e-4, 1e-6, "too large:\nthe curve bends", color="C1")
axes.set(xlabel="nudge h", ylabel="error in the measured slope")
show(figure, "The error against the nudge. Both axes go in powers of ten. Nudging fails at both ends.")
say(
    f"The best nudge here is near $10^{{-{powers[errors.argmin()]:.0f}}}$, and even that gets only about "
    "half of the 16 digits right. For another function, the best nudge is somewhere else."
)

# %% [markdown]
# ## A better way
#
# Nudging has a second fault, and it is the worse one. Each slope needs its own run of the whole
# calculation. A network with a million parameters would have to be run a million times to get its gradient
# once.
#
# Now watch this. We build the same $z$ from Values, and call `backward()` on it, one time.

# %%
from micrograd_plus import Value

w, x, b = Value(4), Value(3), Value(-1)
p = w * x
z = p + b
z.backward()

print(w.grad, x.grad, b.grad)

# %% hidden
w.is_parameter = b.is_parameter = True
show(
    mp.draw(z),
    "Each box now holds two numbers: its value, and its `grad`, the slope of $z$ with respect to that box. "
    "The numbers on the arrows, the *local derivatives*, are for the next lesson.",
)

# %% [markdown]
# Each Value's `.grad` now holds its slope. (People call this one number "the gradient of `w`" too, and so
# will we.) All three came at once, they are exact, and nothing was nudged. The next lesson shows how it is
# done.
#
# Keep nudging in your pocket all the same. It is slow and rough, but it is so plain that it is hard to get
# wrong, and that makes it the way to check any cleverer method.
#
# > **The idea.** A slope is the change in the result divided by the tiny nudge that caused it.

# %% [markdown]
# ## Exercises
#
# ### 2.1 Predict from a slope
#
# At $x = 5$, some calculation gives the result 40, and its slope there is $-8$. About what result will it
# give at $x = 5.1$?

# %% exercise 2.1
result = ...

check("2.1", result=result)

# %% [markdown]
# ### 2.2 The slope of a cube
#
# What is the slope of $x^3$ at $x = 2$? Use nudges, or picture a cube of side $x$ that grows by $h$.

# %% exercise 2.2
slope = ...

check("2.2", slope=slope)

# %% [markdown]
# ### 2.3 Nudge both ways
#
# Our recipe looks only to the right of $x$. It is fairer to go from $x - h$ to $x + h$. Write that version.


# %% exercise 2.3
def centred_slope(f, x, h):
    return ...


check("2.3", centred_slope=centred_slope)

# %% glossary [markdown]
# ## New words
#
# - **nudge**: A small change made to a number, to see what happens to the result. It is written $h$.
# - **slope**: How far a result moves for each unit that an input moves.
# - **finite difference**: A slope measured with a real nudge: the change in the result, divided by the nudge.
# - **derivative**: The exact slope at one point, which finite differences close in on as the nudge shrinks.
# - **with respect to**: Names the number that is nudged. The slope of $y$ with respect to $x$ says how fast
#   $y$ moves when $x$ does.
# - **partial derivative**: The derivative with respect to one input, while the others are held still.
# - **gradient**: The slopes of one result with respect to all its inputs. Also used for any one of those
#   slopes.
# - **rounding error**: What is lost because a computer keeps only so many digits of a number.
