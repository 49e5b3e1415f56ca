"""The book's code, run by Pyodide in Chromium."""

import base64
import hashlib
import io
import json
import zipfile

import pytest

from micrograd_plus.course.book import runtime
from micrograd_plus.course.exercises import exercises_of
from micrograd_plus.course.scripts import find
from tests.course.book.reader import LESSONS

FORK = "import micrograd_plus as mp\nfrom micrograd_plus import Value\nx = Value(5)\na = 7 * x\nb = a + x"
HAS_PRINTED_THE_SAME = """cell => {
  const text = (blocks) => blocks.map((block) => block.textContent).join("").trim();
  const printed = text(findAll(".results > .output", cell));
  const built = text(findAll(`pre[data-from="${cell.dataset.position}"]`));
  return [printed, built].map((lines) => lines.replace(/-?[\\d.,]+(e[-+]\\d+)?/g, "#").replace(/\\s+/g, ""));
}"""


@pytest.fixture
def reader(reader_at, hosted):
    return reader_at(hosted)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_every_cell_runs_and_every_solution_passes(reader, lesson):
    page = reader.opens(f"{lesson.name}.html", whole=True)
    for cell in page.locator(".cell").all():
        results = reader.runs(cell)
        assert cell.locator("[role=status]").inner_text().startswith("✓"), results
        printed, built = cell.evaluate(HAS_PRINTED_THE_SAME)  # but for the numbers, which training may change
        assert printed.startswith(built)
    for key, exercise in exercises_of(lesson).items():
        runner = page.locator(f"[id='exercise-{key}']")
        assert reader.runs(runner).startswith("Not answered yet"), key
        assert "✓ Right." in reader.runs(runner, exercise.solution), key
    card = reader.opens("index.html").locator(f"[data-lesson='{lesson.name}'] small")
    assert card.inner_text().endswith("{0} of {0} exercises".format(len(exercises_of(lesson))))


def test_the_readers_engine_is_drawn_when_wrong_and_goes_on_to_the_next_lesson(reader):
    mine = "# All mine.\n" + exercises_of(find(5))["5.4"].solution
    runner = reader.opens("05_engine.html").locator("[id='exercise-5.4']")
    assert "+= is needed" in reader.runs(runner, mine.replace("grad +=", "grad ="))
    assert runner.locator(".results img").count() == 1
    assert "✓ Right." in reader.runs(runner, mine)

    later = exercises_of(find(7))["7.3"]
    runner = reader.opens("07_descent.html").locator("[id='exercise-7.3']")
    assert runner.locator(".source code").text_content() == "# All mine.\n" + later.starter


def test_an_edit_reaches_the_cells_and_figures_below_but_not_the_checks(reader):
    page = reader.opens("04_forks.html", whole=True)
    first, second = page.locator(".cell").all()[:2]
    reader.runs(first, FORK)
    picture = page.locator("[id='figure-4.1'] img:visible").get_attribute("src")
    assert "a = 7 · x" in base64.b64decode(picture.partition(",")[2]).decode()
    for _ in range(2):  # and a second run does not add to the gradient
        assert reader.runs(second, "x.grad += 1\nx.grad").strip() == "9.0"
    player = page.locator("[id='figure-4.3'] iframe:visible").content_frame
    player.locator("svg .node", has_text="7 · x").first.wait_for()

    assert "line 2" in reader.runs(first, "x = 1\n1 / 0")
    assert "A cell above failed" in reader.runs(second)
    exercise = page.locator(".exercise").first
    assert "too small" in reader.runs(exercise, "slope = 8")
    assert "✓ Right." in reader.runs(exercise, "slope = 7 * x.data")

    page.reload()
    assert "✓ Right." in exercise.inner_text() and "1 / 0" in first.inner_text()
    first.locator(".restore").click()
    assert reader.runs(second).strip() == "5.0"


def test_a_redrawn_quiz_is_still_a_quiz(reader):
    page = reader.opens("04_forks.html", whole=True)
    cell = page.locator("#" + page.locator(".cell", has_text="out = p * s").get_attribute("id"))
    reader.runs(cell, "out = Value(11) * Value(13)")
    page.locator(".redrawn iframe").content_frame.locator("#answer").wait_for()


def test_stop_survives_endless_loops(reader):
    page = reader.opens("04_forks.html")
    cell, exercise = page.locator(".cell").first, page.locator(".exercise").first
    for runner in cell, exercise:
        reader.types(runner, "while True:\n  try: print('again')\n  except BaseException: pass")
        page.keyboard.press("Control+Enter")
        runner.get_by_text("left out").wait_for(timeout=120_000)
        runner.locator(".stop").click()
        assert len(reader.waits_for(runner)) < 21_000 and "Stopped" in runner.inner_text()
    assert reader.runs(cell, "6 * 7").strip() == "42"


