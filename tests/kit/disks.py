"""Marks for tests that need what a Mac's usual disk does not offer."""

import sys

import pytest

IS_MAC = sys.platform == "darwin"
needs_exact_case = pytest.mark.skipif(IS_MAC, reason="needs names that differ only in case")
needs_raw_names = pytest.mark.skipif(IS_MAC, reason="needs a file name that is not UTF-8")
