"""What a validator is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bandit_py.crew.pipelines.markdown import items, section
from bandit_py.crew.pipelines.pipeline import Document


@dataclass(frozen=True)
class DraftDocument:
    document: Document
    files: Mapping[str, str]  # The document and its companions, by path.
    inputs: Mapping[str, str] = field(default_factory=dict)
    max_criteria: int | None = None

    @property
    def text(self) -> str:
        return self.files[self.document.path]

    def items(self, title: str) -> list[str]:
        return items(section(self.text, title))
