"""Writes a sheet and a key for each variant."""

from collections.abc import Iterable
from pathlib import Path

from ..narration.recording import Recording
from ..render.worksheet import save_blocks
from ..render.worksheet.content import BLANK, Facts, Heading, Prose, answer_key, exercises, given
from ..render.worksheet.diagram import diagrams


def write_homework(
    folder: Path, variants: Iterable[Recording], count: int, subject: str, seed: int, format: str
) -> bool:
    """Return whether the sheets have diagrams. `subject` begins each file's name."""
    have_diagrams = True
    for number, recording in enumerate(variants, start=1):
        name = f"{subject}-{number:0{max(2, len(str(count)))}}.{format}"
        blank, finished = diagrams(recording)
        have_diagrams &= bool(blank)
        legend = " Each box has a value and a gradient, and each arrow a local derivative." * bool(blank)
        heading, instructions, *steps = exercises(recording, f"Variant {number}", legend)
        signature = Facts([f"Name: {BLANK * 5}"])
        save_blocks([heading, signature, instructions, *blank, *steps], folder / "sheets" / name)
        # Only the key tells the seed, from which anyone could make the key.
        key = [Heading(1, f"Variant {number}: the key"), Prose(f"Made with the seed {seed}."), *finished]
        key += [*given(recording), Heading(2, "Steps"), *answer_key(recording)]
        save_blocks(key, folder / "keys" / name)
    return have_diagrams
