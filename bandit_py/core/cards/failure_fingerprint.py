"""Reduces a failure's output to a hash, so that two runs of the same failure compare equal."""

import re
import zlib

MAX_HASHED_CHARACTERS = 20_000
# What differs between two runs of one failure.
_NOISE = (
    r"(?<![\w.])\d{1,9}(?:\.\d{1,9})? ?(?:[nµum]?s|secs?|seconds?)\b"
    r"|duration_ms:? [\d.]{1,20}"
    r"|\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
    r"|\b0x[0-9a-f]{6,16}\b"
    r"|\bline \d{1,9}|(?<=[a-z]):\d{1,9}(?::\d{1,9})?"
    r"|(?<![\w.])/(?:[\w.@+-]{1,200}/){1,40}"
)


def failure_fingerprint(output: str) -> str:
    """Hash the output's end, without durations, times, addresses, line numbers and folders."""
    kept = re.sub(_NOISE, "", output[-2 * MAX_HASHED_CHARACTERS :])[-MAX_HASHED_CHARACTERS:]
    return f"{zlib.crc32(kept.encode(errors='replace')):08x}"
