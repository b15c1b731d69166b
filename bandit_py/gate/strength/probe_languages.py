"""Says, for each language, which parts of its syntax a probe may break and how.

A rule is in the syntax of ast-grep. In a replacement, `{}` stands for the text that it replaces.
"""

from dataclasses import dataclass, replace
from typing import Any

from bandit_py.gate.strength.source_text import language_of

Rule = dict[str, Any]

_LOGGING = (
    r"(?i)^((self|this|\w)\.)?_*(log|logger|logging|slog|console|warnings|tracing|debug)(\.|::|\()"
    r"|^(trace|debug|info|warn|error|debug_assert\w*)!"
)
_SWAPS = {
    "<": ">=",
    "<=": "<",
    ">": "<=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "===": "!==",
    "!==": "===",
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "%": "*",
    "&&": "||",
    "||": "&&",
    "and": "or",
    "or": "and",
}
_OPPOSITES = (("true", "false"), ("True", "False"), ("min", "max"))
SWAPS = _SWAPS | dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}


def kinds(names: str) -> Rule:
    """Return a rule for a node of any of these kinds."""
    return {"any": [{"kind": name} for name in names.split()]}


def _field(parents: str, field: str) -> Rule:
    """Return a rule for the node that is this field of a parent of one of these kinds."""
    return {"regex": "", "inside": {**kinds(parents), "field": field}}


@dataclass(frozen=True)
class Language:
    """The syntax of one language, as far as probes need it."""

    grammar: str
    family: str  # Languages of one family share their test runners.
    function: Rule
    block: Rule  # Its children are statements.
    ignored: Rule  # Nothing in it is behaviour: types, imports, logging and inline tests.
    condition: Rule
    negated: str
    operation: Rule  # It has an operator among its children.
    droppable: Rule  # A statement that the rest builds without.
    dropped: str
    result: Rule  # A value that a function returns.
    emptied: str
    string: Rule
    number: Rule
    crash: str  # Put before a statement, it ends the process in a way that no test can catch.
    build_seconds: float = 0  # What a build of a probe may take beyond the unbroken run.


