"""The book in Chromium, from a disk, with no Python."""

import io
import json
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import nbformat
import pytest
from pypdf import PdfReader

from micrograd_plus.course.scripts import find
from tests.course.book.reader import LESSONS

PAGES = ["index", "glossary", "workbench"]
PAGES += [lesson.name + end for lesson in LESSONS for end in ("", "_solutions")]


def guess(page, number, text):
    box = page.locator(".prediction").nth(number).locator("input")
    box.fill(text)
    box.press("Enter")


def is_in_view(page, selector):
    return 0 <= page.locator(selector).bounding_box()["y"] < page.viewport_size["height"]


@pytest.mark.parametrize("name", PAGES)
def test_no_link_picture_or_formula_is_broken(site, page, name):
    page.goto((site / f"{name}.html").as_uri())
    for button in page.locator(".gap button:visible").all():
        button.click()
    for address in page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)"):
        parts = urlsplit(address)
        target = Path(url2pathname(parts.path))
        assert parts.scheme == "file" and target.is_relative_to(site) and target.is_file(), address
        assert not parts.fragment or f'id="{parts.fragment}"' in target.read_text(encoding="utf-8")
    assert page.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.src)") == []

    page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
    unset = "all => all.filter(m => !(m instanceof MathMLElement && m.clientWidth)).map(m => m.textContent)"
    assert page.eval_on_selector_all("math:not(.answers *, .mistake *)", unset) == []
    for player in page.locator("iframe").all():
        player.scroll_into_view_if_needed()
        player.content_frame.locator("svg .node, #network svg").first.wait_for()

    alts = page.eval_on_selector_all("figure img", "images => images.map(image => image.alt)")
    assert all(alt.startswith("A") and len(alt.split()) > 3 for alt in alts), alts
    assert page.locator(".stretch :is(h2, h3):not([id])").count() == 0

    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")


def test_on_a_phone_a_wide_picture_scrolls_and_says_so(site, page):
    page.set_viewport_size({"width": 520, "height": 700})
    page.goto((site / "01_neuron.html").as_uri())
    page.locator(".gap button:visible").click()
    small, *_, wide = page.locator("figure > .picture:not(:has(iframe))").all()
    wide.and_(page.locator(".cut")).wait_for()
    assert wide.evaluate("link => link.scrollWidth") > 700
    assert small.get_attribute("class") == "picture"


def test_next_and_previous_walk_the_book(site, page):
    page.goto((site / "index.html").as_uri())
    page.locator(".card").first.click()
    assert page.locator("[rel=prev]").count() == 0
    for lesson in LESSONS[1:]:
        page.click("[rel=next]")
        assert page.inner_text("h1") == f"{lesson.number}. {lesson.title}"
    assert page.locator("[rel=next]").count() == 0
    page.click("[rel=prev]")
    assert page.inner_text("h1").endswith(LESSONS[-2].title)


@pytest.mark.parametrize(
    ("guess", "verdict"),
    [("12/2", "Right"), ("600%", "Right"), ("−6", "Not this time"), ("6,0", "Type a number")],
)
def test_a_prediction_is_hidden_until_the_guess(site, page, guess, verdict):
    page.goto((site / "01_neuron.html").as_uri())
    form = page.locator(".prediction").first
    assert "The answer" not in form.inner_text()
    form.locator("input").fill(guess)
    form.locator("input").press("Enter")
    assert verdict in form.locator("output").inner_text()
    assert ("The answer: 6" in form.inner_text()) == (verdict != "Type a number")


def test_a_choice_is_judged(reader):
    form = reader.opens("01_neuron.html", whole=True).locator(".prediction:has([value=yes])")
    for choice, verdict in ("yes", "Not this time"), ("no", "Right"):
        form.get_by_role("button", name=choice).click()
        assert verdict in form.locator("output").inner_text()


def test_a_usual_mistake_gets_its_reason(reader):
    page = reader.opens("03_chain_rule.html")
    for text, reasons in ("9", 1), ("10", 0), ("18", 0):
        guess(page, 0, text)
        assert page.locator(".mistake:visible").count() == reasons


