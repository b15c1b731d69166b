"""Reads the earlier tools' cards and events."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from glob import escape
from pathlib import Path

from markdown_it import MarkdownIt

from bandit_py.actions.maintain.migrate.imported_data import ImportedData
from bandit_py.core.cards.card_file_sections import section_of
from bandit_py.core.cards.check_commands import require_commands
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import FactoryError
from bandit_py.core.events import BoardColumn
from bandit_py.core.markdown import from_code
from bandit_py.core.text import count, one_line

COLUMNS: tuple[BoardColumn, ...] = ("done", "review", "in-progress", "backlog")
SIDECARS = ("plan", "output", "verdict", "debug")
PROSE = ("task", "goal", "lever", "context", "decisions", "verification", "feedback")
BOOKKEEPING = ("status", "assigned", "quality", "budget", "meta", "blocked-by")
PLACEHOLDERS = (
    "",
    "none",
    "- none",
    "(none)",
    "unassigned",
    "not scored",
    # What the tools write where a person gave no lever or no criteria.
    "implement the changes and verify them with tests or observable output",
    "gan critic passes",
    "verification command passes",
    "source files were edited to implement the change",
    "tests pass or verification command succeeds",
)
# It is not YAML: a value is the rest of its line, colons and quotes included.
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)", re.DOTALL)


@dataclass
class OldCard:
    """A card of an earlier tool's, converted and ready to be imported."""

    origin: str  # Its id in the earlier tool.
    column: BoardColumn
    spec: Spec
    created: str
    blockers: list[str]
    files: dict[str, bytes]


def read_cards(source: Path, onto: str, found: ImportedData) -> Iterator[OldCard]:
    """Yield the cards on an earlier tool's board, each to land on the branch `onto`."""
    for column in COLUMNS:
        for path in sorted((source / "board" / column).glob("*")):
            is_claim = re.fullmatch(r"\.(.+)\.\d+", path.name)
            origin = is_claim[1] if is_claim else path.name.removesuffix(".md")
            if _is_sidecar(source, path) or origin.startswith("."):
                continue
            try:
                if path.is_symlink() or not (path.is_dir() or path.suffix.lower() == ".md"):
                    raise FactoryError("it is not a card")
                text = found.text(path / "card.md" if path.is_dir() else path)
                yield _convert_card(
                    origin, column, text, onto, _read_card_files(source, path, origin, found), found
                )
            except (FactoryError, ValueError) as error:
                found.leave(path, error)


def _convert_card(
    origin: str,
    column: BoardColumn,
    text: str,
    onto: str,
    files: dict[str, bytes],
    found: ImportedData,
) -> OldCard:
    """Convert the text of an old card, and report in `found` the parts that do not carry over."""
    if not text.strip():
        raise FactoryError("it has no text")
    keys, markdown = _split_front_matter(text)
    title, sections = read_sections(markdown)
    sections = {name: keys[name] for name in PROSE if name in keys} | sections
    names = [name for name in sections if section_of(name) == "accept"]
    accept = [criterion for name in names for criterion in _bullets(sections[name])]
    for name in sections:
        if section_of(name) == "checks" and sections[name] and column != "done":
            found.leave(f"{origin}: {name}", "they stay text; add them with `factory edit --check`")
    title = keys.get("title") or title or origin
    empty = (*PLACEHOLDERS, title.lower(), f"achieve: {title.lower()}")
    prose = (
        f"## {name.capitalize()}\n\n{words}" if name else words
        for name, words in sections.items()
        if name not in (*BOOKKEEPING, *names) and words.lower() not in empty
    )
    fields = {
        "title": one_line(title, 1000),
        "body": "\n\n".join(prose),
        "accept": accept,
        "onto": onto,
    }
    fields["checks"] = _checks(origin, keys.get("verify", ""), found)
    limit = re.search(
        r"limit: *([1-9]\d*)", f"limit: {keys.get('budgetlimit')} {sections.get('budget')}"
    )
    if limit and column != "done":
        found.leave(
            f"{origin}: a budget of {limit[1]} tokens", "set card_budget_tokens for all cards"
        )
    created = _creation_time(origin, sections.get("meta", ""), found)
    blockers = _bullets(sections.get("blocked-by", ""))
    return OldCard(origin, column, Spec.read(fields, "it"), created, blockers, files)


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return a card's front matter, by key in lower case, and the text after it."""
    front = _FRONT_MATTER.match(text)
    if not front:
        return {}, text
    pairs = re.findall(r"(?m)^(\w+):(.*)", front[1])
    return {key.lower(): value.strip() for key, value in pairs}, text[front.end() :]


