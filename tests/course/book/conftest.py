"""The book holds lessons 1, 3 and 4. With FULL_BOOK=1 it holds them all, and its code is run in browsers."""

import os
import shutil
import threading

import pytest

from micrograd_plus.course.book.server import server_for
from tests.course.book.reader import LESSONS, Reader, build


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The form that gets Python from the CDN."""
    folder = tmp_path_factory.mktemp("the book")
    build(folder, *[f"--lesson={lesson.number}" for lesson in LESSONS])
    return folder


@pytest.fixture(scope="session")
def bundled(request, tmp_path_factory):
    if os.environ.get("FULL_BOOK") != "1":
        pytest.skip("set FULL_BOOK=1 to fetch Python for browsers, with npm and pip")
    folder = tmp_path_factory.mktemp("host") / "some one" / "book"
    shutil.copytree(request.getfixturevalue("site"), folder)
    build(folder, "--offline", "--lesson=1")
    return folder


@pytest.fixture(scope="session")
def hosted(bundled):
    """The address of the bundled form, under a sub-path of a server on loopback."""
    with server_for(bundled.parents[1], 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/some%20one/book/"
        server.shutdown()


@pytest.fixture
def reader_at(browser):
    readers = []

    def arrive(address, **options):
        readers.append(Reader(browser, address, **options))
        return readers[-1]

    yield arrive
    for reader in readers:
        reader.page.context.close()
    assert not [fault for reader in readers for fault in reader.faults]


@pytest.fixture
def reader(reader_at, site):
    return reader_at(site.as_uri() + "/")


@pytest.fixture
def page(reader):
    return reader.page
