"""The base of the streams that arrive from a host, already parsed."""

from collections.abc import Mapping

from bandit_py.core.secrets import Secrets
from bandit_py.core.text import encodable
from bandit_py.harness.protocol import Advertised, Identified, Sink, Typed
from bandit_py.harness.streams.stream import Stream


class HostedStream(Stream):
    def __init__(self, sink: Sink, secrets: Secrets) -> None:
        super().__init__(sink, lambda text: secrets.mark(encodable(text)))

    def advertise(self, agent: str, capabilities: object) -> tuple[str, ...]:
        offered = capabilities if isinstance(capabilities, Mapping) else {}
        features = tuple(self._label(name) for name, is_on in offered.items() if is_on is True)
        self._sink(Advertised(self._label(agent), features))
        return features

    def identify(self, model: object) -> None:
        if isinstance(model, str) and model and self._label(model) != self.model:
            self.model = self._label(model)
            self._sink(Identified(self.model))

    def _type(self, text: str) -> None:
        if text:
            self._sink(Typed(encodable(text)))