def test_all_that_follows_a_prediction_waits_for_it_but_the_exercises(reader):
    page = reader.opens("04_forks.html")
    assert page.locator("figure:visible").count() == page.locator(".gap:visible").count() == 1
    assert page.locator(".exercise:visible").count() == page.locator(".exercise").count()
    guess(page, 0, "4")
    assert page.locator(".prediction:visible").count() == 2
    page.locator(".prediction summary").nth(1).click()
    guess(page, 2, "1")
    assert page.locator("figure:not(:visible), .gap:visible").count() == 0


def test_a_card_shows_the_main_picture_only_when_it_can_give_nothing_away(reader):
    def cover():
        return reader.opens("index.html").locator("[data-lesson='04_forks'] img").get_attribute("src")

    assert cover() == "04_forks/figure_1.svg"
    page = reader.opens("04_forks.html")
    for number in range(page.locator(".prediction").count()):
        guess(page, number, "1")
    assert cover() == "04_forks/figure_2.svg"


def test_a_glossary_link_lands_on_the_term_even_where_that_is_held_back(reader):
    page = reader.opens("glossary.html")
    page.locator("#term-topological-order + dd a").click()
    page.wait_for_url("**/04_forks.html#*")
    assert page.inner_text(":target") == "topological order" and is_in_view(page, ":target")
    assert not page.locator("[id='figure-4.2']").is_visible()
    page.locator("#sections a").nth(1).click()
    page.locator("h2:target").wait_for()
    assert is_in_view(page, ":target")


def test_a_mention_of_a_lesson_is_a_link(reader):
    page = reader.opens("04_forks.html", whole=True)
    page.get_by_role("link", name="lesson 3", exact=True).first.click()
    assert page.inner_text("h1").startswith("3. ")


def test_search_finds_a_term_and_quotes_nothing_that_is_held_back(reader):
    page = reader.opens("index.html")
    page.keyboard.press("/")
    page.keyboard.type("Topological ORDER")
    assert "A list of nodes" in page.locator("#search li").first.inner_text()
    page.fill("#search input", "that same loop (")
    page.get_by_text("0 places").wait_for()
    page.fill("#search input", "hasty(fork)")
    assert "pass_back" not in page.locator("#search li").first.inner_text()
    page.keyboard.press("Enter")
    assert "hasty(fork)" in page.inner_text(":target") and is_in_view(page, ":target")
    page.click("#find")
    page.keyboard.type("hasty(fork)")
    assert page.inner_text("#search mark") == "hasty(fork)"


def test_on_a_phone_no_table_cuts_a_number(reader):
    page = reader.opens("04_forks.html", whole=True)
    table = page.locator("table").first
    table.locator("td").last.evaluate("cell => cell.textContent = '12,560,000,000,000,000,000'")
    page.set_viewport_size({"width": 320, "height": 700})
    table.and_(page.locator(".stacked")).wait_for()
    assert all(
        cell.evaluate("cell => cell.getBoundingClientRect().right") <= 320
        for cell in table.locator("td").all()
    )
    assert "deeper" in table.locator("td").last.inner_text()
    page.set_viewport_size({"width": 1200, "height": 700})
    table.and_(page.locator(":not(.stacked)")).wait_for()
    assert "deeper" not in table.locator("td").last.inner_text()


@pytest.fixture
def worked(reader_at, site):
    """A reader who has made a guess, begun an answer and read on, with no network to load the editor from."""
    reader = reader_at(site.as_uri() + "/", cdn=lambda route: route.abort())
    page = reader.opens("04_forks.html")
    guess(page, 0, "8/2")
    reader.types(page.locator(".exercise").first, "slope = '</textarea> é'", editor="textarea")
    page.locator("#the-first-mistake-forgetting-to-add").evaluate("heading => heading.scrollIntoView()")
    page.locator("#sections [aria-current]", has_text="first mistake").wait_for()
    return reader


def is_remembered(reader):
    page = reader.opens("04_forks.html")
    signs = {
        page.locator(".prediction input").first.input_value() == "8/2",
        "Right" in page.locator(".prediction").first.inner_text(),
        page.locator("[id='figure-4.2']").is_visible(),
        page.locator(".exercise .source").first.inner_text() == "slope = '</textarea> é'",
    }
    assert len(signs) == 1
    return signs.pop()


