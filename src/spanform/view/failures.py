"""Why a span failed, wherever its emitter put that."""

from typing import NamedTuple

from spanform.view import exact
from spanform.view.spans import SpanView
from spanform.view.text import excerpt


class SpanError(NamedTuple):
    message: str  # without space around it, and empty if none was recorded
    stacktrace: str = ""

    @property
    def summary(self) -> str:
        """One line. A Python traceback ends with its message, and others begin with it."""
        lines = self.message.splitlines() or ["No message was recorded."]
        is_traceback = lines[0].startswith("Traceback")
        unindented = [line for line in lines if line[:1].strip()]
        return excerpt(unindented[-1 if is_traceback else 0], 300)

    @property
    def details(self) -> str:
        """All that the summary leaves out."""
        whole = [self.message] if self.message != self.summary and self.message not in self.stacktrace else []
        return "\n\n".join(filter(None, [*whole, self.stacktrace]))


def read_error(span: SpanView) -> SpanError | None:
    if span.error is None:
        return None
    raised = next((event.attributes for event in reversed(span.after.events) if event.name == "exception"), {})
    kind, said, stacktrace = (
        exact.as_text(raised.get(f"exception.{name}") or "") for name in ("type", "message", "stacktrace")
    )
    status = span.error.strip()
    if said in status and status:
        message = status
    else:
        exception = ": ".join(filter(None, (kind or span.text("error.type"), said)))
        message = exception if status in exception else f"{status}: {exception}"
    return SpanError(message.strip() or stacktrace.strip(), stacktrace)
