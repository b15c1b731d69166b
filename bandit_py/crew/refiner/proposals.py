"""Turns the refiner's proposal into new file contents, and holds the limits on what it may do."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pydantic import Field, StrictInt

from bandit_py.core.cards.spec import NonEmptyText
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
    """One edit as the refiner proposes it, with the failures that it cites as evidence."""

    path: str
    signature: str
    events: tuple[StrictInt, ...] = ()
    reason: NonEmptyText = Field(max_length=MAX_LINE_CHARACTERS)
    remove: tuple[NonEmptyText, ...] = ()
    add: str = Field("", max_length=MAX_EDIT_CHARACTERS)
    mission: str = Field("", max_length=MAX_LINE_CHARACTERS)


class _Proposal(Form):
    """The refiner's whole reply."""

    edits: tuple[Suggestion, ...] = Field(max_length=MAX_EDITS)


@dataclass(frozen=True)
class DraftEdit:
    """A suggestion that passed validation, with the new content of each file that it changes."""

    suggestion: Suggestion
    files: dict[str, bytes]
    needs_person: str | None  # Why a person must approve it, if one must.


@dataclass(frozen=True)
class ProposalContext:
    """The failures, files and restrictions against which a proposal is validated."""

    signatures: Mapping[str, Collection[int]]  # The numbers of each failure signature's events.
    files: Mapping[str, bytes]  # Of all serfs.
    barred: Mapping[str, str | None]  # Why a path cannot be edited just now.


def read_proposal(reply: str, context: ProposalContext) -> list[DraftEdit]:
    """Return the edits in the refiner's reply. Raise `FactoryError` if any one is not allowed."""
    drafts: list[DraftEdit] = []
    for suggestion in read_form(_Proposal, reply).edits:
        try:
            _require_evidence(suggestion, context.signatures)
            draft = _draft(suggestion, context.files)
            for path in draft.files:
                _require(not any(path in d.files for d in drafts), "is the file's second edit")
                cause = context.barred.get(path)
                _require(not cause, f"cannot be made, since {cause}")
        except _UnfitError as error:
            raise FactoryError(f"The edit to '{one_line(suggestion.path)}' {error}.") from None
        drafts.append(draft)
    return drafts


class _UnfitError(Exception):
    """An edit is not allowed. The message completes "The edit to PATH …"."""


def _require(condition: object, otherwise: str) -> None:
    """Raise `_UnfitError` with the message `otherwise`, unless the condition holds."""
    if not condition:
        raise _UnfitError(otherwise)


def _require_evidence(suggestion: Suggestion, signatures: Mapping[str, Collection[int]]) -> None:
    """Raise `_UnfitError` unless the suggestion cites events, all of a known failure signature."""
    name = suggestion.signature
    _require(suggestion.events, "cites no event")
    if name not in signatures:
        raise _UnfitError(f"names an unknown signature. {suggest(name, signatures).rstrip('.')}")
    for seq in suggestion.events:
        _require(seq in signatures[name], f"cites event {seq}, which is no case of '{name}'")


def _draft(suggestion: Suggestion, files: Mapping[str, bytes]) -> DraftEdit:
    """Apply a suggestion to the serfs' files and return the result, or raise `_UnfitError`."""
    path = suggestion.path
    written = suggestion.add + suggestion.mission
    match = _PATH.fullmatch(path)
    if not match:
        raise _UnfitError(f"is not to serfs/NAME/prompt.md, serf.md or {LESSONS}")
    serf, name = match.groups()
    _require(serf != "refiner", "is to the refiner itself")
    _require(printable(written) == written, "holds control characters")
    if f"serfs/{serf}/prompt.md" not in files:
        return _draft_new_serf(suggestion, serf, name)
    content = files.get(path, b"")
    old = _decode(content)
    new = _with_mission(old, suggestion) if name == "serf.md" else _edited_text(old, suggestion)
    _require(new.strip() != old.strip(), "changes nothing")
    if len(new) > len(old):
        _require_room(path, len(new), files)
    needs_person = f"it reaches the {serf}'s prompt" if serf in VERDICT_GIVERS else None
    return DraftEdit(suggestion, {path: _encode_like(content, new)}, needs_person)


