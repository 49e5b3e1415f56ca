# %% [markdown]
# # Solutions to lesson 15

# %% hint 15.1 [markdown]
# Each neuron has one weight for every number in the layer before it, and one bias. The 784 inputs have no
# parameters of their own.

# %% solution 15.1
count = 50890

# %% solution 15.1 [markdown]
# The hidden layer has $64 \cdot 785 = 50240$, and the output layer $10 \cdot 65 = 650$. Nearly all of them
# are in the first layer, because an image has so many pixels.

# %% check 15.1
counted = nn.Sequential([nn.Dense(64, input_dim=784), nn.Dense(10)], seed=0).summary()
assert count != counted.weights, "Those are the weights. Each neuron has a bias too."
assert count == counted.parameters, "Count the weights and the biases of both layers, the 64 and the 10."

# %% hint 15.2 [markdown]
# `probabilities.max()` is the largest probability, and `probabilities.argmax()` is where it stands.


# %% solution 15.2
def careful_answer(probabilities, bar):
    return probabilities.argmax() if probabilities.max() >= bar else None


# %% solution 15.2 [markdown]
# On digits this works well: the answers that clear a high bar are right more often than the rest. But it
# is no guard against noise, on which the network can be confident too.

# %% check 15.2
for digit, top, bar in (7, 0.95, 0.9), (0, 0.6, 0.5), (3, 0.6, 0.9), (4, 0.75, 0.75):
    shares = np.where(np.arange(10) == digit, top, (1 - top) / 9)
    got, wanted = careful_answer(shares, bar), digit if top >= bar else None
    assert np.size(got) == 1, "Return one digit, or None. `argmax` gives the place of the largest number."
    assert got == wanted, f"With {top} on the digit {digit} and a bar of {bar}, give {wanted}, not {got}."

# %% hint 15.3 [markdown]
# `nn.cross_entropy(model(pixels), digit)` is small when the network answers `digit`. After the backward pass,
# `pixels.grad` points uphill.


# %% solution 15.3
def disguise(model, image, digit):
    for _ in range(100):
        pixels = mp.Tensor(image)
        loss = nn.cross_entropy(model(pixels), digit)
        loss.backward()
        image = image - 0.02 * pixels.grad
        image = np.clip(image, 0, 1)
    return image


# %% solution 15.3 [markdown]
# Most pixels hardly move, so you would still read the old digit, while the network reads the new one. To the
# engine, an input is a leaf like any other.

# %% check 15.3
import copy

for meant, digit in (3, 8), (7, 2):
    original = X[y == meant][0]
    forged = disguise(copy.deepcopy(wide), original.copy(), digit)
    forged = np.asarray(forged.data if isinstance(forged, mp.Tensor) else forged)
    assert forged.shape == original.shape, "Return an image, with one number for each of the 784 pixels."
    seen = wide.predict(forged).argmax()
    assert seen == digit, f"Asked to disguise a {meant} as {digit}, you made an image that is read as {seen}."
    assert np.corrcoef(forged, original)[0, 1] > 0.85, "The image has changed too much. Take small steps."
