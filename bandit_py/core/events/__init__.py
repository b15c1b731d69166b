"""Everything that the log can hold. A field that is added later needs a default."""

from bandit_py.core.events.attempts import *
from bandit_py.core.events.base import *
from bandit_py.core.events.cards import *
from bandit_py.core.events.governor import *
from bandit_py.core.events.issues import *
from bandit_py.core.events.ledger import *
from bandit_py.core.events.project import *
from bandit_py.core.events.red_target import *
from bandit_py.core.events.refiner import *
from bandit_py.core.events.steps import *

# Each class by the `type` that it has in the log. A base class has no `type` of its own.
EVENT_TYPES: dict[str, type[Event]] = {
    kind.model_fields["type"].default: kind
    for kind in list(globals().values())
    if isinstance(kind, type)
    and issubclass(kind, Event)
    and not kind.model_fields["type"].is_required()
}
