"""`factory context`: documents about the code, each stamped with the hashes of its sources."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.document_files import read_document_file, write_document_files
from bandit_py.actions.planning.interaction import PlanningOptions
from bandit_py.actions.planning.project_view import working_commit
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import list_some
from bandit_py.crew.pipelines.blocks import split_blocks
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.pipeline import PipelineDocument, load_pipeline
from bandit_py.crew.pipelines.reply_files import read_files
from bandit_py.crew.pipelines.source_hashes import HASH_CHARACTERS, Stamp, short_hash, with_stamp
from bandit_py.crew.pipelines.validators import validate
from bandit_py.daemon.errands import Errand, ask_until_valid
from bandit_py.system.git.repository import Git

MAX_SOURCES = 30
OWN_TEXT = "(this text)"  # In a stamp, so that a person's edit shows.
TOP_LEVEL = "(top level)"  # The names there, so that a new part of the project shows.
_SOURCES = re.compile(r"(?im)^[ *`]{0,9}SOURCES[*`]{0,2}:[*]{0,2}(.*(?:\s*\n *[-*] .*)*)")
_UNCHANGED = re.compile(r"(?m)^[ *`]{0,9}UNCHANGED[*`.]{0,3}\s*$")


@dataclass(frozen=True)
class ContextUpdate:
    """What `factory context` did with one file."""

    path: str
    outcome: Literal["written", "confirmed", "current", "hand-written", "link"]


@dataclass(frozen=True)
class _SavedDocument:
    """A context document as it is on disk, split into its parts."""

    text: str  # Without other tools' blocks.
    blocks: list[str]
    stamp: Stamp

    @property
    def is_hand_written(self) -> bool:
        """Tell whether a person wrote or edited the text, so that it does not match its stamp."""
        return bool(self.text) and self.stamp.get(OWN_TEXT) != _text_hash(self.text)


def update_context(
    factory: Factory, names: Sequence[str], adopt: bool, options: PlanningOptions
) -> Iterator[ContextUpdate]:
    """Write or refresh the named context documents, or all, and yield what became of each.

    Hand-written files are replaced only with `adopt`. Each document is saved as it is done, so a
    run that is cut off loses one turn at most.
    """
    with factory.session():  # This records edits to the config and the prompts.
        pipeline = load_pipeline("context")
    chosen = {pipeline.document(name).name for name in names}
    ours = [path for each in pipeline.documents for path in (each.path, each.pointer) if path]
    commit = working_commit(factory.git, [".spec", *ours])
    hashes = _source_hashes(factory.git, commit)
    if len(hashes) <= 2:  # "." and TOP_LEVEL are always there.
        raise FactoryError("There is no code to describe yet. For a new project: factory spec")
    for document in pipeline.documents:
        if chosen and document.name not in chosen:
            continue
        update = _update_document(factory, document, commit, hashes, adopt, options)
        yield update
        if document.pointer and update.outcome != "link":
            yield _write_pointer(factory, document.pointer, document.path, adopt)


def _update_document(
    factory: Factory,
    document: PipelineDocument,
    commit: str,
    hashes: Stamp,
    adopt: bool,
    options: PlanningOptions,
) -> ContextUpdate:
    """Have an agent rewrite the document if it is missing, adopted, or its sources changed."""
    path = document.path
    if _is_link(factory, path):
        return ContextUpdate(path, "link")
    saved = _read(factory, path)
    if saved.is_hand_written and not adopt:
        return ContextUpdate(path, "hand-written")
    before = {
        x: _read(factory, x) for x in (path, document.pointer) if x and not _is_link(factory, x)
    }
    adopted = {name: each.text for name, each in before.items() if adopt and each.is_hand_written}
    drifted = [
        name for name, was in saved.stamp.items() if name != OWN_TEXT and hashes.get(name) != was
    ]
    if saved.text and not drifted and not adopted:
        return ContextUpdate(path, "current")
    current = "" if saved.is_hand_written else saved.text

    def read(reply: str) -> tuple[str, Stamp]:
        """Return the reply's valid text for the document, and the hashes of its sources."""
        may_stay = current and not adopted and "FILE:" not in reply and _UNCHANGED.search(reply)
        text = current if may_stay else read_files(reply, [path])[path]
        validate(DraftDocument(document, {path: text}))
        return text, _stamp_of_sources(reply, hashes)

    options.person.show_progress(f"The {document.role} is reading the code for {path}")
    facts = {"document": document, "current": current, "drifted": drifted, "adopted": adopted}
    facts |= {"max_sources": MAX_SOURCES, "siblings": load_pipeline("context").documents}
    errand = Errand(document.template, document.role, facts, seat=options.seat, commit=commit)
    text, stamp = ask_until_valid(factory.store, factory.git, errand, read)
    if any(_read(factory, name).text != each.text for name, each in before.items()):
        raise FactoryError(f"{path} was edited meanwhile, and is left alone. Run this again.")
    _save(factory, path, text, stamp)
    return ContextUpdate(path, "confirmed" if text == current else "written")


