"""Finds the commands in what people write under Checks, or give as a check.

A shell runs the output of whatever stands in backticks, so a sentence with a code span in it is
often green whatever the code does. Such text becomes its command or a problem, never a check.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from bandit_py.core.cards import checks_in_criteria
from bandit_py.core.errors import FactoryError
from bandit_py.core.markdown import (
    CHECKBOX,
    CODE,
    LISTS,
    from_code,
    item_text,
    paragraphs,
    table_rows,
    text_of,
)
from bandit_py.core.text import one_line

CHECK_LINE = r"(?i)[*_]{0,2}checks?[*_]{0,2}:[*_]{0,2}\s*(.*`.*)"
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "shell-session", "terminal", "text", "txt")
_SPAN = r"(?s)(?<!`)(`++)(.+?)(?<!`)\1(?!`)"
_EMPHASIS = '*_"“” '
_BEFORE = (
    r"(?i)(?:(?P<label>[^:]+):[*_]* ?)?(?:(?P<run>run|running|execute)|"
    r"(?:make sure|ensure|verify|check|confirm)(?: that)?)? ?(?:the command)?"
)
_AFTER = (
    rf"(?ai)(?:{checks_in_criteria.PASSES})? ?(?P<remark>(?:\(|[—–→]|(?:--?|[:#]|to) ).+?)?[.,;!]?"
)
# With one of these words, text may mean anything but "this must hold".
_DOUBT = (
    r"(?i)n['’]t\b|\b(?:not|non|never|nonzero|fail\w*|red|exits? [a-z ]{0,20}[1-9]\d*"
    r"|optional|skip\w*|manual\w*|unless|if|later|out of scope|notes?|risks?)\b"
)
_SENTENCE = r"[*_]{0,2}[A-Z][a-z'’]+:?[*_]{0,2}:? (?:[A-Za-z]+(?:\s|\.?$)|`)"
_SENTENCE_END = r"\w\.\Z| (?:must|should) \w+(?: \w+){0,9}\Z"
_SHELL_SYNTAX = r"\s--?\w|=|&&|[|$<>\[]|\"`"
_FINDS_PROGRAM = r"`(?:which|command -v) [^`]+`|`[^`]+`/"
_NOT_A_COMMAND = (
    "is not plainly one command that must pass. Write each command alone in backticks, as in "
    "- `make test` (in double backticks if it holds one), and the rest under Acceptance."
)


class CheckItem(NamedTuple):
    """One piece of a Checks section. With no command and no problem, it is a label or a comment."""

    text: str
    line: int = 0  # From 0.
    command: str | None = None
    repeat: int = 1
    has_remark: bool = False  # It says more than its command can test.
    is_bare: bool = False  # Nothing but its place says that it is a command.
    problem: str | None = None  # The cause and the fix, to follow the quoted text.


def is_doubtful(text: str) -> bool:
    """Tell whether a label or a remark has a word such as "not", "optional" or "fails".

    The command or criterion next to it then need not be something that must hold.
    """
    return bool(re.search(_DOUBT, text))


def read_check_block(node: Any, lines: list[str]) -> Iterator[CheckItem]:
    """Yield an item for every piece of one Markdown block under Checks.

    Pieces that are no commands are yielded too, so that the caller can account for them all.
    """
    line = node.map[0]
    if node.type in LISTS:
        for item in node.children:
            yield from _read_list_item(item, lines)
    elif node.type in CODE:
        yield _read_script(node.content, node.info)._replace(line=line)
    elif node.type == "paragraph" and (rows := table_rows(node)):
        yield CheckItem(lines[line], line)
        for index, cells in enumerate(rows, line + 2):
            yield _read_row(cells, lines[index])._replace(line=index)
    elif node.type == "paragraph":
        text = CHECKBOX.sub("", text_of(node))
        texts = text.split("\n")
        if not all(map(from_code, texts[1:])):
            texts = [text]
        for index, part in enumerate(texts, line):
            yield read_check_text(part)._replace(line=index)
    else:
        problem = None if node.type in ("hr", "html_block") else _NOT_A_COMMAND
        yield CheckItem("\n".join(lines[slice(*node.map)]), line, problem=problem)


def read_check_text(text: str) -> CheckItem:
    """Read one item's text: a command in backticks, a sentence about one, or a bare command."""
    if code := from_code(text):
        return _with_command(text, code.removeprefix("$ "))
    if item := _read_sentence(text):
        return item
    if "`" in text:
        is_shell = _is_shell_with_backticks(text)
    elif _is_label(text):
        return CheckItem(text, problem=_NOT_A_COMMAND if is_doubtful(text) else None)
    elif text.startswith("$ "):
        return _read_script(text, "")
    else:
        is_shell = not (re.match(_SENTENCE, text) or re.search(_SENTENCE_END, text))
    if not is_shell:
        return CheckItem(text, problem=_NOT_A_COMMAND)
    return _with_command(text, text)._replace(is_bare=True)


def unread_command(node: Any) -> int | None:
    """Return the index of a block's first line that looks like a check, or None.

    The block is ordinary text, so its author may wrongly expect that command to be run.
    """
    for paragraph in paragraphs(node):
        for index, line in enumerate(text_of(paragraph).split("\n"), paragraph.map[0]):
            item = _read_sentence(CHECKBOX.sub("", line)) if "`" in line else None
            is_listed = paragraph is not node and item and not item.has_remark
            is_command = item and checks_in_criteria.looks_like_command(item.command or "")
            if (is_listed and is_command) or re.match(CHECK_LINE, line):
                return index
    return None


def require_commands(commands: Iterable[str], kind: str = "check") -> None:
    """Raise if a text that was given as a shell command is Markdown or a sentence."""
    for text in commands:
        if problem := _problem_as_command(text):
            raise FactoryError(f"The {kind} '{one_line(text, 80)}' {problem}")


