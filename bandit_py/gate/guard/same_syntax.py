"""Tells whether two versions of a source file differ only in what a formatter changes.

Comments count, with their places, since any of them may be a directive to some tool.
"""

import ast
import inspect
import io
import tokenize
import warnings

from bandit_py.gate.guard.syntax_form import SyntaxForm
from bandit_py.gate.strength.source_text import MAX_PARSED_CHARACTERS, language_of, parse

_HAS_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def has_same_syntax(path: str, old: str, new: str) -> bool:
    """Tell whether both texts parse to the same tree. What cannot be parsed counts as changed."""
    language = language_of(path)
    if language is None or max(len(old), len(new)) > MAX_PARSED_CHARACTERS:
        return False
    if _shebang(old) != _shebang(new):
        return False
    try:
        return _form(old, language) == _form(new, language)
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return False


def _shebang(source: str) -> str:
    """Return the first line if it names the file's interpreter."""
    return source.partition("\n")[0].rstrip() if source.startswith("#!") else ""


def _form(source: str, language: str) -> object:
    """Return a value that is equal for all layouts of this source."""
    source = source.replace("\r\n", "\n")
    if language == "python":
        with warnings.catch_warnings(action="ignore"):  # Such as those for an invalid escape.
            return _python_tree(source), _python_comments(source)
    root = parse(source, language)
    if root.find(kind="ERROR"):
        raise SyntaxError
    form = SyntaxForm(root, language)
    return form.code, form.comments


def _python_tree(source: str) -> str:
    """Return the syntax tree as text, without what a formatter changes in strings."""
    tree = ast.parse(source.encode())  # Only as bytes does it obey a declared encoding.
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None  # The prefix of u"text".
        elif isinstance(node, _HAS_DOCSTRING):
            match node.body:
                case [ast.Expr(ast.Constant(str(text)) as docstring), *_]:
                    docstring.value = _docstring_form(text)
    return ast.dump(tree)


def _docstring_form(text: str) -> str:
    """Return a docstring without its indentation. In a doctest, all other white space counts."""
    if ">>>" in text:
        return inspect.cleandoc(text).strip()
    return " ".join(text.split())


def _python_comments(source: str) -> list[tuple[int, bool, str]]:
    """Return each comment with the number of names before it, and whether it starts its line."""
    comments = []
    names = 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type in (tokenize.NAME, tokenize.NUMBER):
            names += 1
        elif token.type == tokenize.COMMENT:
            starts_line = token.line.lstrip().startswith("#")
            comments.append((names, starts_line, token.string[1:].strip()))
    return comments
