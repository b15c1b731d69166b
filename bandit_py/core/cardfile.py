"""`card.md`: a card as Markdown, to read and to edit."""

import re
from collections.abc import Iterator
from typing import Any

from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.spec import Spec

MAX_LIST_DEPTH = 30
SECTIONS = {
    "acceptance": "accept",
    "acceptance criteria": "accept",
    "accept": "accept",
    "criteria": "accept",
    "check": "checks",
    "checks": "checks",
    "options": "options",
}
_LISTS = ("after", "allow", "reports", "outputs")
_OPTIONS = (
    "onto",
    "repeat",
    "priority",
    "review",
    "reviewers",
    "examine",
    "serf",
    "lever",
    *_LISTS,
)
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ \t].*\n|\n)++---\n")


def render_card(spec: Spec) -> str:
    parts = [f"# {spec.title}", spec.body]
    if spec.accept:
        parts += ["## Acceptance", "\n".join(map(_bullet, spec.accept))]
    if spec.checks:
        parts += ["## Checks", "\n".join(_bullet(_code(check)) for check in spec.checks)]
    options = [f"{name}: {_option(getattr(spec, name))}".strip() for name in _OPTIONS]
    parts += ["## Options", "\n".join(map(_bullet, options))]
    return "\n\n".join(filter(None, parts)) + "\n"


def read_card(text: str, source: str) -> dict[str, Any]:
    """The fields of a Spec. The first heading is the title, and unknown sections are the body."""
    text = re.sub(r"\A#(?=\w)", "# ", plain_markdown(text).lstrip("\n"))
    front = match[0] if (match := _FRONT_MATTER.match(text)) else ""
    lines = text.removeprefix(front).split("\n")
    fields: dict[str, Any] = {"accept": [], "checks": []}
    section, taken = "", set[int]()
    for node in read_blocks(lines, source, without="html_block"):
        if node.type == "heading":
            heading = node.children[0].content
            section = SECTIONS.get(heading.lower().strip("*: "), "") if "title" in fields else ""
            if not section and "title" in fields:
                continue
            fields.setdefault("title", heading)
        elif not (section and _read_block(node, lines, section, fields, source)):
            continue
        taken.update(range(*node.map or (0, 0)))
    if fields.get("title", "checks").lower() in ("acceptance", "acceptance criteria", "checks"):
        raise FactoryError(f"{source} has no heading. Start it with a line such as `# Fix login`.")
    body = "\n".join(line for number, line in enumerate(lines) if number not in taken)
    return {**fields, "body": front + body}


def read_blocks(lines: list[str], source: str, without: str) -> list[Any]:
    """At its own limit on nesting the parser passes over all the rest, so ours comes first."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    deepest = 2 * MAX_LIST_DEPTH + 1  # A list and its item are a level each, and so is their text.
    parser = MarkdownIt("commonmark", {"maxNesting": deepest + 2})
    tokens = parser.disable(["inline", "reference", without]).parse("\n".join(lines))
    if deep := next((token.map for token in tokens if token.level > deepest), None):
        raise FactoryError(
            f"{source}: '{lines[deep[0]].strip()[:60]}' is nested over {MAX_LIST_DEPTH} deep. "
            "Flatten the lists and quotes around it."
        )
    return SyntaxTreeNode(tokens).children


def plain_markdown(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    return re.sub("(?m)^(#+|[-*+])\xa0", r"\1 ", text)  # Some keyboards type this for a space.


def as_script(block: str) -> str:
    """Every line of a block must pass, where a shell would judge only the last."""
    code = block.strip()
    return f"set -e\n{code}" if "\n" in code else code


def _read_block(
    node: Any, lines: list[str], section: str, fields: dict[str, Any], source: str
) -> bool:
    """Take one block of a known section. False leaves it to the body."""
    if section == "checks" and node.type in ("fence", "code_block"):
        fields["checks"].append(as_script(node.content))
    elif node.type in ("bullet_list", "ordered_list"):
        for item in filter(None, list_items(node, lines)):
            if section == "options":
                fields.update(_read_option(item, source))
            else:
                fields[section].append(uncode(item) if section == "checks" else item)
    elif node.type == "paragraph":
        text = node.children[0].content
        if section == "options" or (section == "checks" and uncode(text) == text):
            raise FactoryError(
                f"{source}: '{text[:60]}' under {section.title()} is not a list item. "
                "Start it with `- `, or move it above the sections."
            )
        fields[section].append(uncode(text) if section == "checks" else text)
    else:
        return False
    return True


def list_items(node: Any, lines: list[str]) -> Iterator[str]:
    for item in node.children:
        first, *rest = lines[slice(*item.map)]
        text = re.sub(r"^\s*(?:[-+*]|\d+[.)])\s*(?:\[[ xX]\]\s+)?", "", first)
        yield "\n".join([text, *(line.removeprefix("  ") for line in rest)]).strip()


def _read_option(item: str, source: str) -> dict[str, Any]:
    name, _, value = (part.strip() for part in item.partition(":"))
    if name.lower() not in _OPTIONS:
        raise FactoryError(f"{source}: unknown option '{name}'. {suggest(name, _OPTIONS)}")
    if name.lower() in _LISTS:
        return {name.lower(): [word.strip(" `#") for word in value.split(",") if word.strip()]}
    return {name.lower(): value or None}


def _option(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        ", ".join(map(str, value))
        if isinstance(value, tuple)
        else str("" if value is None else value)
    )


def _bullet(text: str) -> str:
    return "- " + text.replace("\n", "\n  ")


def _code(command: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", command)), default=0) + 1)
    return f"{fence} {command} {fence}" if "`" in command else f"`{command}`"


def uncode(text: str) -> str:
    if not (opening := re.match(r"(`+)(?:(?<=```)\w*\n)?", text)):
        return text
    inside, closed, rest = text[opening.end() :].rpartition(opening[1])
    return inside.strip() if inside and not (rest or closed in inside) else text
