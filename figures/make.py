"""Makes every picture in this folder, and the index of lessons: `python figures/make.py`.

The player's screenshots need Playwright, and Chromium on PATH or named by CHROMIUM.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.course.index import write_index

HERE = Path(__file__).parent


def fork():
    x = Value(2)
    a = 3 * x
    b = a + x
    mp.draw(b, HERE / "fork.svg")


def neuron():
    x, w, b = Value(2.0), Value(0.5), Value(-0.25)
    w.is_parameter = b.is_parameter = True
    p = w * x
    z = p + b
    y = z.tanh()
    return mp.explain(y)


def network():
    random.seed(3)
    model = nn.MLP(3, [4, 4, 1], activation="tanh", output="tanh")
    y = model([2.0, 3.0, -1.0])
    return mp.explain(y)


def arrays():
    x = Tensor([[1, 2, -1], [0.5, 0, 3]])
    W = Tensor([[0.2, -0.4], [1, 0.5], [0, -0.3]])
    z = x @ W
    a = z.tanh()
    L = a.sum()
    mp.draw(L, HERE / "arrays.svg")


def why():
    x, w = Value(2.0), Value(-1.5)
    a = 3 * x
    b = a + x
    p = w * x
    h = p.relu()
    y = b * h.exp()
    mp.explain(y).why(x).draw(HERE / "why.svg")


def program(page):
    """The README's first command."""
    command = [sys.executable, "-m", "micrograd_plus", "watch", HERE / "memory.py", "-o", page]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return page


def player_screenshots():
    shots = {
        "player-program": (program, "", (1480, 660), None),
        "player": (neuron().save, "step=8&tab=sliders&node=w", (1360, 640), None),
        "player-matrix": (network().save, "tab=matrix", (1560, 760), ".product >> nth=1 >> .cell >> nth=6"),
    }
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        for name, (save, address, (width, height), pointed_at) in shots.items():
            size = {"width": width, "height": height}
            page = browser.new_page(viewport=size, device_scale_factor=1.5, reduced_motion="reduce")
            page.goto(save(Path(scratch, f"{name}.html")).as_uri() + "#" + address)
            page.wait_for_selector("#caption .phase")
            if pointed_at:
                page.hover(pointed_at)
            page.screenshot(path=HERE / f"{name}.png")


if __name__ == "__main__":
    for make in fork, arrays, why, player_screenshots:
        make()
    neuron().save(HERE / "neuron.gif")
    write_index(HERE.parent)