def test_a_deep_graph_is_freed_whatever_its_engine(reader):
    code = """import gc, weakref, micrograd_plus as mp
class Own:
    def __init__(self, edges): self.edges = edges
total = sum(mp.Value(x) for x in range(20_000))
last = Own([])
first = weakref.ref(last)
for _ in range(20_000): last = Own([(last, 1)])
cycle = [last]
cycle.append(cycle)
del total, last, cycle
gc.collect()
first() is None"""
    assert reader.runs(reader.opens("04_forks.html").locator(".cell").first, code).strip() == "True"


def test_arrays_raise_as_they_do_anywhere_else(reader):
    cell = reader.opens("04_forks.html").locator(".cell").first
    for code in "Tensor([-1, 2]).log()", "Tensor([1, 2]) / 0", "Tensor([1000]).exp()":
        assert "Error" in reader.runs(cell, f"from micrograd_plus import *\n{code}")
    assert (
        reader.runs(
            cell, "from micrograd_plus import *\nsoftmax(Tensor([0, -float('inf')]) + 1).data[0] == 1"
        ).strip()
        == "np.True_"
    )


def test_python_starts_afresh_after_it_breaks_down(reader):
    cell = reader.opens("04_forks.html").locator(".cell").first
    assert "start afresh" in reader.runs(cell, "import os\nos.abort()")
    reader.faults.clear()  # Pyodide tells the console too
    assert reader.runs(cell, "6 * 7").strip() == "42"


def test_what_code_prints_or_says_stays_text(reader):
    page = reader.opens("04_forks.html")
    code = """from micrograd_plus.course import table
print("<b>bold</b>")
table(["$x^2$"], [["<i>no</i>"]])
import js, json
html = "<p onclick='x()'><img src=x><iframe></iframe>left</p>"
js.postMessage(json.dumps({"kind": "prose", "html": html}))"""
    cell = page.locator(".cell").first
    results = reader.runs(cell, code)
    assert "<b>bold</b>" in results and "<i>no</i>" in results and "left" in results
    assert cell.locator(".results :is(b, i, img, iframe, [onclick])").count() == 0
    assert cell.locator(".results table math").count() == 1


def test_the_bundled_form_runs_from_a_disk_too(reader_at, bundled):
    reader = reader_at(bundled.as_uri() + "/")
    cell = reader.opens("04_forks.html").locator(".cell").first
    assert reader.runs(cell, FORK + "\nb.data").strip() == "40.0"
    assert "has no matplotlib" in reader.runs(cell, "import matplotlib.pyplot")


class Cdn:
    """Answers for the CDN from the bundled copies. It has one more library, called extra."""

    def __init__(self, bundled):
        self.is_up, self.asked = True, []
        scripts = {file.url: (bundled / file.script).read_bytes() for file in runtime.FILES}
        self.files = {url: base64.b64decode(script.split(b'"')[1]) for url, script in scripts.items()}
        lock = json.loads(self.files[runtime.PYTHON["pyodide-lock.json"].url])
        assert runtime.PYTHON["numpy"].url.endswith("/" + lock["packages"]["numpy"]["file_name"])
        wheel, name = io.BytesIO(), "extra-1-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.writestr("extra.py", "answer = 42")
            archive.writestr("extra-1.dist-info/METADATA", "Name: extra\nVersion: 1")
        extra = {"name": "extra", "file_name": name, "imports": ["extra"]}
        extra["sha256"] = hashlib.sha256(wheel.getvalue()).hexdigest()
        lock["packages"]["extra"] = lock["packages"]["numpy"] | extra
        self.files[runtime.PYTHON["pyodide-lock.json"].url] = json.dumps(lock)
        self.files[runtime.PYODIDE_FOLDER + name] = wheel.getvalue()

    def answer(self, route):
        self.asked.append(route.request.url)
        status = 200 if self.is_up and route.request.url in self.files else 503
        body = self.files[route.request.url] if status == 200 else ""
        route.fulfill(status=status, body=body, headers={"Access-Control-Allow-Origin": "*"})


@pytest.mark.parametrize("is_on_disk", [True, False])
def test_the_cdn_form_loads_python_at_the_first_run(reader_at, site, bundled, hosted, is_on_disk):
    if not is_on_disk:
        (bundled.parent / "plain").symlink_to(site)
    cdn = Cdn(bundled)
    address = site.as_uri() + "/" if is_on_disk else hosted.replace("/book/", "/plain/")
    reader = reader_at(address, cdn=lambda route: cdn.answer(route))
    cell = reader.opens("04_forks.html", whole=True).locator(".cell").first
    assert not cdn.asked
    cdn.is_up = False
    assert "503" in reader.runs(cell)
    cdn.is_up = True
    assert reader.runs(cell, FORK + "\nb.data").strip() == "40.0"
    assert reader.runs(cell, "print('once')\nimport extra\nextra.answer").split() == ["once", "42"]
    assert "has no nothing_such" in reader.runs(cell, "import nothing_such")
    assert set(cdn.asked) == set(cdn.files)
