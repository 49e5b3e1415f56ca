import contextlib
import gzip
import hashlib
import os
import shutil
import ssl
import struct
import threading
import tracemalloc
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from micrograd_plus.datasets import DataFileError, DataNotFoundError, DownloadError, load_mnist, mnist
from micrograd_plus.datasets.idx import read_idx

TRAIN_IMAGES, TRAIN_LABELS, TEST_IMAGES, TEST_LABELS = mnist.CHECKSUMS
PIXELS = np.random.default_rng(0).integers(0, 256, (5, 28, 28), dtype=np.uint8)


def idx(array):
    array = np.asarray(array, np.uint8)
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


FILES = {
    TRAIN_IMAGES: idx(PIXELS[:3]),
    TRAIN_LABELS: idx([5, 0, 9]),
    TEST_IMAGES: idx(PIXELS[3:]),
    TEST_LABELS: idx([7, 2]),
}


FASHION = FILES | {TRAIN_IMAGES: idx(255 - PIXELS[:3]), TRAIN_LABELS: idx([1, 1, 1])}
FASHION |= {TEST_IMAGES: idx(255 - PIXELS[3:]), TEST_LABELS: idx([1, 1])}
KERAS = {"x_train": PIXELS[:3], "y_train": [5, 0, 9], "x_test": PIXELS[3:], "y_test": [7, 2]}


def write(folder, rename="{}".format, pack=bytes, files=FILES):
    for name, content in files.items():
        path = folder / rename(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pack(content))


def assert_is_our_data(data):
    (X_train, y_train), (X_test, y_test) = data
    assert X_train.dtype == X_test.dtype == np.float32
    assert np.array_equal(np.vstack([X_train, X_test]), PIXELS.reshape(5, 784) / np.float32(255))
    assert (y_train.tolist(), y_test.tolist()) == ([5, 0, 9], [7, 2])
    assert (y_train - 1).min() == -1  # labels are signed, so arithmetic on them does not wrap round


@pytest.fixture(autouse=True)
def no_real_mirrors(monkeypatch):
    monkeypatch.setattr(mnist, "MIRRORS", ())


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "rename",
    [*(form.format for form in ["{}", "{}.gz", "MNIST/raw/{}", "raw/{}.gz", "{0}/{0}", "archive/{0}/{0}"]),
     lambda name: name.replace("-idx", ".idx")],
)  # fmt: skip
def test_reads_copies_as_users_have_them(tmp_path, rename, pack):
    write(tmp_path, rename, pack)
    assert_is_our_data(load_mnist(str(tmp_path)))


@pytest.mark.parametrize("inside", ["{}", "{0}/{0}", "any name/{}.gz"])
def test_reads_kaggles_zip_by_its_name_or_its_folder(tmp_path, inside):
    write(tmp_path / "unpacked", inside.format)
    archive = shutil.make_archive(tmp_path / "downloads" / "archive", "zip", tmp_path / "unpacked")
    assert_is_our_data(load_mnist(archive))
    assert_is_our_data(load_mnist(tmp_path / "downloads"))
    write(tmp_path / "downloads" / "archive")  # the same again, so there is nothing to ask
    assert_is_our_data(load_mnist(tmp_path / "downloads"))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_reads_the_file_that_keras_keeps(tmp_path, save):
    save(tmp_path / "mnist.npz", **KERAS)
    assert_is_our_data(load_mnist(tmp_path / "mnist.npz"))
    assert_is_our_data(load_mnist(tmp_path, download=True))


@pytest.mark.parametrize(
    "images", [PIXELS[:3] / 255, PIXELS[:3].astype(int) + 1, PIXELS[0], PIXELS[:0], np.array([{}, {}, {}])]
)
def test_other_arrays_under_the_names_of_keras_are_refused(tmp_path, images):
    np.savez(tmp_path / "mnist.npz", **KERAS | {"x_train": images})
    with pytest.raises(DataFileError, match="x_train"):
        load_mnist(tmp_path)


def test_a_damaged_archive_is_named_and_is_in_the_way_of_nothing(tmp_path):
    archive = tmp_path / "mnist.npz"
    np.savez(archive, **KERAS)
    whole = archive.read_bytes()
    archive.write_bytes(whole[:500] + bytes([whole[500] ^ 1]) + whole[501:])
    with pytest.raises(DataFileError, match="damaged"):
        load_mnist(archive)
    archive.write_bytes(whole[:500])
    with pytest.raises(DataFileError, match="not a whole"):
        load_mnist(archive)
    with pytest.raises(DataNotFoundError, match=r"mnist\.npz is not a whole"):
        load_mnist(tmp_path)
    write(tmp_path / "raw")
    assert_is_our_data(load_mnist(tmp_path))


