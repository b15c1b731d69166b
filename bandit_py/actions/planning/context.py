"""`factory context`: documents about the code, each stamped with the hashes of its sources."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.document_files import read_document_file, write_document_files
from bandit_py.actions.planning.interaction import Options
from bandit_py.actions.planning.project_view import working_commit
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import list_some
from bandit_py.crew.pipelines.blocks import split_blocks
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.pipeline import Document, load_pipeline
from bandit_py.crew.pipelines.reply_files import read_files
from bandit_py.crew.pipelines.source_hashes import HASH_CHARACTERS, Stamp, short_hash, stamped
from bandit_py.crew.pipelines.validators import validate
from bandit_py.daemon.errands import Errand, ask_for
from bandit_py.system.git.repository import Git

MAX_SOURCES = 30
OWN_TEXT = "(this text)"  # In a stamp, so that a person's edit shows.
TOP_LEVEL = "(top level)"  # The names there, so that a new part of the project shows.
_SOURCES = re.compile(r"(?im)^[ *`]{0,9}SOURCES[*`]{0,2}:[*]{0,2}(.*(?:\s*\n *[-*] .*)*)")
_UNCHANGED = re.compile(r"(?m)^[ *`]{0,9}UNCHANGED[*`.]{0,3}\s*$")


@dataclass(frozen=True)
class Kept:
    path: str
    outcome: Literal["written", "confirmed", "current", "hand-written", "link"]


@dataclass(frozen=True)
class _Paper:
    text: str  # Without other tools' blocks.
    blocks: list[str]
    stamp: Stamp

    @property
    def is_hand_written(self) -> bool:
        return bool(self.text) and self.stamp.get(OWN_TEXT) != _text_hash(self.text)


def update_context(
    factory: Factory, names: Sequence[str], adopt: bool, options: Options
) -> Iterator[Kept]:
    """Each document is saved as it is done, so a run that is cut off loses one turn at most."""
    with factory.session():  # Takes in edits to the config and the prompts.
        pipeline = load_pipeline("context")
    chosen = {pipeline.document(name).name for name in names}
    ours = [path for each in pipeline.documents for path in (each.path, each.pointer) if path]
    commit = working_commit(factory.git, [".spec", *ours])
    if len(code := _hashes(factory.git, commit)) <= 2:
        raise FactoryError("There is no code to describe yet. For a new project: factory spec")
    for document in (each for each in pipeline.documents if each.name in chosen or not chosen):
        kept = _update(factory, document, commit, code, adopt, options)
        yield kept
        if document.pointer and kept.outcome != "link":
            yield _point(factory, document.pointer, document.path, adopt)


def _update(
    factory: Factory, document: Document, commit: str, code: Stamp, adopt: bool, options: Options
) -> Kept:
    if _is_link(factory, path := document.path):
        return Kept(path, "link")
    paper = _read(factory, path)
    if paper.is_hand_written and not adopt:
        return Kept(path, "hand-written")
    papers = {
        x: _read(factory, x) for x in (path, document.pointer) if x and not _is_link(factory, x)
    }
    adopted = {name: each.text for name, each in papers.items() if adopt and each.is_hand_written}
    drifted = [
        name for name, was in paper.stamp.items() if name != OWN_TEXT and code.get(name) != was
    ]
    if paper.text and not drifted and not adopted:
        return Kept(path, "current")
    current = "" if paper.is_hand_written else paper.text

    def read(reply: str) -> tuple[str, Stamp]:
        may_stay = current and not adopted and "FILE:" not in reply and _UNCHANGED.search(reply)
        text = current if may_stay else read_files(reply, [path])[path]
        validate(DraftDocument(document, {path: text}))
        return text, _sources(reply, code)

    options.person.hear(f"The {document.role} is reading the code for {path}")
    facts = {"document": document, "current": current, "drifted": drifted, "adopted": adopted}
    facts |= {"max_sources": MAX_SOURCES, "siblings": load_pipeline("context").documents}
    errand = Errand(document.template, document.role, facts, seat=options.seat, commit=commit)
    text, stamp = ask_for(factory.store, factory.git, errand, read)
    if any(_read(factory, name).text != each.text for name, each in papers.items()):
        raise FactoryError(f"{path} was edited meanwhile, and is left alone. Run this again.")
    _save(factory, path, text, stamp)
    return Kept(path, "confirmed" if text == current else "written")


def _point(factory: Factory, path: str, target: str, adopt: bool) -> Kept:
    if _is_link(factory, path):
        return Kept(path, "link")
    paper, text = _read(factory, path), f"The notes for agents are in {target}.\n\n@{target}"
    if paper.is_hand_written and not adopt:
        return Kept(path, "hand-written")
    if paper.text and not paper.is_hand_written:
        return Kept(path, "current")
    _save(factory, path, text, {})
    return Kept(path, "written")


def _save(factory: Factory, path: str, text: str, stamp: Stamp) -> None:
    whole = "\n\n".join([text, *_read(factory, path).blocks])
    write_document_files(
        factory, {path: stamped(whole, {**stamp, OWN_TEXT: _text_hash(text)}, path)}
    )


def _read(factory: Factory, path: str) -> _Paper:
    text, stamp = read_document_file(factory, path)
    return _Paper(*split_blocks(text), stamp or {})


def _is_link(factory: Factory, path: str) -> bool:
    return (factory.project.root / path).is_symlink()


def _text_hash(text: str) -> str:
    """Blind to what a formatter does to spacing."""
    return short_hash("".join(text.split()))


def _sources(reply: str, code: Stamp) -> Stamp:
    listed = re.split(r",|\n *[-*] ", "".join(_SOURCES.findall(reply)[-1:]))
    named = {_source(name, code) for each in listed if (name := each.strip(" `\r\n"))}
    if not 1 <= len(named) <= MAX_SOURCES:
        raise FactoryError(f"End with a line `SOURCES:` that has 1 to {MAX_SOURCES} paths.")
    if unknown := sorted(named - code.keys()):
        raise FactoryError(f"SOURCES: the checkout has no file or folder {list_some(unknown)}.")
    return {name: code[name] for name in (*named, TOP_LEVEL)}


def _source(name: str, code: Stamp) -> str:
    """A glob stands for its folder, and a full stop may end the line."""
    plain = re.sub(r"[^/]*\*.*|(?<=[^.])`?\.$", "", name.rstrip("*") or name)
    return posixpath.normpath(name if name in code else plain)


def _hashes(git: Git, commit: str) -> dict[str, str]:
    """Git's own, for every file and folder."""
    entries = (entry.split("\t", 1) for entry in git.fields("ls-tree", "-rtz", commit))
    hashes = {path: summary.split()[2][:HASH_CHARACTERS] for summary, path in entries}
    top = short_hash("\0".join(path for path in hashes if "/" not in path))
    return hashes | {
        TOP_LEVEL: top,
        ".": git.run("rev-parse", f"{commit}^{{tree}}")[:HASH_CHARACTERS],
    }
