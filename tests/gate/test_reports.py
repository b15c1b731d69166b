import codecs
import json
from pathlib import Path

import pytest

from bandit_py.gate.reports.formats import read_cases
from bandit_py.gate.reports.report import Report, ReportCase, ReportError

TREE = Path("/cache/gate-1/tree")
SUREFIRE = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest">
  <testcase classname="shop.CartTest" name="adds"><failure message="not 5"/></testcase>
  <testcase classname="shop.CartTest" name="throws"><error/></testcase>
  <testcase classname="shop.CartTest" name="twin"/>
  <testcase classname="shop.CartTest" name="twin"><skipped/></testcase>
</testsuite>"""
PHPUNIT = f"""<testsuites><testsuite name="Unit"><testsuite name="CartTest">
<testcase name="testAdds" classname="Tests.CartTest" file="{TREE}/tests/CartTest.php" line="9"/>
</testsuite></testsuite></testsuites>"""
CARGO = """     Running unittests src/lib.rs (target/debug/deps/sums-0123abcd)

running 3 tests
test tests::adds ... FAILED
test tests::panics - should panic ... ok
test tests::waits ... ignored, slow

failures:

---- tests::adds stdout ----
thread 'tests::adds' panicked at src/lib.rs:9:5:

failures:
    tests::adds

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out

   Doc-tests sums

running 1 test
test src/lib.rs - add (line 3) ... ok

test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
"""
RESULT = json.dumps({"tests": [{"name": "recall", "status": "failed", "file": "a.py", "line": 3}]})


def go(*events):
    lines = ({"Action": action, "Package": "m", "Test": test} for action, test in events)
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def read(text):
    content = text if isinstance(text, bytes) else text.encode()
    return Report.of(read_cases(content, "the report", TREE)).cases


SAMPLES = {
    SUREFIRE: {
        "shop.CartTest::adds": "failed",
        "shop.CartTest::throws": "failed",
        "shop.CartTest::twin": "passed",
        "shop.CartTest::twin #2": "skipped",
    },
    PHPUNIT: {"Tests.CartTest::testAdds": "passed"},
    CARGO: {
        "sums src/lib.rs::tests::adds": "failed",
        "sums src/lib.rs::tests::panics": "passed",
        "sums src/lib.rs::tests::waits": "skipped",
        "sums doc::src/lib.rs - add": "passed",
    },
    RESULT: {"a.py::recall": "failed"},
    go(("start", ""), ("run", "TestHangs"), ("fail", "")): {"m::TestHangs": "failed"},
}


@pytest.mark.parametrize("text", SAMPLES, ids=range(len(SAMPLES)))
def test_a_report_reads_the_same_however_it_was_saved(text):
    assert {key: case.status for key, case in read(text).items()} == SAMPLES[text]
    assert read(codecs.BOM_UTF8 + f"\n{text}\n".replace("\n", "\r\n").encode()) == read(text)


@pytest.mark.parametrize("text", [SUREFIRE, PHPUNIT, RESULT], ids=range(3))
def test_a_report_cut_at_any_byte_is_an_error(text):
    for length in range(len(text)):
        with pytest.raises(ReportError):
            read(text[:length])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html/>", "not a JUnit report"),
        ("<testsuite><testcase/></testsuite>", "cut short"),
        ("all tests passed", "no JUnit XML"),
        ('{"test": []}', "Did you mean 'tests'"),
        ('{"tests": [{"name": "a", "status": "ok"}]}', "tests.0.status"),
        ('{"testResults": 7}', "malformed"),
        ('{"testResults": [], "wasInterrupted": true}', "cut short"),
        ('{"a":' * 100_000, "malformed"),
        (go(("start", ""), ("run", "TestA"), ("pass", "TestA")), "cut short"),
        (go(("start", ""), ("run", "TestExits"), ("pass", "")), "cut short"),
        (CARGO.partition("\nfailures")[0], "cut short"),
        (CARGO.replace("running 3 tests", "running 3 tests\ntest forged ... ok"), "do not add up"),
    ],
    ids=range(12),
)
def test_a_report_that_says_too_little_is_an_error(text, cause):
    with pytest.raises(ReportError, match=cause):
        read(text)


def test_places_and_names_do_not_depend_on_the_workspace():
    assert read(PHPUNIT)["Tests.CartTest::testAdds"].place == "tests/CartTest.php:9"
    adds = read(CARGO)["sums src/lib.rs::tests::adds"]
    assert (adds.name, adds.place) == ("adds", "src/lib.rs:9")
    xml = f'<testsuite><testcase classname="m" name="reads[{TREE}/a.txt]"/></testsuite>'
    assert list(read(xml)) == ["m::reads[a.txt]"]


def test_a_failed_teardown_adds_no_test_that_would_be_missing_once_it_is_fixed():
    xml = """<testsuite><testcase classname="m" name="a"><failure/></testcase>
    <testcase classname="m" name="a"><error message="failed on teardown with x"/></testcase>
    </testsuite>"""
    assert list(read(xml)) == ["m::a"]


@pytest.mark.parametrize(
    ("suite", "module", "covered"),
    [
        ("tests.test_a", "tests.test_a", True),
        ("tests.test_a", "tests.test_a.TestCart", True),
        ("tests.test_a", "tests.test_ab", False),
        ("example.com/m", "example.com/m/inner", False),
    ],
)
def test_a_suite_covers_only_its_own_tests(suite, module, covered):
    entry = ReportCase(suite, "failed", is_suite=True, module=suite)
    assert Report.covers(entry, ReportCase("any", "passed", module=module)) is covered
