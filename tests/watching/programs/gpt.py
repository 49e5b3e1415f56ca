"""A one-layer GPT on letters, in nothing but lists of Values."""

import random

from micrograd_plus import Value

WIDTH, HEADS, CONTEXT = 16, 4, 8
ALPHABET = ".abcdefghijklmnopqrstuvwxyz"
rng = random.Random(0)


def grid(rows, columns):
    return [[Value(rng.gauss(0, 0.2)) for _ in range(columns)] for _ in range(rows)]


weights = {"letter": grid(len(ALPHABET), WIDTH), "place": grid(CONTEXT, WIDTH)}
for name in ("query", "key", "value", "mix"):
    weights[name] = grid(WIDTH, WIDTH)
weights["grow"], weights["shrink"] = grid(4 * WIDTH, WIDTH), grid(WIDTH, 4 * WIDTH)
weights["guess"] = grid(len(ALPHABET), WIDTH)
params = [p for table in weights.values() for row in table for p in row]


def times(table, vector):
    return [sum(a * b for a, b in zip(row, vector)) for row in table]


def normalise(vector):
    power = sum(a * a for a in vector) / len(vector)
    shrink = (power + 1e-5) ** -0.5
    return [a * shrink for a in vector]


def softmax(scores):
    top = max(score.data for score in scores)
    raised = [(score - top).exp() for score in scores]
    total = sum(raised)
    return [each / total for each in raised]


def attend(query, keys, values):
    size = WIDTH // HEADS
    joined = []
    for h in range(HEADS):
        part = range(h * size, (h + 1) * size)
        scores = [sum(query[i] * key[i] for i in part) / size**0.5 for key in keys]
        shares = softmax(scores)
        head = [sum(share * value[i] for share, value in zip(shares, values)) for i in part]
        joined.extend(head)
    return joined


def predict(letter, place, keys, values):
    embedded = [a + b for a, b in zip(weights["letter"][letter], weights["place"][place])]
    normed = normalise(embedded)
    query = times(weights["query"], normed)
    keys.append(times(weights["key"], normed))
    values.append(times(weights["value"], normed))
    attended = attend(query, keys, values)
    stream = [a + b for a, b in zip(embedded, times(weights["mix"], attended))]
    hidden = [a.relu() for a in times(weights["grow"], normalise(stream))]
    stream = [a + b for a, b in zip(stream, times(weights["shrink"], hidden))]
    return times(weights["guess"], stream)


def forward(word="juniper"):
    letters = [ALPHABET.index(c) for c in f".{word}."]
    keys, values, surprises = [], [], []
    for place in range(len(letters) - 1):
        logits = predict(letters[place], place, keys, values)
        chances = softmax(logits)
        surprises.append(-chances[letters[place + 1]].log())
    loss = sum(surprises) / len(surprises)
    return loss


if __name__ == "__main__":
    for step in range(3):
        loss = forward()
        loss.backward()
        for p in params:
            p.data -= 0.1 * p.grad
            p.grad = 0
        print(step, loss.data)
