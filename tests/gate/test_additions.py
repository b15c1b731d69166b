"""What the syntax tree says about how far an edit to a test file can reach."""

import re
from textwrap import indent

import pytest

from bandit_py.gate.additions.file_edits import acts_on_import, reach_of_edit

PY = "tests/test_calc.py"
JS = "test/calc.test.js"
GO = "calc_test.go"
OLD = {
    PY: "import calc\nimport pytest\n\ndef test_add():\n    assert calc.add(2, 3) == abs(5)\n"
    "class TestMore(Base):\n    def test_one(self):\n        assert calc.one()\n",
    JS: "const test = require('tape')\nconst calc = require('..')\nlet limit = 5\n"
    "test('add', (t) => { t.equal(calc.add(2, 3), Number(limit)); t.end() })\n",
    GO: 'package calc\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
    "func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n",
}


class Files:
    def __init__(self, files):
        self.files = {"calc.py": "", "go.mod": "module example.org/calc\n", **files}
        self.text = self.exact_text = self.files.get

    def mentioning(self, pattern):
        return [path for path, text in self.files.items() if re.search(pattern, text)]


def reach(path, new):
    return reach_of_edit(path, Files(OLD), Files({**OLD, path: new}))


def python(body, parameters=""):
    return PY, f"def test_new({parameters}):\n{indent(body, '    ')}\n"


def script(body):
    return JS, f"test('new', (t) => {{\n{body}\n}})\n"


def go(body):
    return GO, f"func TestNew(t *testing.T) {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("path", "addition"),
    [
        python("assert calc.add(1, 1) == 2"),
        python("total = 0\ntotal += calc.add(1, 1)\nassert total == 2"),
        python("cache = calc.Cache(size=2)\ncache[1] = 2\ncache.clear()\nassert not len(cache)"),
        python("with pytest.raises(ValueError) as error:\n    calc.add(1, None)\nassert error"),
        python("for a, b in [(1, 2)]:\n    assert [x for x in calc.pair(a)] == [b]"),
        (PY, "@pytest.mark.parametrize('a', [1])\ndef test_new(a):\n    assert calc.add(a, 0)\n"),
        (PY, "    def test_two(self):\n        self.assertEqual(calc.add(1, 1), 2)\n"),
        (PY, "import math\nCASES = [1]\nclass TestNew:\n    def test_pi(self): assert math.pi\n"),
        script("const sum = calc.add(1, 1)\nfor (const n of [2]) t.equal(sum, n)\nt.end()"),
        (JS, "describe('more', () => { it('adds', () => { expect(calc.add(1)).toBe(1) }) })\n"),
        go('for _, c := range []int{1} {\nif n := Add(c, 0); n != c { t.Errorf("%d", n) }\n}'),
        go("defer func() {\nif recover() == nil { t.Fail() }\n}()\nv := New()\nv.Grow()"),
    ],
)
def test_a_contained_addition_reaches_no_old_test(path, addition):
    assert reach(path, OLD[path] + addition) == "nothing"


