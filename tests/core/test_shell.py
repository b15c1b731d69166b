import pytest

from bandit_py.core.shell import MAX_SCRIPT_CHARACTERS, shell_commands


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('a \'b c\' "d\\" $X"e f\\ g', [("a", "b c", 'd" $Xe', "f g")]),
        ("a ';' '|' b #c", [("a", ";", "|", "b")]),
        ('sh -c "a\nb"', [("sh", "-c", "a\nb")]),
        ("a >out b 2>&1", [("a", "b")]),
        ("case $1 in x) a;; *) b;; esac", [("a",), ("b",)]),
        ("cat <<END\nnot a command\nEND\nb", [("cat",), ("b",)]),
        ('export X="b c"; a $X "$X" ${Y:-d}', [("a", "b", "c", "b c", "d")]),
        ("a $(b $(c))", [("c",), ("b", "${_}"), ("a", "${_}")]),
    ],
)
def test_the_words_of_each_command(script, words):
    assert [call.words for call in shell_commands(script)] == words


def test_a_subshell_keeps_its_folder_to_itself():
    assert [call.folder for call in shell_commands("(cd a && b); c; cd d; e")] == ["a", "", "d"]


def test_only_the_command_before_a_pipe_is_judged():
    assert [call.is_output_read for call in shell_commands("a && b 2>&1 | c")] == [
        False,
        True,
        False,
    ]


def test_long_scripts_lose_no_word():
    assert len(list(shell_commands(" && ".join(["a"] * 2000)))) == 2000
    (call,) = shell_commands("a\n" * MAX_SCRIPT_CHARACTERS + "sh last.sh")
    assert "last.sh" in call.words
