"""The page in Chromium. Every test also checks that it logs no error and asks for no other file."""

import re

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Value, datasets, nn
from micrograd_plus.monitoring import Run
from micrograd_plus.narration.text import number
from tests.monitoring.programs import Brain, Stack, bars, by_batch, by_example, descend, wave

X, y = datasets.moons(24, seed=0)
PHONE = 360

_SIDES = """async () => {
    const image = document.getElementById("regions");
    const picture = Object.assign(new Image(), { src: image.getAttribute("href") });
    await picture.decode();
    const canvas = new OffscreenCanvas(picture.width, picture.height);
    const context = canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(picture, 0, 0);
    const box = image.getBBox();
    return [...document.querySelectorAll("#behaviour .chart .point")].reverse().map((point) => {
        const [x, y] = point.getAttribute("d").match(/[\\d.]+/g).map(Number);
        const place = [(x - box.x) / box.width, (y - box.y) / box.height].map((at) => at * picture.width);
        const [red, , blue] = context.getImageData(...place, 1, 1).data;
        return [Number(red > blue), point.classList.contains("wrong")];
    });
}"""


@pytest.fixture(scope="module")
def _tab(browser):
    page, complaints = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
    return page, complaints


@pytest.fixture
def show(_tab, tmp_path):
    page, complaints = _tab
    complaints.clear()

    def show(history, width=1200):
        page.set_viewport_size({"width": width, "height": 760})
        page.goto(history.save(tmp_path / "run.html").as_uri())
        page.wait_for_selector("#layers .number")
        return page

    yield show
    assert [each for each in complaints if not each.startswith("data:")] == []


def numbers_in(page, selector):
    text = " ".join(page.locator(selector).all_text_contents()).replace("−", "-")
    return [float(each) for each in re.findall(r"-?\d[\d.]*(?:e[-+]\d+)?", text)]


@pytest.mark.parametrize("width", [1200, PHONE])
def test_each_moment_shows_pythons_numbers(show, width):
    model, seen = nn.Sequential([nn.Dense(5, "relu"), nn.Dense(1, "sigmoid")], seed=1), []

    def look(_):
        seen.append((model.predict(X)[:, 0], model[0].weight.data.copy()))

    history = model.fit(X, y, epochs=12, lr=0.1, validation=(X[:6], y[:6]), record=True, callback=look)
    page, run = show(history, width), Run(history)
    for step in 1, 6, 11:
        page.fill("#scrub", str(step))
        outputs, weights = seen[step - 1]
        assert page.text_content("#now") == f"step {step}"
        assert page.text_content("[data-name=training] b") == number(history.loss[step])
        assert page.text_content("[data-name=validation] b") == number(history.val_loss[step - 1])
        assert numbers_in(page, "#score b") == pytest.approx([100 * np.mean((outputs > 0.5) == y)], abs=0.5)

        sides, is_ringed = np.array(page.evaluate(_SIDES)[: len(X)]).T
        is_clear = abs(outputs - 0.5) > 0.05
        assert is_clear.any() and (sides == (outputs > 0.5))[is_clear].all()
        assert (is_ringed == ((outputs > 0.5) != y)).all()

        links = page.eval_on_selector_all(
            ".link", "all => all.map((link) => [link.classList.length, link.style.strokeWidth])"
        )
        signs, widths = np.array([[kinds, float(width.removesuffix("px"))] for kinds, width in links[:10]]).T
        assert (signs == 1 + (weights.ravel() < 0)).all()
        assert np.corrcoef(widths, abs(weights.ravel()))[0, 1] > 0.98
        page.locator(".link").nth(3).dispatch_event("pointermove")
        assert page.text_content("#tip b") == number(weights[1, 1])

        statistics = run.moments[step].statistics
        spreads = [end for each in statistics for end in each.activations[::2]]
        assert numbers_in(page, ".activations .number") == pytest.approx(spreads, rel=6e-3)
        for name in "gradient", "update":
            expected = [getattr(each, name) for each in statistics]
            assert numbers_in(page, f".{name} .number") == pytest.approx(expected, rel=6e-3)
        assert numbers_in(page, ".idle .number")[0] == round(100 * statistics[0].dead)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".finding").count() == 0


