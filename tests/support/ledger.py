"""Requests of hand-made spans through one ledger."""

from spanform.ledger.ledger import Ledger
from spanform.ledger.spend import Spend, total
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.policy import Policy
from spanform.settings import CoreSettings
from tests.support.spans import CHAT, Sent, read, request_of, usage

SDK = "com.anthropic.sdk.python"
MODEL = {"gen_ai.request.model": "claude-sonnet-4-5"}
TOKENS = usage(1000, 100)
AGENT = {"gen_ai.operation.name": "invoke_agent"}


def call(scope, response_id=None, attributes=None, **span):
    named = {"gen_ai.response.id": response_id} if response_id else {}
    return Sent(CHAT | MODEL | TOKENS | named | (attributes or {}), scope, **span)


class Run:
    """Give each span an `id`. `entries` has those of the acknowledged requests."""

    def __init__(self, ledger=None, settings=None):
        self.ledger, self.settings, self.entries = ledger or Ledger(), settings or CoreSettings(), []

    def begin(self, *spans, tenant=b""):
        """The forwarded spans of a request that has no answer yet, and its entries."""
        self._tenant = tenant
        request = read_spans(request_of(*spans).SerializeToString(), self.settings, {})
        done = NormalizedRequest(request, self.settings, self)
        assert not done.failures
        return read(done.forwarded(Policy()).payload), [span.entry for span in done.spans]

    def acknowledge(self, entries, tenant=b""):
        self.ledger.settle(tenant, entries)
        self.entries += entries

    def send(self, *spans, tenant=b""):
        forwarded, entries = self.begin(*spans, tenant=tenant)
        self.acknowledge(entries, tenant)
        return forwarded

    def inputs(self, *spans):
        """Of spans that are sent one by one."""
        return [self.send(span)[0].counts().get("input") for span in spans]

    @property
    def spend(self):
        return total(Spend.of(entry) for entry in self.entries if entry.is_call)

    def enter(self, calls, others):
        return self.ledger.open(self._tenant, calls, others)
