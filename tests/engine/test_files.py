import os
import stat
from pathlib import Path

import pytest

from llmlab.engine import LabError
from llmlab.engine.files import write_atomically


def existing(mode):
    path = Path("notes.txt")
    path.write_text("old")
    path.chmod(mode)
    return path


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_mode(mode):
    write_atomically(path := existing(mode), b"new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_a_read_only_file_is_refused():
    with pytest.raises(LabError, match="read-only"):
        write_atomically(path := existing(0o444), b"new")
    assert path.read_text() == "old"


def test_a_link_is_followed():
    Path("link.txt").symlink_to(path := existing(0o600))
    write_atomically(Path("link.txt"), b"new")
    assert Path("link.txt").is_symlink() and path.read_text() == "new"


def test_what_is_no_plain_file_is_not_replaced():
    os.mkfifo("pipe")
    with pytest.raises(LabError, match="not a plain file"):
        write_atomically(Path("pipe"), b"new")


def test_the_longest_name_can_be_written():
    write_atomically(Path("n" * 255), b"new")
    assert [path.read_text() for path in Path().iterdir()] == ["new"]