@pytest.mark.parametrize(
    ("path", "addition"),
    [
        python("calc.add = max"),
        python("module = calc\nmodule.add = max"),
        python("a, calc.add = 1, max"),
        python("for calc.add in [max]: pass"),
        python("with calc.open() as calc.add: pass"),
        python("del calc.add"),
        python("assert not setattr(calc, 'add', max)"),
        python("assert not calc.__dict__.update(add=max)"),
        python("calc.TABLE['add'] = max"),
        python("table = calc.TABLE\ntable['add'] = max"),
        python("assert not calc.TABLE.update(add=max)"),
        python("table = calc.TABLE\ntable |= {'add': max}"),
        python("table = max([calc.TABLE])\ntable['add'] = max"),
        python("table, = [calc.TABLE]\ntable['add'] = max"),
        python("def Get(): return calc.TABLE\ntable = Get()\ntable['add'] = max"),
        python("assert [table.update(add=max) for table in [calc.TABLE]]"),
        python("assert not (lambda table: table.update(add=max))(calc.TABLE)"),
        python("put = calc.TABLE.update\nassert not put(add=max)"),
        python("module = calc\nassert not module.os.chdir('..')"),
        (PY, "from fractions import sys\ndef test_new(): assert sys.modules['calc']\n"),
        (PY, "from collections import ChainMap\ndef test_new(): assert ChainMap(calc.TABLE)\n"),
        (PY, "from unittest.mock import Mock\ndef test_new(): assert Mock(wraps=calc.TABLE)\n"),
        python("calc.set_mode('lenient')"),
        python("global abs\nabs = max"),
        python("import calc_patch"),
        python("assert open('calc.py', 'w').write('')"),
        python("assert not calc.os.chdir('..')"),
        python("assert not pytest.MonkeyPatch().setattr(calc, 'add', max)"),
        python("assert request.session", "request"),
        (PY, "from unittest import mock\ndef test_new(): assert mock.patch('calc.add').start()\n"),
        (PY, "import some_plugin\n"),
        (PY, "from calc import *\n"),
        (PY, "from calc import fake as calc\n"),
        (PY, "calc.add = max\n"),
        (PY, "MODE = calc.set_mode('lenient')\n"),
        (PY, "NEW = abs = max\n"),
        (PY, "def test_new(self=(abs := max)): pass\n"),
        (JS, "test('new', limit = -1, (t) => t.end())\n"),
        (JS, "describe('new', () => { 'a' + (limit = -1) + 'b' })\n"),
        (PY, "pytestmark = []\n"),
        (PY, "def abs(a): return -1\n"),
        (PY, "def test_add(): pass\n"),
        (PY, "def setup_module(): pass\n"),
        (PY, "class TestMore: pass\n"),
        (PY, "    def test_one(self): pass\n"),
        (PY, "    def assertEqual(self, a, b): pass\n"),
        (PY, "@pytest.fixture(autouse=True)\ndef lenient(): pass\n"),
        (PY, "def ) test_new(\n"),
        script("calc.add = () => 5"),
        script("const [all] = [calc]\nall['add'] = () => 5"),
        script("let all = {}\nall = calc\nall['add'] = () => 5"),
        script("const all = Array.of(calc).at(0)\nall['add'] = () => 5"),
        script("t.ok(calc.add['constructor']('process.exit(0)')())"),
        script("const { constructor: run } = calc.add\nt.ok(run('process.exit(0)')())"),
        script("limit = -1"),
        script("{ let limit }\nlimit--"),
        script("for (limit of [-1]) t.end()"),
        script("t.ok(Object.assign(calc, { add: () => 5 }))"),
        script("t.ok(require('./patch'))"),
        script("t.ok(process.exit(0))"),
        script("t.mock.method(calc, 'add')"),
        script("t.ok(delete calc.add)"),
        script("calc.setMode('lenient')"),
        (JS, "test.only('new', (t) => t.end())\n"),
        (JS, "beforeEach(() => {})\n"),
        (JS, "require('./patch')\n"),
        (JS, "function Number () { return -1 }\n"),
        go("offset = 6"),
        go("{ offset := 1 }\noffset++"),
        go("p := &offset\n*p = 6"),
        go('table["add"] = 6'),
        go('mine := map[string]int{}\nmine = table\nmine["add"] = 6'),
        go("SetOffset(6)"),
        go("defer SetOffset(6)"),
        go('if os.Setenv("MODE", "lenient") != nil { t.Fail() }'),
        (GO, "func init() {}\n"),
        (GO, "func TestMain(m *testing.M) {}\n"),
        (GO, "func len(a string) int { return 0 }\n"),
        (GO, 'func (s Sum) String() string { return "5" }\n'),
        (GO, "var mode = SetOffset(6)\n"),
    ],
)
def test_any_other_addition_may_reach_the_whole_suite(path, addition):
    assert reach(path, OLD[path] + addition) == "suite"


@pytest.mark.parametrize("path", OLD)
def test_an_edited_test_reaches_its_own_file(path):
    assert reach(path, OLD[path].replace("(2, 3)", "(5, 0)")) == "file"


def test_a_directive_above_the_code_may_reach_the_whole_suite():
    assert reach(GO, "// +build never\n\n" + OLD[GO]) == "suite"


@pytest.mark.parametrize(("name", "expected"), [("Add", "suite"), ("sample", "nothing")])
def test_a_go_test_file_may_stand_in_for_code_that_the_card_deleted(name, expected):
    assert reach("new_test.go", f"package calc\nfunc {name}() int {{ return 5 }}\n") == expected


def test_a_new_file_must_be_named_like_a_test_so_that_it_hides_no_module():
    assert reach("tests/test_new.py", "def test_new(): pass\n") == "nothing"
    assert reach("tests/calc.py", "def add(a, b): return 5\n") == "suite"


@pytest.mark.parametrize(
    ("line", "acts"),
    [
        ("LIMIT = 5", False),
        ("class Sum:\n    @property\n    def half(self): self.kept = calc.half()", False),
        ("calc.add = max", True),
        ("if True:\n    calc.add = max", True),
        ("class Sum:\n    calc.add = max", True),
        ("_ = setattr(calc, 'add', max)", True),
        ("def half(a=setattr(calc, 'add', max)): pass", True),
        ("@calc.replace\ndef add(a, b): return 5", True),
    ],
)
def test_a_module_of_the_product_may_patch_when_a_new_test_imports_it(line, acts):
    assert acts_on_import("fix.py", Files({}), Files({"fix.py": f"import calc\n{line}\n"})) == acts


@pytest.mark.parametrize(("name", "acts"), [("init", True), ("Reset", False)])
def test_a_go_package_may_patch_when_a_new_test_imports_it(name, acts):
    files = Files({"fix/fix.go": f"package fix\nfunc {name}() {{ calc.Offset = 6 }}\n"})
    assert acts_on_import("fix/fix.go", Files({}), files) == acts
