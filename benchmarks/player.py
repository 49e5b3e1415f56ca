"""The player: the time and size of its page, and how quickly the page answers in Chromium."""

import os
import random
import runpy
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright
from timing import duration, print_table

import micrograd_plus as mp
from micrograd_plus import Value, datasets, nn

# Runs an action once a frame. For each: its script with style and layout, and the whole frame with painting.
_TIME_FRAMES = """async ([action, count]) => {
    const act = new Function("i", action);
    const frame = () => new Promise(requestAnimationFrame);
    const times = [];
    await frame();
    for (let i = 0; i < count; i++) {
        const start = performance.now();
        act(i);
        document.body.getBoundingClientRect();
        const laidOut = performance.now();
        await frame();
        times.push([laidOut - start, performance.now() - start]);
    }
    return times;
}"""
_STEP = "document.getElementById('next').click()"
_FIND = "player.find(player.search.named(player.graph.names[0]))"
_DRAG = """const slider = document.querySelector('.slider [type=range]');
    slider.value = 0.3 + i / 50;
    slider.dispatchEvent(new Event('input'));"""


def one_neuron() -> Value:
    return nn.Neuron(2, activation="tanh")([Value(2.0), Value(-1.0)])


def small_network() -> Value:
    model = nn.MLP(3, [4, 4, 1], activation="tanh", output="tanh")
    inputs = [[2.0, 3.0, -1.0], [3.0, -1.0, 0.5], [0.5, 1.0, 1.0], [1.0, 1.0, -1.0]]
    return sum((model(x) - y) ** 2 for x, y in zip(inputs, [1, -1, -1, 1]))


def moons() -> Value:
    model = nn.MLP(2, [16, 16, 1])
    points, labels = datasets.moons(100, seed=0)
    return nn.hinge([model(point.tolist()) for point in points], labels) + 1e-4 * nn.l2(model.parameters())


def digits() -> mp.Tensor:
    model = nn.Sequential([nn.Dense(16, "relu", 784), nn.Dense(16, "relu"), nn.Dense(10)], seed=0)
    generator = np.random.default_rng(0)
    return nn.cross_entropy(model(generator.random((100, 784), np.float32)), generator.integers(0, 10, 100))


def chain() -> Value:
    y = Value(0.5)
    for _ in range(50_000):
        y = y * 0.99999 + 1e-6
    return y


def watched(program: str) -> Callable[[], object]:
    def build() -> object:
        variables = runpy.run_path(str(Path(__file__).parents[1] / "tests/watching/programs" / program))
        with mp.watch():
            return variables["forward"]()

    return build


def three_hundred_boxes() -> Value:
    column = [Value(random.uniform(-1, 1)) for _ in range(15)]
    for _ in range(9):
        column = [(a + b).tanh() for a, b in zip(column, column[1:] + column[:1])]
    return sum(column)


CASES: dict[str, Callable[[], object]] = {
    "one neuron": one_neuron,
    "3-4-4-1, 4 examples": small_network,
    "2-16-16-1, 100 examples": moons,
    "784-16-16-10 as Dense layers": digits,
    "chain of 100,000 operations": chain,
    "scalar GPT, watched (target: 5 s, 3 MB)": watched("gpt.py"),
    "transformer block, watched": watched("transformer.py"),
}


def visit(page: Page, file: Path, address: str = "") -> float:
    page.goto("about:blank")
    page.goto(f"{file.as_uri()}#{address}")
    page.wait_for_function("() => window.player")
    return page.evaluate("performance.now()") / 1000


def frames(page: Page, action: str, count: int) -> tuple[list[float], list[float]]:
    scripts, wholes = zip(*page.evaluate(_TIME_FRAMES, [action, count]))
    return [ms / 1000 for ms in scripts], [ms / 1000 for ms in wholes]


def pages(page: Page, file: Path) -> Iterator[list[object]]:
    for name, build in CASES.items():
        root = build()
        start = time.process_time()
        mp.explain(root).save(file)
        saving = time.process_time() - start
        opening = visit(page, file, "tab=sliders")
        nodes = page.evaluate("player.graph.names.length")
        has_sliders = page.locator(".slider").count()
        drag = duration(statistics.median(frames(page, _DRAG, 15)[1])) if has_sliders else "no sliders"
        yield [
            name,
            f"{nodes:,}",
            duration(saving),
            f"{file.stat().st_size / 1000:,.0f} kB",
            duration(opening),
            drag,
            duration(frames(page, f"player.openTab('steps'); {_FIND}", 1)[1][0]),
        ]


def steps(page: Page, file: Path) -> Iterator[list[object]]:
    mp.explain(three_hundred_boxes()).save(file)
    for name, is_fitted in ("close up, following the step", False), ("all boxes in sight", True):
        visit(page, file, "view=1&step=200")
        if is_fitted:
            page.click("#zoom-fit")
        scripts, wholes = frames(page, _STEP, 200)
        figures = (
            statistics.median(scripts),
            statistics.median(wholes),
            statistics.quantiles(wholes, n=20)[-1],
        )
        yield [name, page.locator(".node").count(), *map(duration, figures)]


def main() -> None:
    random.seed(0)
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder) / "player.html"
        mp.explain(one_neuron()).save(file)  # loads the libraries
        # With no GPU the processor paints, and with no limit a frame takes only as long as its work.
        arguments = ["--disable-gpu", "--disable-frame-rate-limit", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        header = ["One step (target: 16 ms)", "Boxes", "Script and layout", "Whole frame", "95th percentile"]
        print_table(header, steps(page, file))
        header = ["Graph", "Nodes", "Explain and save (CPU)", "Size", "Opens in", "A slider move", "A search"]
        print_table(header, pages(page, file))


if __name__ == "__main__":
    main()
