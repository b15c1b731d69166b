"""Reads a program that has no known output format: its stdout is the reply."""

import codecs
import re

from bandit_py.core.secrets import Redact, without_markers
from bandit_py.harness.protocol import Said, Sink, Typed
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.stream import Stream
from bandit_py.system.process.bounded_output import BoundedOutput

MAX_NOTICE_LENGTH = 400
# Such a program has no error channel, so only a notice that is its whole output counts.
LIMIT_NOTICE = re.compile(
    r"\W*((api )?error\W+)?(429\W+)?"
    r"(you(.ve| have) (hit|reached|exceeded) (your|the) [\w -]{0,30}(limit|quota)"
    r"|((claude( ai)?|api|your) )?((usage|rate|session|daily|weekly|\d+-hour)[ -]limit|quota)"
    r"( has been)? (reached|exceeded)|too many requests)"
    r"( ?[.!:|(·∙–—-].*| (for|resets?) .*|\r)?(\n\s*(please|try|upgrade|resets?|your limit)\b.*)*",
    re.IGNORECASE,
)


class TextStream(Stream):
    """Takes all of a program's stdout as its reply."""

    def __init__(self, sink: Sink, mark: Redact) -> None:
        super().__init__(sink, mark)
        self._stdout = BoundedOutput()
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def read_stdout(self, chunk: bytes) -> None:
        """Keep a chunk of stdout, and report it as it arrives."""
        self._stdout.write(chunk)
        self._sink(Typed(self._decoder.decode(chunk)))

    def _close(self, status: int | None) -> None:
        """Make the whole output the reply, or a `limit` fault if it is only a rate limit notice."""
        text = self._stdout.text().strip()
        notice = text or self._error_output()
        if len(notice) <= MAX_NOTICE_LENGTH and LIMIT_NOTICE.fullmatch(notice):
            self._finish(classify_error(notice, status=429))
        elif text:  # It is cut to size already, and a second cut would miscount what is left out.
            self.reply = self.mark(text)
            self._sink(Said(without_markers(self.reply)))

    def _error_output(self) -> str:
        """Return the text that best explains a failure: stderr, or else stdout."""
        return super()._error_output() or self.reply
