"""How long a reader of the book waits for Python: `python benchmarks/book.py`.

It needs npm, Playwright, and Chromium on PATH or named by CHROMIUM. Each round has a new browser profile.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

ROUNDS = 3
NEURON = (
    "from micrograd_plus import Value\nw, x, b = Value({}), Value(2), Value(-1)\n"
    "y = (w * x + b).tanh()\ny.backward()"
)


def seconds_to_player(page, code=None):
    if code:
        page.click(".source")
        page.focus(".cm-content")
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(code)
    start = time.perf_counter()
    page.evaluate("document.querySelector('.run').click()")
    page.frame_locator(".results iframe").locator("svg .node").first.wait_for(timeout=120_000)
    return time.perf_counter() - start


def one_round(browser, book):
    page = browser.new_page(offline=True)
    page.goto((book / "workbench.html").as_uri() + "#mode=python")
    times = {"First run, to the player": seconds_to_player(page)}
    times["A small edit, to the player"] = min(seconds_to_player(page, NEURON.format(w)) for w in range(1, 6))
    page.close()
    return times


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    build = [sys.executable, "-m", "micrograd_plus", "book", folder, "--offline", "--lesson=1"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    browser = playwright.chromium.launch(
        executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
        args=[
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
        ],
    )
    rounds = [one_round(browser, Path(folder)) for _ in range(ROUNDS)]
for name in rounds[0]:
    print(f"{name:30} {min(times[name] for times in rounds):6.2f} s")