def _checks(origin: str, verify: str, found: ImportedData) -> list[str]:
    """Return an old card's `verify` command as its checks, or report why it is left behind."""
    command = from_code(verify) or verify
    try:  # It ran with no shell, so `&&` and the like were plain words.
        require_commands([command])
        return [shlex.join(shlex.split(command))] if command else []
    except FactoryError as error:
        found.leave(f"{origin}: verify", f"{error} Add it with `factory edit --check`.")
    except ValueError:
        found.leave(f"{origin}: verify", "a quote is not closed; add the check with `factory edit`")
    return []


def _creation_time(origin: str, meta: str, found: ImportedData) -> str:
    """Return when a card was made, by its `meta` section or first event, as text to sort by."""
    if stated := re.search(r"created: *(\S+)", meta):
        return stated[1]
    if events := found.history.get(origin):
        return str(events[0]["ts"])
    return "~"  # It sorts after every date.


def read_sections(text: str) -> tuple[str, dict[str, str]]:
    """Return a Markdown text's title, and the text under each `##` heading by lower-case name."""
    lines = text.split("\n")
    tokens = MarkdownIt().disable("lheading").parse(text)
    title = ""
    sections: dict[str, str] = {}
    name = ""
    start = 0
    heads = [(t, tokens[i + 1].content) for i, t in enumerate(tokens) if t.type == "heading_open"]
    for head, words in heads:
        is_title = head.tag == "h1" and not title and not name
        if head.map and head.level == 0 and (is_title or head.tag == "h2"):
            sections[name] = "\n".join(
                [sections.get(name, ""), *lines[start : head.map[0]]]
            ).strip()
            if is_title:
                title = words
            else:
                name = words.lower().rstrip(":")
            start = head.map[1]
    sections[name] = "\n".join([sections.get(name, ""), *lines[start:]]).strip()
    return title, sections


def _bullets(text: str) -> list[str]:
    """Return the items of a Markdown list, less the earlier tools' placeholder texts."""
    items = (
        item.strip() for item in re.split(r"(?m)^(?:[-*+]|\d+[.)])[ \xa0]+(?:\[[ xX]\] +)?", text)
    )
    return [item for item in items if item.lower() not in PLACEHOLDERS]


def _is_sidecar(source: Path, path: Path) -> bool:
    """Tell whether a file on a .serf board is a card's plan, output, verdict or debug log.

    A card's own id ends in its time, never in one of these words.
    """
    return source.name == ".serf" and path.stem.rpartition("-")[2] in SIDECARS


def _read_card_files(
    source: Path, path: Path, origin: str, found: ImportedData
) -> dict[str, bytes]:
    """Return the content of every file that belongs to an old card, by its new name."""
    name = escape(origin)
    paths = {str(p.relative_to(path)): p for p in path.rglob("*")} or {"card.md": path}
    paths |= {
        f"{kind}.md": p for kind in SIDECARS for p in source.glob(f"board/*/{name}-{kind}.md")
    }
    paths |= {
        f"grading/{p.name.removeprefix(origin + '.')}": p for p in source.glob(f"grading/{name}.*")
    }
    paths = {("grading/verdict.md" if key == "grading/md" else key): p for key, p in paths.items()}
    visible = (key for key in sorted(paths) if not re.search(r"(^|/)\.", key) and key.isprintable())
    return {key: content for key in visible if (content := found.content(paths[key])) is not None}


def read_history(source: Path, found: ImportedData) -> None:
    """Add an earlier tool's events to `found.history`, by card and in order of time.

    The newer tool copied the older one's lines, so duplicates count once.
    """
    seen = {json.dumps(event) for events in found.history.values() for event in events}
    for path in sorted(source.glob("events/*.jsonl")):
        unread = 0
        for line in filter(str.strip, found.text(path).split("\n")):
            try:
                event = json.loads(line)
            except (ValueError, RecursionError):
                event = None
            match event:
                case {"type": str(), "ts": str()}:
                    if json.dumps(event) not in seen:
                        found.history.setdefault(_card_of(event), []).append(event)
                case _:
                    unread += 1
        if unread:
            found.leave(path, f"{count(unread, 'line')} could not be read")
    for events in found.history.values():
        events.sort(key=lambda event: str(event["ts"]))


def _card_of(event: dict[str, object]) -> str:
    """Return the id of the card that an old event is about, or "" if it names none."""
    payload = event.get("payload")
    if not isinstance(payload, dict):
        payload = {}
    names = [event.get("card"), *(payload.get(key) for key in ("card", "cardId", "taskId", "id"))]
    return next((name for name in names if isinstance(name, str)), "")
