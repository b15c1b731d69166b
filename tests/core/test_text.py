import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_py.core.text import MAX_SLUG_BYTES, clip, printable, slug


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ('Fix "login" in ../a/b', "fix-login-in-a-b"),
        ("Исправить вход", "исправить-вход"),
        ("लॉगिन ठीक करें", "लॉगिन-ठीक-करें"),
        ("語" * 100, "語" * 20),
        ("🎉 ../", "card"),
    ],
)
def test_slug(title, name):
    assert slug(title) == name


@given(st.lists(st.integers(0, 0x3100).map(chr)).map("".join))
def test_any_slug_is_one_short_file_name(title):
    name = slug(title)
    assert 0 < len(name.encode()) <= MAX_SLUG_BYTES
    assert not set(name) & set("/\\.\0 \n")


def test_what_would_steer_a_terminal_is_spelled_out():
    assert printable("\x1b]0;x\x07\r\x9b\u202eé\r\n") == "\\x1b]0;x\\x07\\r\\x9b\\u202eé\n"


def test_clip_keeps_both_ends():
    assert clip("ab" + "-" * 92 + "uvwxyz", 8) == "ab\n[... 92 characters left out ...]\nuvwxyz"
