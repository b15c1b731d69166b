"""Loads a pipeline: a TOML file that lists documents in the order in which they are written."""

import tomllib
from functools import cache

from pydantic import Field

from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import Form
from bandit_py.shipped import ROLES


class Interview(Form):
    """The role and template that ask a person questions about a document."""

    role: str
    template: str
    on_draft: bool = False  # It questions a first draft, rather than preparing for one.


class Tier(Form):
    """A depth of document, and the sections that it needs.

    A document is of the first tier whose limits it stays within.
    """

    name: str
    limits: dict[str, int] = Field(default_factory=dict)
    sections: tuple[str, ...] = ()


class PipelineDocument(Form):
    """Says which role writes one document of a pipeline, from what, and how it is checked."""

    name: str
    path: str
    role: str
    template: str
    brief: str = ""
    inputs: tuple[str, ...] = ()  # Files and folders beside it. A missing one is left out.
    sections: tuple[str, ...] = ()
    validators: tuple[str, ...] = ()
    tiers: tuple[Tier, ...] = ()
    companions: dict[str, str] = Field(default_factory=dict)  # By the surface that needs one.
    interview: Interview | None = None
    publish: str | None = None  # Where its text goes once it is approved.
    pointer: str | None = None  # A short file that sends its reader to this one.

    @property
    def paths(self) -> tuple[str, ...]:
        """Return the path of the document, and then those of its possible companions."""
        return self.path, *self.companions.values()


class Pipeline(Form):
    """The documents of one planning flow, and the folder that holds them."""

    folder: str
    documents: tuple[PipelineDocument, ...]
    sizes: dict[str, int] = Field(default_factory=dict)  # The most criteria that a card may have.

    def document(self, name: str) -> PipelineDocument:
        """Return the document with this name or file name, or raise `FactoryError`."""
        for document in self.documents:
            if name.lower() in (document.name, document.path.lower().rpartition("/")[2]):
                return document
        names = [document.name for document in self.documents]
        raise FactoryError(f"There is no document '{name}'. {suggest(name, names)}")


@cache
def load_pipeline(name: str) -> Pipeline:
    """Read the pipeline of this name that ships in roles/_pipelines/."""
    path = ROLES / "_pipelines" / f"{name}.toml"
    return Pipeline.read(tomllib.loads(path.read_text(encoding="utf-8")), str(path))
