import random

import pytest

import micrograd_plus as mp
from micrograd_plus import Value, nn

_WALK = """() => {
    const told = [];
    document.getElementById("first").click();
    for (let step = 1; step < player.end; step++) {
        document.getElementById("next").click();
        const clauses = [...document.querySelectorAll("#caption .clause")];
        told.push(clauses.map((clause) => clause.textContent.trim()));
    }
    document.getElementById("last").click();
    return told.map((clauses) => clauses.join("; "));
}"""


class Player:
    """A saved player, open in the browser, and the few things that many tests do to it."""

    def __init__(self, page, folder):
        self.page = page
        self._folder = folder
        self._count = 0

    def open(self, _root, address="", size=(1400, 800)):
        """The underscore keeps `explain` from naming the result after this parameter."""
        self._count += 1
        explanation = _root if isinstance(_root, mp.Explanation) else mp.explain(_root)
        file = explanation.save(self._folder / f"{self._count}.html")
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.goto(f"{file.as_uri()}#{address}")
        self.page.wait_for_selector("#caption .phase", state="attached")
        return explanation

    def text(self, selector):
        return self.page.text_content(selector).strip()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def box(self, name):
        """The box whose title is `name`, or starts with "name = "."""
        titles = self.page.eval_on_selector_all(
            ".node", "boxes => boxes.map((box) => [box.id, box.querySelector('.title').textContent])"
        )
        return self.page.locator(next(f"#{id}" for id, title in titles if title.partition(" = ")[0] == name))

    def numbers_in(self, name):
        return self.box(name).locator(".value, .grad").all_text_contents()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type_number(self, name, typed):
        self.page.fill(f".slider[data-name='{name}'] .number", str(typed))
        self.press("Enter")

    def narration(self):
        """Step through the whole view, and return what each step says."""
        return self.page.evaluate(_WALK)

    def find(self, name):
        self.page.fill("#search", name)
        self.press("Enter")

    def picture(self):
        """Every piece of text in the graph."""
        return self.texts("#sheet text")


@pytest.fixture(scope="module")
def _tab(browser):
    page = browser.new_page()
    page.set_default_timeout(15_000)
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
    return page, complaints


@pytest.fixture
def player(_tab, tmp_path):
    """Every test that uses this also checks that the page logs no error and asks for no other file."""
    page, complaints = _tab
    complaints.clear()
    yield Player(page, tmp_path)
    assert complaints == []


@pytest.fixture
def neuron():
    def build(x=2.0, w=0.75, b=-0.5, activation=mp.tanh):
        x, w, b = Value(x, label="x"), Value(w, label="w"), Value(b, label="b")
        p = w * x
        z = p + b
        y = activation(z)
        return mp.explain(y)

    return build


@pytest.fixture
def network():
    def build(model=None):
        random.seed(1)
        model = model or nn.MLP(2, [3, 1], activation="tanh", output="sigmoid")
        loss = (model([1.0, -2.0]) - 1) ** 2 + model([0.5, 3.0]) ** 2
        return model, loss

    return build