def _draft_new_serf(suggestion: Suggestion, serf: str, name: str) -> DraftEdit:
    """Return the edit that creates a serf, with its prompt.md and its serf.md."""
    prompt = suggestion.add.strip()
    mission = " ".join(suggestion.mission.split())
    is_whole = name == "prompt.md" and prompt and mission
    _require(is_whole, "is to no serf; a new one takes its prompt.md, `add` and `mission`")
    card = render_serf(serf, Serf(mission=mission, parent="critic"))
    files = {suggestion.path: f"{prompt}\n".encode(), f"serfs/{serf}/serf.md": card.encode()}
    return DraftEdit(suggestion, files, "a new serf's turns cost money")


def _edited_text(text: str, suggestion: Suggestion) -> str:
    """Return a prompt or a file of lessons with the suggestion's passages removed and added."""
    _require(not suggestion.mission, "has a `mission`, which belongs to serf.md")
    is_prompt = suggestion.path.endswith("/prompt.md")
    for passage in suggestion.remove:
        found = text.count(passage)
        _require(found == 1, f"removes '{one_line(passage, 60)}', which is there {found} times")
        # A lesson is removed with its whole line, which also cites its events.
        pattern = re.escape(passage) if is_prompt else rf"(?m)^.*{re.escape(passage)}.*\n?"
        text = re.sub(pattern, "", text)
    if not is_prompt:
        return _with_lesson(text, suggestion)
    is_small = sum(map(len, suggestion.remove)) <= MAX_EDIT_CHARACTERS and text.strip()
    _require(is_small, f"removes all of it, or over {MAX_EDIT_CHARACTERS} characters")
    added = suggestion.add.strip()
    return f"{text.rstrip()}\n\n{added}\n" if added else text


def _with_lesson(lessons: str, suggestion: Suggestion) -> str:
    """Return the lessons with the suggested one, if any, as a last item that cites its events."""
    text = f"{lessons.rstrip()}\n" if lessons.strip() else ""
    if added := suggestion.add.strip():
        cited = ", ".join(map(str, sorted(set(suggestion.events))))
        text += f"- {' '.join(added.removeprefix('- ').split())} (events {cited})\n"
    return text


def _with_mission(text: str, suggestion: Suggestion) -> str:
    """Return a serf.md with the suggested mission. Raise `_UnfitError` if more would change."""
    mission = " ".join(suggestion.mission.split())
    _require(mission and not (suggestion.add or suggestion.remove), "may only set `mission`")
    new, replaced = _MISSION.subn(lambda _: f"- mission: {mission}", text)
    if not replaced:
        new = f"{text.rstrip()}\n- mission: {mission}\n"
    before = read_serf(text, suggestion.path)
    after = read_serf(new, suggestion.path)
    changed = {name for name, value in after if value != getattr(before, name)}
    _require(after.mission == mission and changed <= {"mission"}, "changes more than the mission")
    return new


def _require_room(path: str, size: int, files: Mapping[str, bytes]) -> None:
    """Raise `_UnfitError` if a file of `size` characters would be over the limit for its path.

    Lessons share their limit with the serf's other memory files.
    """
    limit = MAX_PROMPT_CHARACTERS
    if path.endswith(LESSONS):
        folder = path.removesuffix("lessons.md")
        notes = (
            _decode(c) for name, c in files.items() if name.startswith(folder) and name != path
        )
        room = MAX_MEMORY_CHARACTERS - sum(len(note) + 2 for note in notes)
        limit = max(min(MAX_LESSONS_CHARACTERS, room), 0)
    _require(
        size <= limit,
        f"makes it {size:,} characters, over its limit of {limit:,}. Merge or drop with `remove`",
    )


def _decode(content: bytes) -> str:
    """Return a file's text with no byte order mark, and with plain line ends."""
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _encode_like(original: bytes, text: str) -> bytes:
    """Encode the text with the line ends and the byte order mark that `original` has."""
    if b"\r\n" in original:
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if original.startswith(BOM_UTF8) else "utf-8")
