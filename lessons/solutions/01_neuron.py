# %% [markdown]
# # Solutions to lesson 1

# %% hint 1.1 [markdown]
# Go in three steps. Multiply each input by its weight, add the two results and the bias, and then apply the
# ReLU.

# %% solution 1.1
output = 7

# %% solution 1.1 [markdown]
# The sum is $4 \cdot 5 - 6 \cdot 2 - 1 = 7$. It is positive, so the ReLU leaves it alone.

# %% check 1.1
grams = sweetness(Value(5), Value(2))
assert output != grams.data, "That is the weighted sum alone. The bias comes next."
assert output != grams.data + 1, "The bias is -1, so adding it takes 1 away."
assert abs(output - (grams - 1).relu()) < 1e-9, (
    "Work out the sum first, and mind the sign of the salt's weight."
)

# %% hint 1.2 [markdown]
# The judge says yes when the sweetness plus the bias is zero or more. Which bias makes that sum exactly zero
# for a cake of 10 grams?

# %% solution 1.2
bias = -10

# %% solution 1.2 [markdown]
# "At least 10" is the same as "minus 10 is at least 0". The bias is the bar to clear, with its sign flipped.

# %% check 1.2
assert judge(Value(2.5), Value(0), bias) == 1, "Your judge fails a cake with exactly 10 grams."
assert judge(Value(2.5 - 1e-9), Value(0), bias) == 0, "Your judge passes a cake with less than 10 grams."

# %% hint 1.3 [markdown]
# `zip(weights, inputs)` pairs each weight with its input. Add up the products with `sum`, and add the bias
# once.


# %% solution 1.3
def neuron(inputs, weights, bias):
    z = sum(w * x for w, x in zip(weights, inputs)) + bias
    return mp.relu(z)


# %% solution 1.3 [markdown]
# The same two lines serve for 2 inputs or for 784, one for each pixel of a handwritten digit.

# %% check 1.3
for case in ([3, 1], [4, -6], -1), ([1, 3], [4, -6], 2), ([2], [-1], 2.5), ([1, 2, 3], [0.3, -0.1, 2], 4):
    got, wanted = neuron(*case), mp.relu(np.dot(case[0], case[1]) + case[2])
    assert abs(got - wanted) < 1e-9, f"neuron{case} should give {wanted:g}, and yours gives {got:g}."
