"""The workbench in Chromium."""

import json
from urllib.parse import urlencode

import pytest

SNOOP = """
import js, linecache
print("origin", js.origin, hasattr(js, "localStorage"), hasattr(js, "document"))
print("found", "private" + " draft" in repr(linecache.cache))
"""


@pytest.fixture
def reader(reader_at, hosted):
    return reader_at(hosted)


def link(code, mode="python"):
    return "workbench.html#" + urlencode({"code": code, "mode": mode})


def test_every_example_shows_its_result(reader):
    page = reader.opens("workbench.html")
    bench = page.locator("#bench")
    for mode in page.locator("[name=mode]").all():
        mode.check()
        for title, _ in json.loads(mode.get_attribute("data-examples")):
            page.select_option("#example", title)
            results = reader.runs(bench)
            assert bench.locator(".error").count() == 0, results
            if mode.input_value() == "engine":
                assert "source.grad = node.grad * local" in results and bench.locator("img").count() == 1
            else:
                bench.locator("iframe").content_frame.locator("svg:visible, canvas:visible").first.wait_for()


def test_a_script_is_shown_with_its_source_up_to_its_first_pass(reader):
    code = """from micrograd_plus import Value
def main():
    speed = Value(3)
    while True:
        energy = speed * speed / 2
        energy.backward()
if __name__ == "__main__":
    main()"""
    bench = reader.opens(link(code)).locator("#bench")
    reader.runs(bench)
    player = bench.locator("iframe").content_frame
    player.locator("body", has_text="energy = speed * speed / 2").wait_for()
    assert "line 1" in reader.runs(bench, "def (")
    assert "backward()" in reader.runs(bench, "x = 1")
    reader.opens(link("x +", "maths"))
    assert "Traceback" not in reader.runs(bench) and bench.locator(".error").count() == 1


def test_a_link_carries_the_code_and_runs_nothing_by_itself(reader_at, site):
    code = 'print("<b>100% & + #é</b>")\n\tx'
    author, friend = (reader_at(site.as_uri() + "/", cdn=lambda route: route.abort()) for _ in range(2))
    page = author.opens("workbench.html#mode=engine")
    author.types(page.locator("#bench"), code, editor="textarea")
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }; 0")
    page.click("#share")
    asked = []
    friend.page.on("request", lambda request: asked.append(request.url))
    friend.page.goto(page.evaluate("copied"))
    assert friend.page.text_content("#bench code") == code and friend.page.is_checked("[value=engine]")
    assert not [url for url in asked if "runtime" in url or "pyodide" in url]

    author.opens(link("another", "engine"))
    author.types(page.locator("#bench"), "edited", editor="textarea")
    assert author.opens("workbench.html").text_content("#bench code") == code


def test_code_from_a_link_cannot_reach_saved_work(reader):
    page = reader.opens("workbench.html#mode=python")
    bench = page.locator("#bench")
    assert "found True" in reader.runs(
        bench, "# private draft" + SNOOP + "import builtins; builtins.left = 1"
    )
    html = "<script>try { document.write(localStorage.length) } catch { document.write('refused') }</script>"
    reader.opens(link(SNOOP + f"open('a.html', 'w').write({html!r})\nleft"))
    results = reader.runs(bench)
    assert "True" not in results and "origin null" in results and "NameError" in results
    bench.locator("iframe").content_frame.get_by_text("refused").wait_for()
