"""The base of the streams that arrive from a host, already parsed."""

from collections.abc import Mapping

from bandit_py.core.secrets import Secrets
from bandit_py.core.text import encodable
from bandit_py.harness.protocol import Advertised, Identified, Sink, Typed
from bandit_py.harness.streams.stream import Stream


class HostedStream(Stream):
    """A stream whose events come from an HTTP host and not from a process."""

    def __init__(self, sink: Sink, secrets: Secrets) -> None:
        super().__init__(sink, lambda text: secrets.mark(encodable(text)))

    def advertise(self, agent: str, capabilities: object) -> tuple[str, ...]:
        """Report the host's name and enabled capabilities to the sink, and return the latter."""
        offered = capabilities if isinstance(capabilities, Mapping) else {}
        features = tuple(self._label(name) for name, is_on in offered.items() if is_on is True)
        self._sink(Advertised(self._label(agent), features))
        return features

    def identify(self, model: object) -> None:
        """Record the model that the host names, and report it to the sink if it changed."""
        if isinstance(model, str) and model and self._label(model) != self.model:
            self.model = self._label(model)
            self._sink(Identified(self.model))

    def _report_text(self, text: str) -> None:
        """Report the next piece of an unfinished message to the sink."""
        if text:
            self._sink(Typed(encodable(text)))
