"""Spans around model calls. Their tokens repeat those calls', unless they are the only record of them."""

from dataclasses import dataclass, replace
from typing import Final

from spanform.ledger.bills import bill_of, owe
from spanform.ledger.calls import CallSummary
from spanform.ledger.entries import Entry
from spanform.ledger.groups import CallGroup, GroupIndex
from spanform.ledger.lineage import Lineage
from spanform.ledger.recent import Bounds, Recent

_LATEST_CALLS: Final = 64  # that an agent's span is compared with
_MAX_AGENTS: Final = 16  # in one trace, that may have come before their calls


@dataclass(slots=True)
class _PaidAgent:
    """An agent that kept its tokens, and how many of them no call inside it has turned up for."""

    group: CallGroup
    input: int
    output: int
    calls: set[bytes]


class RollUps:
    def __init__(self, bounds: Bounds, lineage: Lineage, groups: GroupIndex) -> None:
        self._lineage = lineage
        self._groups = groups
        self._paid: Recent[list[_PaidAgent]] = Recent(bounds)  # by trace

    def enter_agent(self, tenant: bytes, entry: Entry) -> CallGroup | None:
        """For a span with usage that is no model call. Returns its group if it keeps its tokens."""
        agent = entry.call
        around = self._groups.children(tenant, agent) + self._groups.ending_before(tenant, agent, _LATEST_CALLS)
        if any(any(call.counts) and self._holds(tenant, agent, call) for group in around for call in group.calls):
            entry.verdict = "rollup"
            return None
        group = self._groups.add_agent(tenant, agent)
        group.keeper = agent
        self._paid.make_room(1)
        agents = self._paid.newer.setdefault(hash((tenant, agent.trace_id)), [])
        agents.append(_PaidAgent(group, *agent.counts, set()))
        del agents[:-_MAX_AGENTS]
        return group

    def sums_its_children(self, tenant: bytes, call: CallSummary) -> bool:
        """A span that passes for one model call, but adds up several, such as the attempts at a valid answer."""
        children = self._groups.children(tenant, call)
        counts = [group.calls[0].counts for group in set(children) if group.calls] if len(children) > 1 else []
        return sum(map(any, counts)) > 1 and tuple(map(sum, zip(*counts, strict=True))) == call.counts

    def surrounds_its_call(self, tenant: bytes, guess: CallSummary) -> bool:
        """A span that only looks like a model call, with real ones inside it and no tokens besides theirs."""
        around = self._groups.children(tenant, guess) + self._groups.ending_before(tenant, guess, _LATEST_CALLS)
        calls = [group.calls[0] for group in set(around) if group.calls and group.calls[0] is not guess]
        counts = [call.counts for call in calls if call.kind == guess.kind and self._holds(tenant, guess, call)]
        return bool(counts) and guess.counts in ((0, 0), *counts, tuple(map(sum, zip(*counts, strict=True))))

    def yield_to_agent(self, tenant: bytes, group: CallGroup, entries: list[Entry]) -> None:
        """A call that comes after the agent around it has left with its tokens."""
        call = group.keeper
        entry = next((entry for entry in entries if entry.call is call), None)
        if call is None or entry is None or entry.usage is None:
            return
        for paid in (paid for agents in self._paid.both(hash((tenant, call.trace_id))) for paid in agents):
            agent = paid.group.keeper
            if agent is None or agent is call or not self._holds(tenant, agent, call):
                continue
            if call.span_id not in paid.calls:
                if entry.usage.input_tokens > paid.input or entry.usage.output_tokens > paid.output:
                    continue
                paid.calls.add(call.span_id)
                paid.input -= entry.usage.input_tokens
                paid.output -= entry.usage.output_tokens
            if not (agent.stated_cost or agent.facts.model):  # the agent's span could not be priced
                owe(
                    entry,
                    Entry(agent, "counted", replace(entry.usage, model=None, billing=None), None),
                    bill_of(group.calls),
                )
            group.keeper = agent
            for each in entries:
                each.verdict, each.duplicate_of = "duplicate", agent.span_id
            return

    @property
    def has_paid_agents(self) -> bool:
        return bool(self._paid.newer or self._paid.older)

    def _holds(self, tenant: bytes, agent: CallSummary, call: CallSummary) -> bool:
        """Whether the call lies below the agent. Where a span between them has not come, its times decide."""
        above = self._lineage.ancestors(tenant, call)
        if call.trace_id != agent.trace_id or agent.span_id in above:
            return call.trace_id == agent.trace_id
        is_elsewhere = above[-1] == b"" or above[-1] in self._lineage.ancestors(tenant, agent)
        return not is_elsewhere and agent.start <= call.start and call.end <= agent.end
