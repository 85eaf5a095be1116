import errno

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachemeter import InputError
from cachemeter.common.files import decode_text, read_text, replacing


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_however_it_was_saved(encoding):
    assert decode_text("Größe: 5 €\r\n".encode(encoding), "It") == "Größe: 5 €\r\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_never_read_as_something_else(text):
    assert decode_text(text.encode(), "It") == text


def test_a_binary_file_is_refused():
    with pytest.raises(InputError, match="not a text file"):
        decode_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "It")


def test_the_size_limit_is_exact(tmp_path):
    path = tmp_path / "prompt.txt"
    path.write_text("a" * 2048)
    assert len(read_text(path, 2048)) == 2048
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(path, 2047)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, fault, raised):
    target = tmp_path / "report.html"
    target.write_text("good")
    with pytest.raises(raised), replacing(target) as draft:
        draft.write_text("half")
        raise fault
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report.html": "good"}
