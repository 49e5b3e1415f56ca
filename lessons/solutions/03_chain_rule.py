# %% [markdown]
# # Solutions to lesson 3

# %% hint 3.1 [markdown]
# Go forward first, to find $a$ and $c$. Then multiply three local derivatives. In $7 - a$, it is $a$ that is
# taken away.

# %% solution 3.1
slope = -20

# %% solution 3.1 [markdown]
# Forward, $a = 2$ and $c = 5$. Backward, the square gives $2c = 10$, the subtraction gives $-1$ and the
# doubling gives 2. Their product is $-20$.

# %% check 3.1
wanted = mp.grad(lambda x: (7 - 2 * x) ** 2)(1.0)
assert abs(slope + wanted) > 0.05, "The size is right. But when a grows, what does 7 - a do?"
assert abs(slope - wanted / 2) > 0.05, "That is the gradient of a. There is one more edge to go."
assert slope != 10 - 1 + 2, "That adds the three local derivatives. Along a chain, they multiply."
assert abs(slope - wanted) < 0.05, (
    "Find each step's local derivative at its own input, and multiply all three."
)

# %% hint 3.2 [markdown]
# Each line is an upstream gradient times a local derivative from the table. For the ReLU, you can write
# that as `1 if z > 0 else 0`.


# %% solution 3.2
def neuron_gradients(w, x, b):
    z = w * x + b
    a = max(z, 0)  # the ReLU
    y = (a - 5) ** 2

    grad_a = 2 * (a - 5)
    grad_z = grad_a * (1 if z > 0 else 0)
    grad_w = grad_z * x
    grad_b = grad_z
    return y, grad_a, grad_z, grad_w, grad_b


# %% solution 3.2 [markdown]
# The backward pass is the forward pass read from the bottom up. Notice that the weight's gradient is the
# bias's gradient times the input: a weight matters only as much as the input that it multiplies.

# %% check 3.2
# In the last two cases, it is the bias that decides whether the ReLU is on.
for case in (2, 3, 1), (-1.5, -2, 0.5), (1, -4, 2), (0.5, -2, 1.25), (2, 1, -3):
    w, x, b = map(Value, case)
    z = w * x + b
    a = z.relu()
    y = (a - 5) ** 2
    y.backward()
    score, *found = neuron_gradients(*case)
    assert abs(score - y.data) < 1e-9, f"For w, x, b = {case}, y is {y:g}. Leave the forward pass as it was."
    for name, node, got in zip("azwb", (a, z, w, b), found, strict=True):
        assert abs(got - node.grad) < 1e-9, (
            f"For w, x, b = {case}, z is {z:g}, and grad_{name} should be {node.grad + 0:g}. You get {got:g}."
        )
