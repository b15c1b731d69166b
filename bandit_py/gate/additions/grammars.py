"""Lists, for each language, what added tests may use. Whatever is not listed may sway old tests."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Grammar:
    """A language's safe names as regular expressions, and its kinds of syntax node."""

    file_name: str  # What a new test file is called, so that it cannot hide another module.
    libraries: str  # What a test may newly import, besides the project's code.
    safe: str  # The dotted names from outside the project that leave nothing changed.
    asserts: str  # The calls whose result may be dropped: assertions, and declarations of tests.
    reserved: str  # The new top-level names that the runner or the compiler would act on.
    scopes: tuple[str, ...]  # The nodes to which a declared name is local.
    # The nodes that declare names, each with the field that holds them.
    declarations: tuple[tuple[str, str], ...]


PYTHON = Grammar(
    file_name=r"test_\w+\.py|\w+_test\.py",
    libraries=rf"({'|'.join(sorted(sys.stdlib_module_names))}|pytest)(\.\w+)*",
    safe=r"pytest\.(raises|warns|approx|param|fail|mark\.(parametrize|skipif|filterwarnings))"
    r"|unittest\.TestCase|textwrap\.dedent"
    r"|warnings\.catch_warnings|copy\.(deep)?copy|json\.(loads|dumps)|io\.(String|Bytes)IO"
    r"|(math|itertools)(\.\w+)+|datetime\.(date|time|datetime|timedelta|timezone|UTC)(\.\w+)?"
    r"|collections\.(Counter|OrderedDict|defaultdict|deque|namedtuple)|string\.[a-z_]+"
    r"|fractions\.Fraction|decimal\.Decimal"
    r"|re\.(compile|escape|search|match|fullmatch|findall)|__future__\.annotations"
    r"|abs|all|any|bool|bytes|callable|chr|dict|divmod|enumerate|float|frozenset|hasattr|hash|int"
    r"|isinstance|issubclass|iter|len|list|max|min|next|object|ord|print|range|repr|reversed|round"
    r"|set|sorted|str|sum|tuple|zip|\w*(Error|Exception|Warning)|StopIteration",
    asserts=r"self\.(assert\w+|fail)|pytest\.(raises|fail)|print",
    reserved=r"(?i)(setup|teardown|pytest|load_tests|collect_ignore|__).*",
    scopes=(
        *("function_definition", "lambda", "generator_expression"),
        *("list_comprehension", "set_comprehension", "dictionary_comprehension"),
    ),
    declarations=(
        *((kind, "left") for kind in ("assignment", "for_statement", "for_in_clause")),
        *((kind, "parameters") for kind in ("function_definition", "lambda")),
        ("as_pattern", "alias"),
    ),
)
JAVASCRIPT = Grammar(
    file_name=r".+[._-](test|spec)\.[cm]?[jt]s",
    libraries=r"(node:[\w/]+|assert(/strict)?|vitest|@jest/globals|tape|chai)(\.\w+)*",
    safe=r"((node:test|vitest|@jest/globals)\.)?(test|it|describe|expect)(\.each)?"
    r"|node:test|tape|chai\.(expect|assert(\.\w+)?)|(node:)?assert(/strict)?(\.\w+){0,2}"
    r"|(JSON|Math|Number|String|Array|Promise|Date|Buffer|Symbol)(\.\w+)?|Boolean|BigInt|Map|Set"
    r"|RegExp|URL|\w*Error|NaN|Infinity|Object\.(keys|values|entries|is)|(en|de)codeURI\w*",
    asserts=r"(?s)(test|it|describe|expect|assert)\b.*",
    reserved=r"require|module|exports",
    scopes=(
        *("statement_block", "arrow_function", "function_expression", "function_declaration"),
        *("for_statement", "for_in_statement", "catch_clause"),
    ),
    declarations=(
        ("variable_declarator", "name"),
        ("for_in_statement", "left"),
        *((kind, "parameter") for kind in ("arrow_function", "catch_clause")),
        *((k, "parameters") for k in ("arrow_function", "function_expression")),
        ("function_declaration", "parameters"),
    ),
)
GO = Grammar(
    file_name=r".+_test\.go",
    libraries=r"[\w/]+|github\.com/stretchr/testify/(assert|require)",
    safe=r"(testing|fmt|errors|strings|bytes|math|strconv|unicode(/utf8)?|slices|encoding/hex)"
    r"(\.\w+)+|reflect\.DeepEqual|encoding/json\.(Unm|M)arshal|time\.(?!Local)[\w.]+"
    r"|github\.com/stretchr/testify/(assert|require)\.\w+",
    asserts=r"(assert|require|fmt)\.\w+|panic|recover",
    reserved=r"init|TestMain|_|any|append|bool|byte|cap|clear|close|comparable|complex\d*|copy"
    r"|delete|error|false|float\d+|imag|u?int\d*|uintptr|iota|len|make|max|min|new|nil|panic"
    r"|print(ln)?|real|recover|rune|string|true",
    scopes=(
        *("block", "function_declaration", "func_literal", "for_statement", "if_statement"),
        *("expression_switch_statement", "expression_case", "default_case"),
    ),
    declarations=(
        *((kind, "left") for kind in ("short_var_declaration", "range_clause")),
        *((kind, "name") for kind in ("var_spec", "const_spec", "parameter_declaration")),
    ),
)
GRAMMARS = {"python": PYTHON, "javascript": JAVASCRIPT, "typescript": JAVASCRIPT, "go": GO}