def _write_pointer(factory: Factory, path: str, target: str, adopt: bool) -> ContextUpdate:
    """Write a short file at `path` that sends agents to `target`, unless one is there."""
    if _is_link(factory, path):
        return ContextUpdate(path, "link")
    saved = _read(factory, path)
    text = f"The notes for agents are in {target}.\n\n@{target}"
    if saved.is_hand_written and not adopt:
        return ContextUpdate(path, "hand-written")
    if saved.text and not saved.is_hand_written:
        return ContextUpdate(path, "current")
    _save(factory, path, text, {})
    return ContextUpdate(path, "written")


def _save(factory: Factory, path: str, text: str, stamp: Stamp) -> None:
    """Write the document with its stamp, and keep the blocks that other tools put in it."""
    whole = "\n\n".join([text, *_read(factory, path).blocks])
    write_document_files(
        factory, {path: with_stamp(whole, {**stamp, OWN_TEXT: _text_hash(text)}, path)}
    )


def _read(factory: Factory, path: str) -> _SavedDocument:
    """Read a context document from the checkout. A missing one reads as empty."""
    text, stamp = read_document_file(factory, path)
    return _SavedDocument(*split_blocks(text), stamp or {})


def _is_link(factory: Factory, path: str) -> bool:
    """Tell whether the project's file at `path` is a symbolic link."""
    return (factory.project.root / path).is_symlink()


def _text_hash(text: str) -> str:
    """Hash `text` without its white space, which a formatter may change."""
    return short_hash("".join(text.split()))


def _stamp_of_sources(reply: str, hashes: Stamp) -> Stamp:
    """Return the hash of each path on the reply's `SOURCES:` line. Raise if the line is bad."""
    listed = re.split(r",|\n *[-*] ", "".join(_SOURCES.findall(reply)[-1:]))
    names = [each.strip(" `\r\n") for each in listed]
    named = {_source_path(name, hashes) for name in names if name}
    if not 1 <= len(named) <= MAX_SOURCES:
        raise FactoryError(f"End with a line `SOURCES:` that has 1 to {MAX_SOURCES} paths.")
    if unknown := sorted(named - hashes.keys()):
        raise FactoryError(f"SOURCES: the checkout has no file or folder {list_some(unknown)}.")
    return {name: hashes[name] for name in (*named, TOP_LEVEL)}


def _source_path(name: str, hashes: Stamp) -> str:
    """Return the path that a listed source means: a glob's folder, or a name less a full stop."""
    plain = re.sub(r"[^/]*\*.*|(?<=[^.])`?\.$", "", name.rstrip("*") or name)
    return posixpath.normpath(name if name in hashes else plain)


def _source_hashes(git: Git, commit: str) -> dict[str, str]:
    """Return git's short hash of each file and folder in `commit`, and one of the top names."""
    entries = (entry.split("\t", 1) for entry in git.fields("ls-tree", "-rtz", commit))
    hashes = {path: summary.split()[2][:HASH_CHARACTERS] for summary, path in entries}
    top = short_hash("\0".join(path for path in hashes if "/" not in path))
    return hashes | {
        TOP_LEVEL: top,
        ".": git.run("rev-parse", f"{commit}^{{tree}}")[:HASH_CHARACTERS],
    }
