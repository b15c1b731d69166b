"""Validates the documents that have a formal grammar, each with a parser for it."""

from collections.abc import Iterator
from typing import Any

from bandit_py.core.text import one_line
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.specs import stated_words


def contracts(draft: DraftDocument) -> Iterator[str]:
    """Yield the problems of a spec's `Surfaces:` line and of the contract files that it names."""
    known = draft.document.companions
    stated = stated_words(draft.text, "Surface") or []
    if stated[:1] == ["none"]:
        stated = ["none"]  # A reason may follow, and may name a surface.
    if not {*known, "none"}.intersection(stated):
        yield f"It needs a line `Surfaces: none`, or one that names any of: {', '.join(known)}."
    for surface, path in known.items():
        if (surface in stated) != (path in draft.files):
            yield f"{path} must come with it if, and only if, `Surfaces:` names {surface}."
        elif path in draft.files:
            check = _proto_problems if path.endswith(".proto") else _api_description_problems
            yield from check(path, draft.files[path])


def dbml(draft: DraftDocument) -> Iterator[str]:
    """Yield the problems of a DBML document: bad syntax, no tables, or a missing primary key."""
    from pydbml import PyDBML  # type: ignore[import-untyped]

    try:
        database = PyDBML(draft.text)
    except Exception as error:  # Its errors have no common base.
        yield f"It is not valid DBML: {one_line(str(error), 400)}"
        return
    if not database.tables and not database.project:
        yield "It has no table. If nothing is stored, say so in the note of a `Project` block."
    for table in database.tables:
        if not any(part.pk for part in (*table.columns, *table.indexes)):
            yield f"The table {table.name} has no primary key."


def _api_description_problems(path: str, text: str) -> Iterator[str]:
    """Yield the problems of an OpenAPI or AsyncAPI file: bad YAML, or missing keys."""
    import yaml

    kind = path.partition(".")[0]
    surface = {"openapi": "paths", "asyncapi": "channels"}[kind]
    try:
        data = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        yield f"{path} is not valid YAML: {one_line(str(error), 400)}"
        return
    for place in (kind, "info.title", "info.version", surface):
        value = data
        for key in place.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if not value:
            yield f"{path} lacks `{place}`."


def _proto_problems(path: str, text: str) -> Iterator[str]:
    """Yield the problems of a protobuf file: bad syntax, or no service."""
    from proto_schema_parser import ast
    from proto_schema_parser.parser import Parser

    try:
        parsed = Parser(
            setup_lexer=_raise_on_syntax_errors, setup_parser=_raise_on_syntax_errors
        ).parse(text)
    except (SyntaxError, RecursionError) as error:
        yield f"{path} is not valid protobuf: {one_line(str(error), 400)}"
        return
    if not any(isinstance(element, ast.Service) for element in parsed.file_elements):
        yield f"{path} defines no service."


def _raise_on_syntax_errors(recogniser: Any) -> None:
    """Make an ANTLR lexer or parser raise `SyntaxError`, where it would print and carry on."""
    from antlr4.error.ErrorListener import ErrorListener  # type: ignore[import-untyped]

    class Listener(ErrorListener):  # type: ignore[misc]
        """Turns the first syntax error into an exception."""

        def syntaxError(  # noqa: N802
            self, _: object, __: object, line: int, column: int, *details: object
        ) -> None:
            """Raise `SyntaxError` with the place and ANTLR's message."""
            raise SyntaxError(f"line {line}, column {column}: {details[0]}")

    recogniser.removeErrorListeners()
    recogniser.addErrorListener(Listener())