PYTHON = Language(
    grammar="python",
    family="python",
    function=kinds("function_definition"),
    block=kinds("block"),
    ignored={
        "any": [
            kinds("type import_statement import_from_statement assert_statement"),
            {"kind": "expression_statement", "regex": _LOGGING},
            {"kind": "expression_statement", "has": kinds("string ellipsis")},
            {"kind": "expression_statement", "regex": r"^__(all|version)__\b"},
            {"kind": "call", "regex": r"^(\w+\.)?(TypeVar|ParamSpec|NewType|getLogger)\("},
            {"kind": "if_statement", "regex": r"^if (\w+\.)?(TYPE_CHECKING|__name__)\b"},
        ]
    },
    condition=_field("if_statement elif_clause while_statement", "condition"),
    negated="(not ({}))",
    operation=kinds("comparison_operator binary_operator boolean_operator"),
    droppable={
        "any": [
            kinds("raise_statement delete_statement break_statement continue_statement"),
            {"kind": "expression_statement", "has": kinds("call await augmented_assignment")},
            {"kind": "expression_statement", "regex": r"^\w+[.\[]", "has": kinds("assignment")},
        ]
    },
    dropped="pass",
    result={"regex": "", "nthChild": 1, "inside": kinds("return_statement")},
    emptied="None",
    string=kinds("string_content"),
    number=kinds("integer"),
    crash='__import__("os")._exit(70); ',
)
JAVASCRIPT = Language(
    grammar="javascript",
    family="javascript",
    function=kinds(
        "function_declaration function_expression arrow_function method_definition "
        "generator_function generator_function_declaration"
    ),
    block=kinds("statement_block switch_case switch_default"),
    ignored={
        "any": [
            kinds("import_statement"),
            {"kind": "export_statement", "has": {"kind": "string", "field": "source"}},
            {"kind": "call_expression", "regex": r"^(require|import)\("},
            {"kind": "expression_statement", "regex": _LOGGING},
            {"kind": "expression_statement", "has": kinds("string")},
            {"kind": "if_statement", "regex": r"^if \(import\.meta\.vitest\)"},
        ]
    },
    condition=_field("if_statement while_statement ternary_expression", "condition"),
    negated="(!({}))",
    operation=kinds("binary_expression"),
    droppable=kinds("expression_statement throw_statement"),
    dropped=";",
    result={
        "any": [
            {"regex": "", "nthChild": 1, "inside": kinds("return_statement")},
            {**_field("arrow_function", "body"), "not": kinds("statement_block")},
        ]
    },
    emptied="(undefined)",
    string=kinds("string_fragment"),
    number=kinds("number"),
    crash=';process.kill(process.pid, "SIGKILL"); ',
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    grammar="typescript",
    ignored={
        "any": [
            JAVASCRIPT.ignored,
            kinds("type_annotation type_arguments type_parameters literal_type"),
            kinds("type_alias_declaration interface_declaration ambient_declaration"),
        ]
    },
    emptied="(undefined as never)",
    build_seconds=10,
)
GO = Language(
    grammar="go",
    family="go",
    function=kinds("function_declaration method_declaration func_literal"),
    block=kinds("statement_list"),
    ignored={
        "any": [
            kinds("import_declaration type_declaration"),
            {"kind": "expression_statement", "regex": _LOGGING},
        ]
    },
    condition=_field("if_statement", "condition"),
    negated="!({})",
    operation=kinds("binary_expression"),
    droppable={
        **kinds("expression_statement assignment_statement inc_statement dec_statement"),
        "inside": kinds("statement_list"),
        "not": {"regex": r"^panic\("},
    },
    dropped="if false { {} }",  # Go does not build with a variable that is never used.
    result={
        "regex": "",
        "nthChild": 1,
        "inside": {**kinds("expression_list"), "inside": kinds("return_statement")},
    },
    emptied="func() (zero {type}) { _ = {}; return }()",
    string=kinds("interpreted_string_literal_content raw_string_literal_content"),
    number=kinds("int_literal"),
    crash='func() { go panic("probe"); select {} }(); ',
    build_seconds=20,
)
_RUST_TEST_MARK = {"kind": "attribute_item", "regex": r"^#\[([\w:]*test\b|cfg\((all\()?test\b)"}
_RUST_FUNCTION_WITH_DEFAULT = {
    "kind": "function_item",
    "has": {
        "field": "return_type",
        "regex": r"^(bool|[iuf]\d+|[iu]size|String|&('\w+ )?str|(Option|Vec)<.*)$",
    },
}
RUST = Language(
    grammar="rust",
    family="rust",
    function=kinds("function_item"),
    block=kinds("block"),
    ignored={
        "any": [
            kinds("use_declaration attribute_item inner_attribute_item type_item array_type"),
            {"kind": "expression_statement", "regex": _LOGGING},
            {
                **kinds("mod_item function_item impl_item const_item static_item"),
                "follows": {
                    **_RUST_TEST_MARK,
                    "stopBy": {"not": kinds("attribute_item line_comment")},
                },
            },
        ]
    },
    condition={
        **_field("if_expression while_expression", "condition"),
        "not": kinds("let_condition let_chain"),
    },
    negated="!({})",
    operation=kinds("binary_expression"),
    droppable={
        "kind": "expression_statement",
        "has": kinds(
            "call_expression assignment_expression compound_assignment_expr try_expression"
        ),
    },
    dropped="if false { {} }",
    result={
        "regex": r"[^;]$",
        "nthChild": {"position": 1, "reverse": True},
        "inside": {"kind": "block", "inside": _RUST_FUNCTION_WITH_DEFAULT},
    },
    emptied="if true { Default::default() } else { {} }",
    string=kinds("string_content"),
    number=kinds("integer_literal"),
    crash="if true { std::process::abort(); } ",
    build_seconds=20,
)
_BY_GRAMMAR = {
    language.grammar: language
    for language in (PYTHON, JAVASCRIPT, TYPESCRIPT, replace(TYPESCRIPT, grammar="tsx"), GO, RUST)
}


def probe_language(path: str) -> Language | None:
    """Return the language of a file, or None if probes do not know it."""
    return _BY_GRAMMAR.get(language_of(path) or "")