def test_answers_code_and_the_place_are_remembered(worked):
    page = worked.page
    page.reload()
    page.wait_for_function("scrollY > 1000")
    assert is_in_view(page, "#the-first-mistake-forgetting-to-add")
    assert is_remembered(worked)
    page.locator(".solution").first.click()
    page.go_back()
    assert "Right" in page.locator(".prediction").first.inner_text()


def test_the_contents_mark_progress_and_continue_from_the_place(worked):
    page = worked.opens("index.html")
    assert page.inner_text("[data-lesson='04_forks'] small").startswith("1 of ")
    assert page.inner_text("[data-lesson='01_neuron'] small") == ""
    page.click("#continue")
    assert page.inner_text(":target").startswith("The first mistake") and is_in_view(page, ":target")


def test_work_can_be_exported_reset_and_imported(worked, tmp_path):
    def import_(content):
        page = worked.opens("index.html")
        page.set_input_files(
            "[type=file]", {"name": "work.json", "mimeType": "text/plain", "buffer": content}
        )
        return page.locator("#your-work [role=status]:not(:empty)").inner_text()

    page = worked.opens("index.html")
    page.evaluate("localStorage.setItem('another site', 'on the same host')")
    with page.expect_download() as download:
        page.click("#export")
    exported = download.value.path().read_bytes()
    assert b"another site" not in exported
    page.click("#reset")
    assert page.evaluate("Object.keys(localStorage)") == ["another site"]
    wrong_type = json.dumps(json.loads(exported) | {"work": {"a": 1}}).encode()
    for faulty in exported[:-9], b"", b"null", b"[1]", wrong_type:
        assert "Nothing was changed" in import_(faulty)
    assert not is_remembered(worked)
    assert import_(b"\xef\xbb\xbf" + exported.replace(b"\n", b"\r\n")) == "Imported."
    assert is_remembered(worked)
    with page.expect_navigation():
        page.click("#forget")
    assert not is_remembered(worked)


def test_without_storage_the_book_works_and_says_that_it_will_forget(reader):
    reader.page.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error() }})"
    )
    page = reader.opens("04_forks.html")
    guess(page, 0, "4")
    assert page.is_visible("[id='figure-4.2']") and page.is_visible("#unsaved")


def test_a_run_with_no_network_says_why_and_keeps_the_code(worked):
    exercise = worked.page.locator(".exercise").first
    assert "cdn.jsdelivr.net" in worked.runs(exercise) and "--offline" in exercise.inner_text()
    assert is_remembered(worked)


def test_a_printed_lesson_is_a_handout(reader):
    page = reader.opens("04_forks.html")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 670, "height": 900})
    assert (
        page.locator("iframe:visible, input:visible, .tools:visible, summary:visible, .gap:visible").count()
        == 0
    )
    stills = page.locator("figure img:visible").all()
    assert len(stills) == page.locator("figure").count()
    assert all(still.evaluate("still => still.getBoundingClientRect().right") <= 670 for still in stills)
    text = " ".join(
        " ".join(sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf())).pages).split()
    )
    assert text.index("The right way") < text.index("Exercises") < text.index("The answer:")


def test_the_notebook_link_downloads_one_that_installs_from_this_book(reader, site):
    page = reader.opens("04_forks.html")
    with page.expect_download() as download:
        page.click("#notebook")
    assert download.value.suggested_filename == "04_forks.ipynb"
    notebook = nbformat.read(download.value.path(), as_version=4)
    assert f'book = "{site.as_uri()}"' in notebook.cells[1].source
    folded = [cell for cell in notebook.cells if cell.metadata.get("cellView") == "form"]
    assert len(folded) == sum(cell.role == "hidden" for cell in find(4).cells)
    assert all(cell.source.startswith("# @title") for cell in folded)


def test_solutions_are_apart_and_open_one_at_a_time(site, page):
    page.goto((site / "01_neuron.html").as_uri())
    assert "the bar to clear" not in page.content()
    page.locator("[id='exercise-1.2']").get_by_role("link", name="Read the solution").click()
    page.locator("details[open]").wait_for()
    assert "bias = -10" in page.inner_text("main")
    assert "output = 7" not in page.inner_text("main")


def test_the_glossary_has_every_term_in_order(site, page):
    page.goto((site / "glossary.html").as_uri())
    terms = [term for lesson in LESSONS for term in lesson.glossary]
    assert page.locator("dt").all_inner_texts() == sorted(terms, key=str.lower)
