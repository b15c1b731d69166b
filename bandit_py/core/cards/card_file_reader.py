"""Sorts the blocks of one `card.md` into a card's fields. `card_file.py` parses them first."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from bandit_py.core.cards.card_file_sections import section_of, usual_section
from bandit_py.core.cards.card_file_writer import LIST_OPTIONS, OPTIONS
from bandit_py.core.cards.check_commands import (
    CheckItem,
    is_doubtful,
    read_check_block,
    unread_command,
)
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.markdown import (
    LISTS,
    about_line,
    from_code,
    is_unclosed,
    item_text,
    table_rows,
    text_of,
)

_NO_TITLES = ("acceptance", "acceptance criteria", "checks")
_PLACEHOLDER = re.compile(r"(?:_No response_|none|n/a)\.?", re.IGNORECASE)


@dataclass
class _Section:
    """The section being read: Acceptance, Checks or Options."""

    name: str  # Of its field.
    level: int
    line: int
    has_content: bool = False
    subheading: str | None = None


@dataclass
class CardReader:
    """Collects a card's fields, and notices for its author, from the blocks of one `card.md`."""

    source: str  # The file's name, for messages.
    typed: list[str]  # The lines as their author wrote them.
    lines: list[str]  # As they were parsed, with labels as headings.
    body_lines: Container[int]  # These start no section.
    known_checks: Container[str]  # The card has these already, so they are taken as they are.
    notices: list[str] = field(default_factory=list)
    _fields: dict[str, Any] = field(default_factory=lambda: {"accept": [], "checks": []})
    _taken: set[int] = field(default_factory=set)  # The lines that do not stay in the body.
    _section: _Section | None = None
    _front_title: str | None = None
    _repeat: int = 1

    def read_front_matter(self, end: int) -> None:
        """Take the title from the lines before `end`. They all stay in the body."""
        for index, line in enumerate(self.typed[:end]):
            key = line.partition(":")[0].lower()
            if key == "title":
                self._front_title = self._read_front_title(index, end)
            elif key[:1].isalpha() and (section_of(key) or key in OPTIONS):
                self._notice(index, "is front matter, and stays text. To use it, give its section.")

    def read(self, blocks: list[Any]) -> dict[str, Any]:
        """Return the card's fields, with every line that no field took as its body."""
        for node in blocks:
            self._refuse_hidden_sections(node)
            if node.type == "heading":
                self._refuse_underlined_check(node)
                self._read_heading(node)
            elif not (self._section and self._read_in_section(node, self._section)):
                self._notice_commands(node)
        fields = self._fields
        if self._front_title:
            fields.setdefault("title", self._front_title)
        if fields.get("title", "checks").lower().strip("*_: ") in _NO_TITLES:
            raise FactoryError(
                f"{self.source} has no heading. Start it with a line such as `# Fix login`."
            )
        if self._repeat > 1 and fields.get("repeat") in (None, "1"):
            fields["repeat"] = self._repeat
        body = "\n".join(line for n, line in enumerate(self.typed) if n not in self._taken)
        return {**fields, "body": body}

    def _read_front_title(self, index: int, end: int) -> str | None:
        """Return the value of the YAML `title:` entry that starts at line `index`."""
        import yaml

        entry = re.match(r".*(?:\n[ \t].*)*", "\n".join(self.typed[index:end]))
        assert entry
        try:
            [title] = yaml.load(entry[0], yaml.BaseLoader).values()
        except (yaml.YAMLError, AttributeError, RecursionError, ValueError):
            title = None
        # Tools that write `title: Fix: login` or `title: [Bug]` mean the rest of the line.
        return title if isinstance(title, str) else entry[0].partition(":")[2].strip()

    def _refuse_underlined_check(self, node: Any) -> None:
        """Raise if a `---` or `===` under a check has turned it into a heading."""
        is_in_checks = self._section and self._section.name == "checks"
        if is_in_checks and node.markup in "-=" and "`" in text_of(node):
            raise self._refusal(node.map[0], "is made a heading by the rule under it. Remove that.")

    def _read_heading(self, node: Any) -> None:
        """Take a heading as the title, a section's start, a subheading or a section's end."""
        heading = text_of(node)
        line = node.map[0]
        level = int(node.tag[1])
        if "title" not in self._fields:
            if level == 1 or not self._front_title:
                self._read_title(node)
                return
            self._fields["title"] = self._front_title
        name = section_of(heading)
        if line in self.body_lines or (name == "options" and not usual_section(heading)):
            name = None
        section = self._section
        if name:
            self._section = _Section(name, level, line)
            self._take(node)
        elif section and section.name != "options" and level > section.level:
            section.subheading = heading
            if is_doubtful(heading):
                self._notice(line, "stays text, with what is under it. If that counts, rename it.")
        else:
            if section and section.name != "options" and not section.has_content:
                cause = f"is empty, since line {line + 1} starts another section"
                self._notice(section.line, f"{cause}. Put its items right under it.")
            self._section = None

    def _read_title(self, node: Any) -> None:
        """Take a heading as the card's title, with a notice if it is level 3 or deeper."""
        self._fields["title"] = text_of(node)
        self._take(node)
        if node.tag not in ("h1", "h2") and not section_of(text_of(node)):
            self._notice(node.map[0], "is taken for the title. For another, start with `# Title`.")

    def _read_in_section(self, node: Any, section: _Section) -> bool:
        """Read one block of a section, and tell whether that has dealt with it.

        False leaves it to be treated as ordinary text of the body.
        """
        if node.type in ("hr", "html_block"):
            return False
        section.has_content = True
        if section.subheading and is_doubtful(section.subheading):
            return True  # Its heading has had the notice.
        text = "\n".join(self.lines[slice(*node.map)]).strip()
        if _PLACEHOLDER.fullmatch(text.removeprefix("- ") if section.name == "checks" else text):
            self._take(node)
        elif section.name == "checks":
            self._read_checks(node, section)
        elif section.name == "accept":
            return self._read_criteria(node)
        elif node.type in LISTS:
            self._read_options(node)
        elif node.type == "paragraph":
            advice = "Start it with `- `, or move it above the sections."
            raise self._refusal(node.map[0], f"under Options is not a list item. {advice}")
        else:
            self._notice(node.map[0], "under Options stays text. Write it like `- repeat: 3`.")
        return True

    def _read_checks(self, node: Any, section: _Section) -> None:
        """Add the commands in one block under Checks, or raise if one is not plainly a command."""
        items = [self._as_known(item) for item in read_check_block(node, self.lines)]
        if section.subheading and not any(item.command and not item.is_bare for item in items):
            self._notice(node.map[0], "stays text. To have it run, write it like - `make test`.")
            return
        self._take(node)
        for item in items:
            is_prose = item.is_bare or (item.problem and "`" not in item.text)
            if node.type == "paragraph" and is_prose:
                advice = "Write a command like - `make test`, or move the text above the sections."
                raise self._refusal(item.line, f"under Checks is not a list item. {advice}")
            if item.problem:
                raise self._refusal(item.line, item.problem)
            if item.command:
                self._fields["checks"].append(item.command)
                self._repeat = max(self._repeat, item.repeat)
            elif item.text:
                self._taken -= set(range(item.line, item.line + item.text.count("\n") + 1))
            if item.has_remark:
                self._fields["accept"].append(item.text)

    def _as_known(self, item: CheckItem) -> CheckItem:
        """Return the item as a valid command if the card has that check already, else as it is."""
        code = from_code(item.text)
        is_known = code is not None and code in self.known_checks
        return CheckItem(item.text, item.line, code) if is_known else item

    def _read_criteria(self, node: Any) -> bool:
        """Add the criteria in a list, table or paragraph. Return False for any other block."""
        found = self._fields["accept"]
        if node.type in LISTS:
            for position, item in enumerate(node.children, 1):
                text = item_text(item, self.lines)
                if f"] #{position} " in self.lines[item.map[0]]:  # Backlog.md numbers its criteria.
                    text = text.removeprefix(f"#{position} ")
                if text:
                    found.append(text)
        elif node.type == "paragraph" and (rows := table_rows(node)):
            first = node.map[0] + 2
            texts = (line.strip(" |") for line in self.lines[first : first + len(rows)])
            found += filter(None, texts)
            return True  # The table stays in the body too, since its header explains the rows.
        elif node.type == "paragraph" and not re.fullmatch(r"</?\w.*>", text_of(node)):
            found.append(text_of(node))
        else:
            return False
        self._take(node)
        return True

    def _read_options(self, node: Any) -> None:
        """Set a field for each `- name: value` item. Raise on an unknown or conflicting option."""
        self._take(node)
        for item in node.children:
            if not (text := item_text(item, self.lines)):
                continue
            typed_name, _, rest = text.partition(":")
            name = typed_name.strip("*` ").lower()
            if name not in OPTIONS:
                advice = suggest(name, OPTIONS)
                raise self._refusal(item.map[0], f"has an unknown option '{name[:80]}'. {advice}")
            if typed_name.startswith("**"):
                rest = rest.removeprefix("** ")
            value = _option_value(name, rest.strip())
            if self._fields.setdefault(name, value) != value:
                raise self._refusal(item.map[0], f"sets {name} a second time. Keep one line.")

    def _notice_commands(self, node: Any) -> None:
        """Add a notice if a block of the body holds a command that looks meant to be run."""
        line = unread_command(node)
        if line is not None and line not in self.body_lines:
            self._notice(line, "stays text. To have it run, put it under `## Checks`.")

    def _refuse_hidden_sections(self, node: Any) -> None:
        """Raise if a code fence that is never closed swallows a section's heading."""
        if node.type == "fence" and is_unclosed(node, self.lines):
            hidden = self.lines[slice(*node.map)]
            if any(line.startswith("##") and section_of(line) for line in hidden):
                raise self._refusal(node.map[0], "hides the sections below it. Close the fence.")

    def _take(self, node: Any) -> None:
        """Mark a block's lines as used by a field, so that they stay out of the body."""
        self._taken.update(range(*node.map))

    def _notice(self, index: int, message: str) -> None:
        """Add a notice for the author that quotes line `index` and goes on with `message`."""
        self.notices.append(about_line(self.source, self.typed, index, message))

    def _refusal(self, index: int, message: str) -> FactoryError:
        """Return an error that quotes line `index` and goes on with `message`."""
        return FactoryError(about_line(self.source, self.typed, index, message))


def _option_value(name: str, text: str) -> list[str] | str | None:
    """Return an option's value without Markdown: a list for a list option, else text or None."""
    if name in LIST_OPTIONS:
        words = re.split(r"(?m),|^ *[-*+] ", text)
        return [word.strip().strip("`#") for word in words if word.strip()]
    if not text:
        return None
    return from_code(text) or text