@pytest.mark.parametrize(
    ("name", "words"),
    [("emnist-digits-train-images-idx3-ubyte.gz", "EMNIST"), ("gzip/emnist-letters-mapping.txt", "EMNIST"),
     ("archive/mnist_train.csv", "CSV")],
)  # fmt: skip
def test_a_lookalike_is_called_what_it_is(tmp_path, name, words):
    write(tmp_path / "data", files={name: b""})
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr(name, "")
    for place in "data", "data.zip":
        with pytest.raises(DataNotFoundError, match=words) as caught:
            load_mnist(tmp_path / place)
        assert "download=True" not in str(caught.value)


def test_default_folder_and_home_folder(tmp_path, monkeypatch):
    write(tmp_path / "mnist")
    monkeypatch.setattr(mnist, "cache_folder", lambda: tmp_path)
    assert_is_our_data(load_mnist())
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    assert_is_our_data(load_mnist("~/mnist"))


def test_missing_files_are_named(tmp_path):
    with pytest.raises(DataNotFoundError, match=r"does not exist.*download=True"):
        load_mnist(tmp_path / "typo")
    write(tmp_path)
    with pytest.raises(DataNotFoundError, match="is a file"):
        load_mnist(tmp_path / TEST_LABELS)
    (tmp_path / TEST_LABELS).unlink()
    with pytest.raises(FileNotFoundError, match=f"lacks {TEST_LABELS} "):
        load_mnist(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (TRAIN_IMAGES, b"", "cut short"),
        (TRAIN_IMAGES, FILES[TRAIN_IMAGES][:-1], "2,351 of its 2,352"),
        (TRAIN_IMAGES, gzip.compress(FILES[TRAIN_IMAGES])[:-3], "cut short"),
        (TRAIN_IMAGES, gzip.compress(FILES[TRAIN_IMAGES])[:-8] + bytes(8), "damaged"),
        (TRAIN_IMAGES, FILES[TRAIN_IMAGES] + b"\n", "goes on past"),
        (TRAIN_IMAGES, b"<html>403</html>", "not an IDX file of images"),
        (TRAIN_IMAGES, FILES[TRAIN_LABELS], "holds labels"),
        (TRAIN_IMAGES, b"\0\0\x08\x03" + b"\xff" * 12, "claims to hold"),
        (TRAIN_LABELS, FILES[TEST_LABELS], "3 images.*2 labels"),
        (TRAIN_LABELS, idx([1, 2, 26]), "label 26"),
        (TEST_IMAGES, idx(PIXELS[3:, :14]), "784 pixels.*392"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_files_are_named_and_left_alone(tmp_path, name, content, words):
    write(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataFileError, match=words) as caught:
        load_mnist(tmp_path, download=True)
    assert name in str(caught.value)
    assert (tmp_path / name).read_bytes() == content


def test_a_file_that_swells_is_not_unpacked(tmp_path):
    path = tmp_path / "labels.gz"
    path.write_bytes(gzip.compress(idx([1, 2]) + bytes(20_000_000), 1))
    tracemalloc.start()
    with pytest.raises(DataFileError, match="goes on past"):
        read_idx(path, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@settings(max_examples=300)
@given(packed=st.booleans(), at=st.integers(0, 45), dropped=st.integers(0, 45), added=st.binary(max_size=4))
def test_any_damage_is_refused_or_read_faithfully(tmp_path, packed, at, dropped, added):
    images = PIXELS[:2, :2, :3]
    content = gzip.compress(idx(images), mtime=0) if packed else idx(images)
    content = content[:at] + added + content[at + dropped :]
    (tmp_path / "images").write_bytes(content)
    with contextlib.suppress(DataFileError):
        read = read_idx(tmp_path / "images", 3)
        assert idx(read) == (idx(images) if packed else content)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Mirrors on loopback: good/, wrong/ (other bytes), cut/ (hangs up early) and anything else (404)."""
    root = tmp_path / "served"
    write(root / "good", "{}.gz".format, gzip.compress)
    write(root / "wrong", "{}.gz".format)
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if not self.path.startswith("/cut/"):
                return super().do_GET()
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 999\r\n\r\nabc")

    def offer(*mirrors):
        monkeypatch.setattr(mnist, "MIRRORS", [f"http://127.0.0.1:{http.server_port}/{m}/" for m in mirrors])
        return asked

    sums = {name: hashlib.md5((root / f"good/{name}.gz").read_bytes()).hexdigest() for name in FILES}
    monkeypatch.setattr(mnist, "CHECKSUMS", sums)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield offer
        http.shutdown()


def test_downloads_only_when_asked_and_only_what_is_missing(tmp_path, server):
    asked, folder = server("good"), tmp_path / "new" / "folder"
    with pytest.raises(DataNotFoundError):
        load_mnist(folder)
    assert not asked and not folder.exists()
    assert_is_our_data(load_mnist(folder, download=True))
    (folder / f"{TEST_LABELS}.gz").unlink()
    assert_is_our_data(load_mnist(folder, download=True))
    assert asked == [f"/good/{name}.gz" for name in [*FILES, TEST_LABELS]]


@pytest.mark.parametrize("missing", FILES)
@pytest.mark.parametrize("rename", ["{}.gz".format, "raw/{}".format])
def test_a_download_never_fills_a_gap_in_another_set(tmp_path, server, missing, rename):
    asked, folder = server("good"), tmp_path / "fashion"
    write(folder, rename, files=FASHION)
    (folder / rename(missing)).unlink()
    before = sorted(folder.rglob("*"))
    for download in True, False:
        with pytest.raises(DataNotFoundError, match=f"lacks {missing}.*another set"):
            load_mnist(folder, download=download)
    assert not asked and sorted(folder.rglob("*")) == before


def test_a_download_fills_a_gap_in_an_unpacked_copy(tmp_path, server, monkeypatch):
    asked, folder = server("good"), tmp_path / "data"
    write(folder)
    numbers = {name: read_idx(folder / name, 3 if "images" in name else 1) for name in FILES}
    monkeypatch.setattr(
        mnist, "_FINGERPRINTS", {name: hashlib.md5(numbers[name]).hexdigest() for name in FILES}
    )
    (folder / TRAIN_LABELS).unlink()
    assert_is_our_data(load_mnist(folder, download=True))
    assert asked == [f"/good/{TRAIN_LABELS}.gz"]


@pytest.mark.parametrize(("other", "real"), [("raw", "MNIST/raw"), ("mnist", "raw")])
def test_a_proved_copy_wins_unless_another_is_named(tmp_path, server, other, real):
    folder = tmp_path / "data"
    write(folder / other, files=FASHION)
    shutil.copytree(tmp_path / "served" / "good", folder / real)
    assert_is_our_data(load_mnist(folder))
    assert load_mnist(folder / other)[0][1].tolist() == [1, 1, 1]
    (folder / real / f"{TEST_LABELS}.gz").unlink()
    with pytest.raises(DataFileError, match="Name the one"):
        load_mnist(folder)


def test_sets_that_are_not_proved_are_neither_mixed_nor_chosen_between(tmp_path):
    write(tmp_path / "raw", files=FASHION)
    write(tmp_path / "mnist")
    with pytest.raises(DataFileError, match="Name the one"):
        load_mnist(tmp_path)
    (tmp_path / "raw" / TEST_LABELS).unlink()
    assert_is_our_data(load_mnist(tmp_path))
    (tmp_path / "mnist" / TRAIN_LABELS).unlink()
    with pytest.raises(DataNotFoundError, match="lacks"):
        load_mnist(tmp_path)


def test_a_certificate_error_is_named(tmp_path, server, monkeypatch):
    def refuse(*arguments, **options):
        raise ssl.SSLCertVerificationError(1, "certificate verify failed: self-signed certificate")

    server("good")
    monkeypatch.setattr(mnist, "MIRRORS", [mnist.MIRRORS[0].replace("http:", "https:")])
    monkeypatch.setattr(ssl.SSLContext, "wrap_socket", refuse)
    try:
        raise KeyError("an error that the program is already handling")
    except KeyError:
        with pytest.raises(DownloadError, match="self-signed certificate") as caught:
            load_mnist(tmp_path / "data", download=True)
    assert caught.value.__cause__ is not None


def test_falls_back_to_the_next_mirror(tmp_path, server):
    server("absent", "wrong", "cut", "good")
    assert_is_our_data(load_mnist(tmp_path / "data", download=True))


def test_a_failed_download_says_why_and_leaves_nothing(tmp_path, server):
    server("absent", "wrong", "cut")
    with pytest.raises(DownloadError, match=r"absent/ said 404.*wrong checksum.*broke off.*IncompleteRead"):
        load_mnist(tmp_path / "data", download=True)
    assert not list((tmp_path / "data").iterdir())


def test_progress_shows_on_a_terminal(tmp_path, server, monkeypatch, capsys):
    server("good")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    load_mnist(tmp_path / "data", download=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.skipif("MNIST_DIR" not in os.environ, reason="set MNIST_DIR to a folder with MNIST's files")
def test_real_digits():
    (X_train, y_train), (X_test, y_test) = load_mnist(os.environ["MNIST_DIR"])
    assert (X_train.shape, X_test.shape) == ((60_000, 784), (10_000, 784))
    assert (X_train.min(), X_train.max()) == (0, 1)
    assert X_train.mean() == pytest.approx(0.1307, abs=1e-4)
    assert (y_train[:5].tolist(), y_test[:5].tolist()) == ([5, 0, 4, 1, 9], [7, 2, 1, 0, 4])