def test_it_plays_and_obeys_keys_and_clicks(show):
    page = show(by_batch(Stack([1, 3, 1]), *wave(), steps=5))
    page.keyboard.press("ArrowLeft")
    assert page.text_content("#now") == "step 3"
    curve = page.get_attribute("#behaviour .curve", "d")
    page.click("#losses .chart svg", position={"x": 50, "y": 50})
    assert page.text_content("#now") == "step 0" and page.get_attribute("#behaviour .curve", "d") != curve
    page.click("#play")
    page.wait_for_selector("#play[aria-label=Play]")
    assert page.text_content("#now") == "step 4"


@pytest.mark.parametrize("width", [1200, PHONE])
def test_a_mark_opens_that_steps_backward_pass(show, width):
    history = by_example(Brain([2, 2, 1]), X[:2], y[:2], steps=7)
    page = show(history, width)
    page.click("#marks button[aria-label$='step 4']")
    player = page.frame_locator("#pass iframe")
    player.locator("#caption .phase.seed").wait_for(state="attached")
    assert number(history.loss[4]) in player.locator("#sheet .node.result").text_content()
    page.click("#pass form button")
    assert page.text_content("#now") == "step 4" and not page.is_visible("#pass")


def test_a_finding_leads_to_its_evidence(show):
    history = by_batch(Stack([2, 4, 1], mp.relu, seed=5), *datasets.xor(), steps=400)
    (finding,) = history.findings()
    page = show(history, PHONE)
    assert finding.evidence in page.text_content(".finding")
    page.click(".finding button")
    assert page.text_content("#now") == f"step {finding.step}"
    assert page.locator(".unit.idle").count() == 2


def test_images_show_as_images(show):
    images, labels = bars(20)
    model = Stack([64, 4, 3])
    expected = model.forward(images).data.argmax(1)
    page = show(by_batch(model, images, labels, steps=3, loss=nn.cross_entropy), PHONE)
    page.fill("#scrub", "0")
    assert numbers_in(page, ".samples b") == expected.tolist()
    assert page.locator(".samples .wrong").count() == np.sum(expected != labels)
    assert page.locator(".samples canvas").count() == 20 and page.is_visible("#pictures canvas")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


def test_a_run_that_ended_in_nan_still_shows(show):
    model = Stack([1, 2, 1])
    history = by_batch(model, *wave(), lr=1e6, steps=60)
    model.W[0].data[...] = np.nan
    history.record(float("nan"))
    page = show(history)
    assert page.get_attribute(".finding", "data-kind") == "rate too large"
    page.evaluate("() => run.data.steps.forEach((_, at) => run.moveTo(at))")


def test_names_stay_text_and_a_model_needs_no_data(show):
    name = "</script><img src=x>"
    weights = {name: Value(1.0)}
    page = show(descend(weights, None, None, lambda: weights[name] ** 2, 0.1, 3, [weights[name]]))
    assert name in page.text_content("[role=rowheader]")
    assert numbers_in(page, ".gradient .number") == [1.28]
    assert not page.is_visible("#behaviour")


def test_it_shows_itself_in_a_notebook(_tab):
    page, _ = _tab
    history = nn.MLP(2, [2, 1]).fit(X[:4], y[:4], epochs=3, record=True)
    page.goto("about:blank")
    page.set_content(history._repr_html_())
    frame = page.frame_locator("iframe")
    assert frame.locator("#now b").text_content() == "step 3"
    frame.locator("#open").click()
    frame.frame_locator("iframe").locator("#caption .phase").wait_for(state="attached")
