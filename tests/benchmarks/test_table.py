"""The benchmarks' table."""

from benchmarks.table import HEAD, Row, merge_rows


def test_new_figures_replace_only_their_own_rows():
    turns = Row("Turns", 30, "turns", at_most=10)
    runs = Row("Runs", 2, "runs", at_most=2)
    page = f"A machine.\n\n{merge_rows('', [turns, runs])}\n"

    fewer = Row("Turns", 10, "turns", at_most=10, released=32)
    merged = merge_rows(page, [Row("Time", 5, "ms"), fewer])

    assert merged.removeprefix(HEAD).strip().splitlines() == [
        "| Turns | 10 turns | 32 turns (released) |  | ≤ 10 turns | yes |",
        "| Runs | 2 runs |  |  | ≤ 2 runs | yes |",
        "| Time | 5 ms | | | | |",
    ]
