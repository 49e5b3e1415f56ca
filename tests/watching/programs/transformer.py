"""One transformer block, on Tensors."""

import numpy as np

import micrograd_plus as mp

TOKENS, WIDTH, HEADS = 10, 24, 3
rng = np.random.default_rng(2)
shapes = {"q": WIDTH, "k": WIDTH, "v": WIDTH, "out": WIDTH, "up": 4 * WIDTH}
W = {name: mp.Tensor(rng.normal(size=(WIDTH, wide)) / WIDTH**0.5) for name, wide in shapes.items()}
W["down"] = mp.Tensor(rng.normal(size=(4 * WIDTH, WIDTH)) / WIDTH)
tokens = mp.Tensor(rng.normal(size=(TOKENS, WIDTH)))
wanted = rng.normal(size=(TOKENS, WIDTH))
future = np.triu(np.full((TOKENS, TOKENS), -1e9), 1)


def layer_norm(x):
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / ((centred**2).mean(axis=-1, keepdims=True) + 1e-5).sqrt()


def split(x):
    return x.reshape(TOKENS, HEADS, -1).transpose(1, 0, 2)


def attention(x):
    q = split(x @ W["q"])
    k = split(x @ W["k"])
    v = split(x @ W["v"])
    scores = q @ k.transpose(0, 2, 1) / (WIDTH // HEADS) ** 0.5
    pattern = mp.softmax(scores + future, axis=-1)
    merged = (pattern @ v).transpose(1, 0, 2).reshape(TOKENS, WIDTH)
    return merged @ W["out"]


def forward():
    normed = layer_norm(tokens)
    mixed = tokens + attention(normed)
    hidden = (layer_norm(mixed) @ W["up"]).relu()
    output = mixed + hidden @ W["down"]
    loss = ((output - wanted) ** 2).mean()
    return loss


if __name__ == "__main__":
    forward().backward()
