"""The one card that the planner may propose for a small request, in place of a spec and a plan."""

from bandit_py.core.cards.spec import NonEmptyText
from bandit_py.core.errors import FactoryError
from bandit_py.core.markdown import as_code
from bandit_py.core.phases.document import read_phases
from bandit_py.crew.structured_replies import StructuredReply


class ProposedCard(StructuredReply):
    """A card as the planner words it while it sorts the request."""

    title: NonEmptyText
    body: str = ""
    accept: tuple[NonEmptyText, ...] = ()
    checks: tuple[NonEmptyText, ...] = ()

    def as_phases(self, request: str) -> str:
        """Return the card as a document of one phase, below the request in the user's own words.

        Raises `FactoryError` unless that reads back as one card.
        """
        title = " ".join(self.title.split())
        quoted = "\n".join(f"> {line}" for line in request.splitlines())
        parts = ["# The request", quoted, f"## Phase 1: {title}", self.body.strip()]
        if self.accept:
            criteria = (f"- {' '.join(text.split())}" for text in self.accept)
            parts += ["### Acceptance criteria", "\n".join(criteria)]
        if self.checks:
            parts += ["### Checks", "\n".join(f"- {as_code(check)}" for check in self.checks)]
        text = "\n\n".join(filter(None, parts))
        phases = read_phases(text, "The card")
        if [phase.checks for phase in phases] != [tuple(dict.fromkeys(self.checks))]:
            raise FactoryError(
                "Give each check on one line, and put no heading in the card's body."
            )
        return text
