"""Defines the results of the doctor's checks."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warn", "fail"]
Result = tuple[Status, str, str | None]  # The status, what was found, and how to fix it.


@dataclass(frozen=True)
class Finding:
    """The result of one of the doctor's checks, with the suggested fix if it did not pass."""

    name: str
    status: Status
    detail: str
    fix: str | None
