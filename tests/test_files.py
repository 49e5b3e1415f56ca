import errno
import os
import stat
import sys

import pytest

import micrograd_plus as mp
from micrograd_plus.files import write_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX limits, modes and pipes")


def test_a_write_that_the_system_cuts_short_leaves_the_old_file_whole(tmp_path):
    import resource

    file, limits = write_file(tmp_path / "a", b"old"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, limits[1]))
    try:
        with pytest.raises(OSError):
            write_file(file, bytes(100))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert file.read_bytes() == b"old" and os.listdir(tmp_path) == ["a"]


def full_disk(descriptor):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("save", "kind"),
    [(lambda root, file: mp.explain(root).save(file), kind) for kind in ("html", "md", "gif", "pdf")]
    + [(mp.draw, kind) for kind in ("svg", "png", "pdf", "dot")],
)
def test_a_failed_save_leaves_the_old_file_whole_and_names_it(save, kind, tmp_path, monkeypatch):
    file = tmp_path / f"pass.{kind}"
    file.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError) as caught:
        save(mp.Value(2.0) * 3, file)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(file))
    assert file.read_bytes() == b"old" and os.listdir(tmp_path) == [file.name]


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    file = write_file(tmp_path / "a", b"old")

    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file(file, b"new")
    assert file.read_bytes() == b"old" and os.listdir(tmp_path) == ["a"]


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    file, link = write_file(tmp_path / "a", b"old"), tmp_path / "link"
    file.chmod(0o600)
    link.symlink_to(file)
    assert write_file(link, b"new") == link
    assert link.is_symlink() and file.read_bytes() == b"new" and stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    file = write_file(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # a mode would not stop root
    with pytest.raises(PermissionError):
        write_file(file, b"new")
    assert file.read_bytes() == b"old"


def test_a_pipe_and_a_folder_are_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in tmp_path / "pipe", tmp_path:
        with pytest.raises(PermissionError):
            write_file(path, b"")
    assert (tmp_path / "pipe").is_fifo()


def test_folders_are_made_unless_that_is_declined(tmp_path):
    file = tmp_path / "a" / "b" / ("c" * 255)
    with pytest.raises(FileNotFoundError) as caught:
        write_file(file, b"x", make_folders=False)
    assert caught.value.filename == str(file)
    assert write_file(file, b"x").read_bytes() == b"x"
