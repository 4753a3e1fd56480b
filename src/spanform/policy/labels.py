"""The one other way out of the service for text from spans: the labels of the GenAI metrics."""

from collections.abc import Sequence

from spanform.jsontext import to_text
from spanform.policy.allowed import without_content
from spanform.policy.attributes import AttributeRules
from spanform.policy.settings import Policy


class LabelRules:
    """A label fares like the attribute that it came from, under the strictest of the exporters' policies."""

    def __init__(self, policies: Sequence[Policy], max_length: int) -> None:
        self._redactions = frozenset(policy.redaction for policy in policies if policy.redaction)
        self._keep_lists = frozenset(policy.spare for policy in policies if policy.no_content)
        self.restrictions = (self._redactions, self._keep_lists)  # equal for rules that give the same labels
        self._max_length = max_length

    def label(self, text: str | None, key: str, is_name: bool = True) -> str:
        """`key` is the attribute's. A user's patterns leave a name, such as a model's, alone."""
        if not text:
            return ""
        try:
            for redaction in self._redactions:
                if redactor := AttributeRules(Policy(redaction=redaction)).redactor:
                    text = redactor.identifiers.text(text) if is_name else to_text(redactor.attribute(key, text))
            for spare in self._keep_lists:
                text = to_text(without_content(key, text, spare, is_name=True) or "")
        except Exception:  # whatever went wrong, the text has not been checked
            return ""
        if not text.isprintable():  # JSON text may also hold half of a surrogate pair
            text = "".join([char if char.isprintable() else char.encode("unicode_escape").decode() for char in text])
        return text[: self._max_length]
