"""Holds a document as a role wrote it, for the validators."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bandit_py.crew.pipelines.markdown import items, section
from bandit_py.crew.pipelines.pipeline import PipelineDocument


@dataclass(frozen=True)
class DraftDocument:
    """A document that is yet to be validated, with its companion files and its inputs."""

    document: PipelineDocument
    files: Mapping[str, str]  # The document and its companions, by path.
    inputs: Mapping[str, str] = field(default_factory=dict)
    max_criteria: int | None = None

    @property
    def text(self) -> str:
        """Return the text of the document itself, without its companions."""
        return self.files[self.document.path]

    def items(self, title: str) -> list[str]:
        """Return the list items in the document's section of this title."""
        return items(section(self.text, title))
