"""The programs of others that the book runs. A page gets them from a CDN, unless they are bundled."""

import base64
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import MicrogradError
from ...files import write_file

CDN = "https://cdn.jsdelivr.net"
PYODIDE = "314.0.8"
PYODIDE_FOLDER = f"{CDN}/pyodide/v{PYODIDE}/full/"
# Pyodide's CDN has the NumPy that it was released with. PyPI has wheels for browsers only of later ones.
_NUMPY_ON_CDN, _NUMPY_ON_PYPI = "2.4.6", "2.6.0"
_PYTHON, _PLATFORM = "314", "pyemscripten_2026_0_wasm32"


class BundleError(MicrogradError, OSError):
    """npm or pip could not fetch a part of the runtime."""


class File(NamedTuple):
    package: str  # on npm, unless it is NumPy
    version: str
    path: str
    megabytes: float = 0.1  # roughly, for the progress bar

    @property
    def url(self) -> str:
        if self.package == "numpy":
            return PYODIDE_FOLDER + _numpy_wheel(_NUMPY_ON_CDN)
        if self.package == "pyodide":
            return PYODIDE_FOLDER + self.path
        return f"{CDN}/npm/{self.package}@{self.version}/{self.path}"

    @property
    def script(self) -> str:
        """Where a bundled copy is, within the book."""
        return f"runtime/{_flat(self.package)}-{self.version}/{Path(self.path).name}.js"


def _numpy_wheel(version: str) -> str:
    return f"numpy-{version}-cp{_PYTHON}-cp{_PYTHON}-{_PLATFORM}.whl"


def _flat(package: str) -> str:
    return package.removeprefix("@").replace("/", "-")


PYTHON = {
    "pyodide.mjs": File("pyodide", PYODIDE, "pyodide.mjs"),
    "pyodide.asm.mjs": File("pyodide", PYODIDE, "pyodide.asm.mjs", 1.3),
    "pyodide.asm.wasm": File("pyodide", PYODIDE, "pyodide.asm.wasm", 9.6),
    "python_stdlib.zip": File("pyodide", PYODIDE, "python_stdlib.zip", 2.5),
    "pyodide-lock.json": File("pyodide", PYODIDE, "pyodide-lock.json"),
    "numpy": File("numpy", _NUMPY_ON_PYPI, _numpy_wheel(_NUMPY_ON_PYPI), 4),
    "graphviz": File("@viz-js/viz", "3.31.0", "dist/viz.js", 1.2),
}
EDITOR = {  # CodeMirror, by the names under which its modules import each other
    file.package: file
    for file in (
        File("@codemirror/autocomplete", "6.20.4", "dist/index.js"),
        File("@codemirror/commands", "6.11.2", "dist/index.js"),
        File("@codemirror/lang-python", "6.2.1", "dist/index.js"),
        File("@codemirror/language", "6.13.2", "dist/index.js"),
        File("@codemirror/state", "6.7.6", "dist/index.js"),
        File("@codemirror/streamparser", "6.0.0", "dist/index.js"),
        File("@codemirror/view", "6.45.0", "dist/index.js"),
        File("@lezer/common", "1.5.7", "dist/index.js"),
        File("@lezer/highlight", "1.2.5", "dist/index.js"),
        File("@lezer/lr", "1.4.15", "dist/index.js"),
        File("@lezer/python", "1.1.22", "dist/index.js"),
        File("@marijn/find-cluster-break", "1.0.4", "src/index.js"),
        File("crelt", "1.0.7", "index.js"),
        File("style-mod", "4.1.5", "src/style-mod.js"),
        File("w3c-keyname", "2.2.8", "index.js"),
    )
}
FILES = [*PYTHON.values(), *EDITOR.values()]


def is_bundled(folder: Path) -> bool:
    return all((folder / file.script).exists() for file in FILES)


def sources(files: dict[str, File], bundled: bool) -> dict[str, dict[str, Any]]:
    """Where the page's loader.js gets each file."""
    return {
        name: {"megabytes": file.megabytes} | ({"script": file.script} if bundled else {"url": file.url})
        for name, file in files.items()
    }


def as_script(content: bytes) -> bytes:
    """A page that is opened from a disk may load nothing but a script, which every host serves well too."""
    return b'document.currentScript.content = "%b";\n' % base64.b64encode(content)


def bundle(folder: Path) -> None:
    """Put the runtime in a book, with the licences that come with it."""
    if is_bundled(folder):
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        _download(scratch)
        for file in FILES:
            if file.package == "numpy":
                write_file(folder / file.script, as_script((scratch / file.path).read_bytes()))
                continue
            with tarfile.open(scratch / f"{_flat(file.package)}-{file.version}.tgz") as archive:
                for member in archive:
                    path = member.name.partition("/")[2]
                    if path == file.path:
                        write_file(folder / file.script, as_script(_read(archive, member)))
                    elif path in ("LICENSE", "package.json"):
                        write_file((folder / file.script).with_name(path), _read(archive, member))


def _download(folder: Path) -> None:
    packages = sorted({f"{file.package}@{file.version}" for file in FILES if file.package != "numpy"})
    _run("npm", shutil.which("npm"), ["pack", "--ignore-scripts", "--loglevel=error", *packages], folder)
    wheel = ["download", "--quiet", "--no-deps", "--only-binary=:all:", f"--platform={_PLATFORM}"]
    wheel += [f"--python-version={_PYTHON}", f"numpy=={_NUMPY_ON_PYPI}"]
    if find_spec("pip"):
        _run("pip", sys.executable, ["-m", "pip", *wheel], folder)
    else:  # as in an environment that uv made
        _run("pip", shutil.which("pip"), wheel, folder)


def _run(client: str, program: str | None, arguments: list[str], folder: Path) -> None:
    if not program:
        raise BundleError(
            f"--offline fetches the runtime with {client}, which is not installed. Install "
            f"{'Node.js' if client == 'npm' else client}, or leave the option out."
        )
    result = subprocess.run(
        [program, *arguments], cwd=folder, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        raise BundleError(f"{client} could not fetch the runtime. It said: {result.stderr.strip()[:600]}")


def _read(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    stream = archive.extractfile(member)
    assert stream
    return stream.read()
