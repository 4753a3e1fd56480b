"""The one other way out of the service for text from spans: the labels of the GenAI metrics."""

from collections.abc import Iterable

from spanform.jsontext import to_text
from spanform.policy.attributes import AttributeRules
from spanform.policy.settings import Policy


class LabelRules:
    """A label is redacted like the attribute that it came from, if any exporter redacts."""

    def __init__(self, policies: Iterable[Policy], max_length: int) -> None:
        self.redactions = frozenset(policy.redaction for policy in policies if policy.redaction)
        self._max_length = max_length

    def label(self, text: str | None, key: str | None = None) -> str:
        """Without the attribute's `key`, the text is a name such as a model's, which a user's patterns leave alone."""
        if not text:
            return ""
        try:
            for redaction in self.redactions:
                if redactor := AttributeRules(Policy(redaction=redaction)).redactor:
                    text = to_text(redactor.attribute(key, text)) if key else redactor.identifiers.text(text)
        except Exception:  # whatever went wrong, the text has not been checked
            return ""
        if not text.isprintable():  # JSON text may also hold half of a surrogate pair
            text = "".join([char if char.isprintable() else char.encode("unicode_escape").decode() for char in text])
        return text[: self._max_length]
