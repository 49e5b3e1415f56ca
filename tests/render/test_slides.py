import numpy as np
import pypdf
import pytest
from PIL import Image, ImageSequence

import micrograd_plus as mp
from micrograd_plus import Tensor, Value
from micrograd_plus.errors import ArgumentError
from micrograd_plus.narration.recording import Recording
from micrograd_plus.render import gif
from micrograd_plus.render.slides import MOST_STEPS, Slides
from tests import pictured
from tests.pictured import boxes, having, parse, smallest_text, words


@pytest.fixture
def fork():
    x = Value(2.0)
    a = 3 * x
    b = a + x
    return mp.explain(b)


def test_numbers_are_unknown_until_their_step(fork, tmp_path):
    frames = [list(boxes(path.read_bytes()).values()) for path in fork.frames(tmp_path)]
    assert frames == [
        [["2", "grad ?"], ["6", "grad ?"], ["?", "grad ?"]],
        [["2", "grad ?"], ["6", "grad ?"], ["8", "grad ?"]],
        [["2", "grad ?"], ["6", "grad ?"], ["8", "grad 1"]],
        [["2", "grad ?"], ["6", "grad 1"], ["8", "grad 1"]],
        [["2", "grad 1 + …"], ["6", "grad 1"], ["8", "grad 1"]],
        [["2", "grad 4"], ["6", "grad 1"], ["8", "grad 1"]],
    ]


def test_each_frame_tells_its_step_and_reveals_its_slope(fork, tmp_path):
    paths = fork.frames(tmp_path)
    assert [path.name for path in paths] == sorted(path.name for path in tmp_path.iterdir())
    pictures = [parse(path.read_bytes()) for path in paths]
    assert [words(picture, "slope").count("× ?") for picture in pictures] == [3, 3, 3, 2, 1, 0]
    for picture, step in zip(pictures, fork.steps, strict=True):
        assert "; ".join(words(picture, "caption")) == "; ".join(filter(None, [step.text, step.note]))


@pytest.mark.parametrize("case", pictured.CASES)
def test_nothing_moves_between_steps_and_all_are_legible(case):
    slides = Slides(Recording(case()))
    positions = np.linspace(0, len(slides.steps) - 1, 8, dtype=int)
    pictures = [slides.scene(position).svg for position in positions]

    def places(svg):
        picture = parse(svg)
        frames = [
            [frame.get(key) for key in ("x", "y", "width", "height")] for frame in having(picture, "frame")
        ]
        return picture.attrib, having(picture, "graph")[0].attrib, frames

    assert all(places(svg) == places(pictures[0]) for svg in pictures)
    assert all(having(parse(svg), "glow") for svg in pictures)
    assert min(map(smallest_text, pictures)) >= 12


def test_a_long_pass_gets_slides_only_for_what_the_picture_shows():
    slides = Slides(Recording(pictured.chain(2000)))
    assert 10 < len(slides.steps) < MOST_STEPS
    assert f"Only the {len(slides.steps)} steps" in " ".join(words(parse(slides.scene(0).svg), "note"))


def test_a_grid_shows_a_partial_gradient_as_partial():
    t = Tensor([1.0, 2.0])
    slides = [boxes(scene.svg)["t"] for scene in Slides(Recording((t + t).sum()))]
    assert [lines[-3:] for lines in slides[-3:]] == [
        ["grad", "?", "?"],
        ["grad so far", "1", "1"],
        ["grad", "2", "2"],
    ]


def test_png_frames(fork, tmp_path):
    images = [Image.open(path) for path in fork.frames(tmp_path, format="png")]
    assert len({image.size for image in images}) == 1
    assert len({image.tobytes() for image in images}) == 6


def test_an_unknown_format_is_refused(fork, tmp_path):
    with pytest.raises(ArgumentError, match="'jpg'"):
        fork.frames(tmp_path, format="jpg")


def test_a_gif_has_a_frame_for_each_step(fork, tmp_path):
    fork.save(tmp_path / "b.gif")
    with Image.open(tmp_path / "b.gif") as saved:
        assert len({frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(saved)}) == 6
        assert saved.convert("RGB").getpixel((0, 0)) == (255, 255, 255)


def test_a_pdf_has_a_slide_of_real_text_for_each_step(fork, tmp_path):
    fork.save(tmp_path / "b.pdf")
    pages = pypdf.PdfReader(tmp_path / "b.pdf").pages
    assert pages[0].mediabox.width / pages[0].mediabox.height == pytest.approx(16 / 9)
    for page, step in zip(pages, fork.steps, strict=True):
        assert step.text.split("; ")[-1] in page.extract_text()


@pytest.mark.parametrize("format", ["svg", "png", "pdf"])
def test_frames_replace_those_of_a_longer_run_and_nothing_else(fork, tmp_path, format):
    *_, copied, edited, _ = fork.frames(tmp_path, format)
    edited.write_bytes(edited.read_bytes() + b"\n")
    (tmp_path / f"step_900.{format}").write_bytes(copied.read_bytes())
    (tmp_path / f"step_007.{format}").write_bytes(b"mine")
    (tmp_path / f"step_008.{format}").mkdir()
    paths = mp.explain(-Value(1.0)).frames(tmp_path, format)
    assert [path.stem for path in paths] == ["step_001", "step_002", "step_003"]
    others = set(tmp_path.iterdir()).difference(paths)
    assert sorted(path.stem for path in others) == ["step_005", "step_007", "step_008", "step_900"]


def test_frames_overwrite_no_file_of_the_user(fork, tmp_path):
    (tmp_path / "step_004.svg").write_text("<svg>mine</svg>")
    with pytest.raises(ArgumentError, match=r"step_004\.svg is in the way"):
        fork.frames(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["<svg>mine</svg>"]


def test_a_sealed_frame_is_a_sound_file(tmp_path):
    short = mp.explain(-Value(1.0))
    with Image.open(short.frames(tmp_path, "png")[0]) as image:
        image.verify()
    page = pypdf.PdfReader(short.frames(tmp_path, "pdf")[0], strict=True).pages[0]
    assert short.steps[0].text in page.extract_text()


def test_a_frame_that_is_drawn_over_the_last_is_as_if_drawn_afresh():
    x = Value(2.0, label="WWWWWWWWWW")
    scenes = list(Slides(mp.explain((3 * x + x).tanh()).recording))
    frames = list(gif._frames(scenes))
    for at in 1, 4, -1:
        (afresh,) = gif._frames([scenes[at]])
        assert np.abs(np.int16(frames[at].convert("L")) - np.int16(afresh.convert("L"))).max() < 64
