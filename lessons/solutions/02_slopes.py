# %% [markdown]
# # Solutions to lesson 2

# %% hint 2.1 [markdown]
# The change in the result is about the slope times the nudge. Add that change to the 40.

# %% solution 2.1
result = 39.2

# %% solution 2.1 [markdown]
# The nudge is 0.1, so the change is about $-8 \times 0.1 = -0.8$. A negative slope means that the result
# falls.

# %% check 2.1
change = Value(-8) * 0.1
assert abs(result - change) > 0.01, "That is the change. What is the result after it?"
assert result < 40, "The slope is negative. Which way does the result go when x grows?"
assert abs(result - (40 + change)) < 0.01, "Multiply the slope by the nudge, which is only 0.1."

# %% hint 2.2 [markdown]
# Work out $2.001^3 - 2^3$ and divide it by 0.001. Which whole number is that close to?

# %% solution 2.2
slope = 12

# %% solution 2.2 [markdown]
# The cube gains a thin slab on three of its faces, each of volume $x^2 h$. The rest fades away, like the
# square's corner. So the slope is $3x^2$, which is 12 at $x = 2$.

# %% check 2.2
assert slope != Value(2) ** 3, "That is the value of the cube. How fast does it change?"
assert slope != 3 * 2, "The slope of a cube is not 3x. Each of its three new slabs has a face of x times x."
assert abs(slope - mp.grad(lambda x: x**3)(2.0)) < 0.1, "Try a smaller nudge, and remember to divide by it."

# %% hint 2.3 [markdown]
# A slope is the change in the result divided by the change in the input. How far is it from $x - h$ to
# $x + h$?


# %% solution 2.3
def centred_slope(f, x, h):
    return (f(x + h) - f(x - h)) / (2 * h)


# %% solution 2.3 [markdown]
# The bend makes one side too steep and the other too shallow, and the two errors nearly cancel. For $x^2$
# they cancel exactly: this gives 6 at $x = 3$ even with a nudge of 1.

# %% check 2.3
got = centred_slope(square, 3, 1)
assert got != 2 * mp.grad(square)(3.0), "Your slope is twice too large. How far apart are the two points?"
assert got != measured_slope(square, 3, 1), "That still looks only to the right of x."
assert got != measured_slope(square, 3, -1), "That looks only to the left of x."


def cube(x):
    return x**3


for f, at, nudge in (square, 3, 1), (triple, 2, 0.5), (cube, -1.5, 0.25):
    got = centred_slope(f, at, nudge)
    wanted = (measured_slope(f, at, nudge) + measured_slope(f, at, -nudge)) / 2
    assert abs(got - wanted) < 1e-9, (
        f"For {f.__name__} at x = {at} with h = {nudge}, you should measure {wanted:g}, and you get {got:g}."
    )
