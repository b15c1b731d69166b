"""Reads the refiner's proposal into new files. All that it may change is spelled out here."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pydantic import Field, StrictInt

from bandit_py.core.cards.spec import Filled
from bandit_py.core.config.serf import NAME, Serf, read_serf, render_serf
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import Form
from bandit_py.core.text import one_line, printable
from bandit_py.crew.prompts import MAX_MEMORY_CHARACTERS
from bandit_py.crew.structured_replies import read_form

MAX_EDITS = 3
MAX_EDIT_CHARACTERS = 800  # Added to a file, or removed from a prompt.
MAX_LINE_CHARACTERS = 300  # Of a reason or a mission.
MAX_LESSONS_CHARACTERS = MAX_MEMORY_CHARACTERS // 2  # A worker reads the actor's and its own.
MAX_PROMPT_CHARACTERS = 12_000
LESSONS = "memory/lessons.md"
VERDICT_GIVERS = ("examiner", "grader", "reviewer")
_PATH = re.compile(rf"serfs/({NAME.pattern})/(prompt\.md|serf\.md|{re.escape(LESSONS)})")
_MISSION = re.compile(r"(?im)^[ \t]*[-*+][ \t]+mission[ \t]*:.*")


class Suggestion(Form):
    path: str
    signature: str
    events: tuple[StrictInt, ...] = ()
    reason: Filled = Field(max_length=MAX_LINE_CHARACTERS)
    remove: tuple[Filled, ...] = ()
    add: str = Field("", max_length=MAX_EDIT_CHARACTERS)
    mission: str = Field("", max_length=MAX_LINE_CHARACTERS)


class _Proposal(Form):
    edits: tuple[Suggestion, ...] = Field(max_length=MAX_EDITS)


@dataclass(frozen=True)
class DraftEdit:
    suggestion: Suggestion
    files: dict[str, bytes]
    needs_person: str | None  # Why.


@dataclass(frozen=True)
class Ground:
    """What a proposal is held against."""

    signatures: Mapping[str, Collection[int]]
    files: Mapping[str, bytes]  # Of all serfs.
    barred: Mapping[str, str | None]  # Why a path cannot be edited just now.


def read_proposal(reply: str, ground: Ground) -> list[DraftEdit]:
    """One bad edit refuses them all."""
    drafts: list[DraftEdit] = []
    for suggestion in read_form(_Proposal, reply).edits:
        try:
            _require_evidence(suggestion, ground.signatures)
            draft = _draft(suggestion, ground.files)
            for path in draft.files:
                _require(not any(path in d.files for d in drafts), "is the file's second edit")
                _require(not (cause := ground.barred.get(path)), f"cannot be made, since {cause}")
        except _UnfitError as error:
            raise FactoryError(f"The edit to '{one_line(suggestion.path)}' {error}.") from None
        drafts.append(draft)
    return drafts


class _UnfitError(Exception):
    pass


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise _UnfitError(otherwise)


def _require_evidence(suggestion: Suggestion, signatures: Mapping[str, Collection[int]]) -> None:
    name = suggestion.signature
    _require(suggestion.events, "cites no event")
    if name not in signatures:
        raise _UnfitError(f"names an unknown signature. {suggest(name, signatures).rstrip('.')}")
    for seq in suggestion.events:
        _require(seq in signatures[name], f"cites event {seq}, which is no case of '{name}'")


def _draft(suggestion: Suggestion, files: Mapping[str, bytes]) -> DraftEdit:
    path = suggestion.path
    written = suggestion.add + suggestion.mission
    if not (match := _PATH.fullmatch(path)):
        raise _UnfitError(f"is not to serfs/NAME/prompt.md, serf.md or {LESSONS}")
    serf, name = match.groups()
    _require(serf != "refiner", "is to the refiner itself")
    _require(printable(written) == written, "holds control characters")
    if f"serfs/{serf}/prompt.md" not in files:
        return _hire(suggestion, serf, name)
    content = files.get(path, b"")
    old = _text(content)
    new = _with_mission(old, suggestion) if name == "serf.md" else _reworded(old, suggestion)
    _require(new.strip() != old.strip(), "changes nothing")
    if len(new) > len(old):
        _require_room(path, len(new), files)
    new = new.replace("\n", "\r\n") if b"\r\n" in content else new
    is_judge = serf in VERDICT_GIVERS
    return DraftEdit(
        suggestion,
        {path: BOM_UTF8 * content.startswith(BOM_UTF8) + new.encode()},
        f"it reaches the {serf}'s prompt" if is_judge else None,
    )


def _hire(suggestion: Suggestion, serf: str, name: str) -> DraftEdit:
    prompt = suggestion.add.strip()
    mission = " ".join(suggestion.mission.split())
    is_whole = name == "prompt.md" and prompt and mission
    _require(is_whole, "is to no serf; a new one takes its prompt.md, `add` and `mission`")
    card = render_serf(serf, Serf(mission=mission, parent="critic"))
    files = {suggestion.path: f"{prompt}\n".encode(), f"serfs/{serf}/serf.md": card.encode()}
    return DraftEdit(suggestion, files, "a new serf's turns cost money")


def _reworded(text: str, suggestion: Suggestion) -> str:
    _require(not suggestion.mission, "has a `mission`, which belongs to serf.md")
    is_prompt = suggestion.path.endswith("/prompt.md")
    added = suggestion.add.strip()
    for passage in suggestion.remove:
        found = text.count(passage)
        _require(found == 1, f"removes '{one_line(passage, 60)}', which is there {found} times")
        # A lesson goes with its whole line, evidence and all.
        pattern = re.escape(passage) if is_prompt else rf"(?m)^.*{re.escape(passage)}.*\n?"
        text = re.sub(pattern, "", text)
    if is_prompt:
        is_small = sum(map(len, suggestion.remove)) <= MAX_EDIT_CHARACTERS and text.strip()
        _require(is_small, f"removes all of it, or over {MAX_EDIT_CHARACTERS} characters")
        return f"{text.rstrip()}\n\n{added}\n" if added else text
    cited = ", ".join(map(str, sorted(set(suggestion.events))))
    lesson = f"- {' '.join(added.removeprefix('- ').split())} (events {cited})\n" if added else ""
    return (f"{text.rstrip()}\n" if text.strip() else "") + lesson


def _with_mission(text: str, suggestion: Suggestion) -> str:
    mission = " ".join(suggestion.mission.split())
    _require(mission and not (suggestion.add or suggestion.remove), "may only set `mission`")
    new, replaced = _MISSION.subn(lambda _: f"- mission: {mission}", text)
    new = new if replaced else f"{text.rstrip()}\n- mission: {mission}\n"
    meant = read_serf(text, suggestion.path).model_copy(update={"mission": mission})
    _require(dict(read_serf(new, suggestion.path)) == dict(meant), "changes more than the mission")
    return new


def _require_room(path: str, size: int, files: Mapping[str, bytes]) -> None:
    limit = MAX_PROMPT_CHARACTERS
    if path.endswith(LESSONS):
        folder = path.removesuffix("lessons.md")
        notes = (_text(c) for name, c in files.items() if name.startswith(folder) and name != path)
        room = MAX_MEMORY_CHARACTERS - sum(len(note) + 2 for note in notes)
        limit = max(min(MAX_LESSONS_CHARACTERS, room), 0)
    _require(
        size <= limit,
        f"makes it {size:,} characters, over its limit of {limit:,}. Merge or drop with `remove`",
    )


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
