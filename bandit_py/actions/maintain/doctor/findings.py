"""What a check comes to."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warn", "fail"]
Result = tuple[Status, str, str | None]  # With the detail, and the fix.


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str
    fix: str | None