def _read_list_item(item: Any, lines: list[str]) -> Iterator[CheckItem]:
    """Yield the pieces of one list item under Checks."""
    text = item_text(item, lines)
    if from_code(text):  # As typed: Markdown could find blocks inside a long command.
        yield read_check_text(text)._replace(line=item.map[0])
    elif len(item.children) == 1 and _is_label(text) and not re.search("[`\n]", text):
        yield CheckItem(text, item.map[0], problem=_NOT_A_COMMAND)  # It labels nothing.
    elif text:
        for child in item.children:
            yield from read_check_block(child, lines)


def _problem_as_command(text: str) -> str | None:
    """Return why the text must not be given to a shell as it is, or None if it may."""
    is_markdown = "`" in text and (
        _read_sentence(text)
        or re.match(_SENTENCE, text)
        or (text.lstrip(_EMPHASIS + "-").startswith("`") and not _is_shell_with_backticks(text))
    )
    if is_markdown and not _is_shell_with_backticks(text):
        return (
            "is read by a shell, which would run the output of what is in backticks. "
            "Give the command alone, with no backticks or words around it. "
            "If you do mean its output, write $(…)."
        )
    if text.startswith("$ "):
        return "starts with a prompt. Give the command without the `$ `."
    return _with_command(text, text).problem


def _with_command(text: str, command: str) -> CheckItem:
    """Return an item for `command`, or one with a problem if it has a typographic character."""
    if character := checks_in_criteria.typeset_character(command):
        problem = (
            f"holds {character!r}, which a shell takes for a letter. Type a plain quote, hyphen "
            "or space in its place, or put it inside plain quotes if you mean it."
        )
        return CheckItem(text, problem=problem)
    return CheckItem(text, command=command)


def _read_sentence(text: str) -> CheckItem | None:
    """Return the item for a sentence that says to run one command or that it passes, or None."""
    if len(text) > checks_in_criteria.MAX_CRITERION_CHARACTERS:
        return None
    marked = text if "`" in text else re.sub(r"\A\{\{(.+)\}\}", r"`\1`", text)  # Jira's code span.
    if not (span := re.search(_SPAN, marked)):
        adopted = checks_in_criteria.adopt_check(text)
        if adopted and not adopted.command.split()[-1].startswith("-"):  # As in `pytest -k passes`.
            return CheckItem(text, command=adopted.command, repeat=adopted.repeat)
        return None
    start = " ".join(marked[: span.start()].split()).strip(_EMPHASIS)
    end = " ".join(marked[span.end() :].split()).lstrip(_EMPHASIS)
    before = re.fullmatch(_BEFORE, start)
    after = re.fullmatch(_AFTER, end)
    if not (before and after) or "`" in end:
        return None
    label = re.sub(r"(?i)\A(?:checks?|run|command)[*_]*\Z", "", before["label"] or "")
    remark = after["remark"] or ""
    command = span[2].strip().removeprefix("$ ")
    is_alone = not (label or remark) and (not start or before["label"])
    is_command = (
        is_alone or before["run"] or after["verb"] or checks_in_criteria.looks_like_command(command)
    )
    repeat = checks_in_criteria.repeat_count(after["count"])
    if is_doubtful(f"{label} {remark}") or not (is_command and command and repeat):
        return None
    return _with_command(text, command)._replace(repeat=repeat, has_remark=bool(label or remark))


def _is_shell_with_backticks(text: str) -> bool:
    """Tell whether backticks are plainly a substitution, as in test `cat a` = b."""
    if re.match(_FINDS_PROGRAM, text):
        return True
    start = text[: checks_in_criteria.MAX_CRITERION_CHARACTERS]
    starts_as_command = re.match(r"[a-z./(]|[\[!] |\[\[ |[A-Z_]+=", start)
    return bool(starts_as_command and re.search(_SHELL_SYNTAX, re.sub(_SPAN, "`", start)))


def _is_label(text: str) -> bool:
    """Tell whether the text ends in a colon, is all bold, or is an HTML tag."""
    return text.rstrip("*_").endswith(":") or bool(re.fullmatch(r"\*\*[^*]+\*\*|</?[a-z].*>", text))


def _read_row(cells: list[str], text: str) -> CheckItem:
    """Read a table's row, which has one command and may describe it in its other cells."""
    code = list(filter(from_code, cells))
    words = " ".join(cell for cell in cells if not from_code(cell))
    if len(code) != 1 or is_doubtful(words):
        return CheckItem(text, problem=_NOT_A_COMMAND)
    return read_check_text(code[0])._replace(text=text, has_remark=bool(words.strip()))


def _read_script(block: str, language: str) -> CheckItem:
    """Read a block of code as one command that stops at its first line that fails."""
    code = block.strip()
    if language.strip().lower().partition(" ")[0] not in _SHELLS:
        problem = f"is {language.strip()[:20]}, and a check is a shell command. Move it elsewhere."
        return CheckItem(code, problem=problem)
    if re.match(r"(?:#.*\n|\n)*+\$ ", code):
        typed = code.replace("\\\n", " ").split("\n")
        outputs = [line for line in typed if line.strip() and not line.startswith(("$ ", "#"))]
        if outputs:
            problem = (
                f"shows the output '{one_line(outputs[0], 40)}', but only the exit status counts. "
                "Remove the output, or test it with `| grep`."
            )
            return CheckItem(code, problem=problem)
        code = re.sub(r"(?m)^\$ ", "", code)
    if not code:
        return CheckItem(code)
    # A shell would judge only the last line.
    return _with_command(code, f"set -e\n{code}" if "\n" in code else code)
