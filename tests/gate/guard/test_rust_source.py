"""Which parts of a Rust file count as its tests."""

import pytest

from bandit_py.gate.guard.rust_source import read_rust

TEST = "#[test]\nfn adds() { assert!(add(1) == 2); }"


@pytest.mark.parametrize(
    ("source", "is_found"),
    [
        (f"// é\n{TEST}", True),
        (f'const S: &str = r#"é " }}"#; // ü\n{TEST}', True),
        (f"proptest! {{ {TEST} }}", True),
        (f"/* {TEST} */", False),
        (f'const S: &str = r"{TEST}";', False),
    ],
)
def test_a_test_counts_only_where_it_is_code(source, is_found):
    assert read_rust(source).tests == (read_rust(TEST).tests if is_found else [])
    assert len(read_rust(TEST).tests) == 1
