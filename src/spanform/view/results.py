"""The results of the calls that a model asked for, which other spans of its trace hold.

What the model was sent next comes first, then the tool's own span. Ids prove little: some providers give none, and some
servers say `call_0` every time. So a result belongs to the latest fitting call on the nearest branch before it, and to
none if two calls fit equally well.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Final

from spanform.jsontext import Json
from spanform.view import exact
from spanform.view.branches import Branches
from spanform.view.failures import read_error
from spanform.view.parts import CallPart, CallResult, FailedRun
from spanform.view.spans import SpanView
from spanform.view.transcript import Transcript


@dataclass(slots=True, eq=False)
class _Mention:
    """A call as one span has it: asked for, sent back with its result, or run."""

    span: SpanView
    call: CallPart
    arguments: Hashable  # None if they were not recorded
    context: int | None = None  # stands for the conversation before the call
    is_output: bool = False
    is_newest: bool = True  # no later round of calls follows it in its conversation


_Key = Callable[[_Mention], Hashable]  # None where it does not apply
_Share = Callable[[list[_Mention], list[_Mention]], Iterable[list[_Mention]]]

# What a call and its result must have in common, surest first.
_SENT_NEXT: Final[Sequence[_Key]] = (
    lambda m: (m.call.id, m.call.name, m.context) if m.call.id else None,
    lambda m: (m.call.name, m.arguments, m.context),
    lambda m: (m.call.id, m.call.name, m.arguments) if m.is_newest else None,  # the history was shortened
)
# The provider keeps the history, and is sent only the result.
_SENT_ALONE: Final[Sequence[_Key]] = (lambda m: m.call.id or None, lambda m: m.call.name or None)
_RUN: Final[Sequence[_Key]] = (
    lambda m: (m.call.id, m.call.name, m.arguments) if m.call.id else None,
    lambda m: (m.call.id, m.call.name) if m.call.id else None,
    lambda m: (m.call.name, m.arguments),
    lambda m: m.call.id or None,
    lambda m: m.call.name or None,
)


def attach_results(transcripts: Mapping[SpanView, Transcript], branches: Branches) -> None:
    """Give each open call in an output its result, and its tool spans. The spans are in order of their start."""
    mentions = [mention for span, transcript in transcripts.items() for mention in _mentions(span, transcript)]
    asked = [mention for mention in mentions if mention.is_output and not mention.call.result]
    if not asked:
        return
    copies = _copies(asked, branches)
    originals = [mention for mention in asked if copies.get(mention, mention) is mention]
    sent_back = [mention for mention in mentions if mention.call.result and mention.context is not None]
    sent_alone = [mention for mention in mentions if mention.context is None]
    answers = _match(originals, sent_alone, _SENT_ALONE, branches, _first_request)
    answers |= _match(originals, sent_back, _SENT_NEXT, branches, _first_request)
    runs = _match(originals, _runs(transcripts, branches), _RUN, branches, _attempts)

    for mention in asked:
        call, original = mention.call, copies.get(mention, mention)
        for run in runs.get(original, ()):
            call.result, call.run_in = run.call.result, run.span.id
            call.failed_runs += run.call.failed_runs
        for answer in answers.get(original, ()):
            call.result, call.sent_in = answer.call.result, answer.span.id


def _mentions(span: SpanView, transcript: Transcript) -> list[_Mention]:
    mentions = []
    latest_round: list[_Mention] = []
    context = 0
    for turn in transcript.turns:
        if turn.role == "user" and turn.content:
            context = hash((context, *(piece for piece in turn.content if isinstance(piece, str))))
        for part in turn.parts:
            if isinstance(part, CallResult):
                mentions.append(_Mention(span, CallPart(part.call_id, part.name, None, result=part), None))
            elif isinstance(part, CallPart):
                mention = _Mention(span, part, _canonical(part.arguments), context, turn.is_output, not part.result)
                mentions.append(mention)
                context = hash((context, part.name, mention.arguments))
                if not turn.is_output:
                    latest_round = latest_round if latest_round and latest_round[0].call.round == part.round else []
                    latest_round.append(mention)
    for mention in latest_round:
        mention.is_newest = True
    return mentions


def _runs(spans: Iterable[SpanView], branches: Branches) -> list[_Mention]:
    """The tool spans. One that only repeats the tool span around it adds what that one lacks."""
    runs: dict[SpanView, _Mention] = {}
    for span in (span for span in spans if span.kind == "tool"):
        forwarded, error = span.after.attributes, read_error(span)
        arguments = forwarded.get("gen_ai.tool.call.arguments")
        call = CallPart(span.text("gen_ai.tool.call.id"), span.text("gen_ai.tool.name"), exact.parse(arguments))
        if "gen_ai.tool.call.result" in forwarded:
            call.result = CallResult(span.spellings.as_sent(forwarded["gen_ai.tool.call.result"]), is_error=bool(error))
        if error:
            call.failed_runs.append(FailedRun(span.id, error.summary))
        run = _Mention(span, call, None if arguments is None else _canonical(call.arguments))
        outer = next((runs[above] for above in branches.ancestors(span) if above in runs), None)
        if outer and outer.call.name == call.name and not _differ(outer, run):
            outer.call.result = outer.call.result or call.result
            outer.call.failed_runs = outer.call.failed_runs or call.failed_runs
        else:
            runs[span] = run
    return list(runs.values())


def _copies(asked: Sequence[_Mention], branches: Branches) -> dict[_Mention, _Mention]:
    """The calls that a twin, or a span around the model call, only repeats; each with its original."""
    groups: dict[tuple[str, Hashable], list[_Mention]] = defaultdict(list)
    for mention in asked:
        groups[mention.span.id, (mention.call.name, mention.arguments)].append(mention)
    copies: dict[_Mention, _Mention] = {}
    # A span around several model calls repeats the last of them.
    for (_, signature), group in sorted(groups.items(), key=lambda entry: entry[1][0].span.start):
        span = group[0].span
        above = [each.id for each in branches.ancestors(span)]
        if span.duplicate_of and span.duplicate_of not in above:
            copies.update(zip(group, groups.get((span.duplicate_of, signature), ()), strict=False))
        for span_id in above:
            copies.update(zip(groups.get((span_id, signature), ()), group, strict=False))

    def original(mention: _Mention) -> _Mention:
        seen = {mention}
        while (source := copies.get(mention)) and source not in seen:
            seen.add(mention := source)
        return mention

    return {mention: original(mention) for mention in copies}


def _match(
    asked: Sequence[_Mention], answers: Sequence[_Mention], keys: Sequence[_Key], branches: Branches, share: _Share
) -> dict[_Mention, list[_Mention]]:
    matched: dict[_Mention, list[_Mention]] = {}
    known_ids = {mention.call.id for mention in asked} - {""}
    for key in keys:
        askers = _Askers(asked, key, branches)
        claimed: dict[tuple[SpanView, Hashable], list[_Mention]] = defaultdict(list)
        for answer in answers:
            if owner := askers.nearest(answer):
                claimed[owner, key(answer)].append(answer)
        for (span, shared), candidates in claimed.items():
            calls = [mention for mention in askers.calls[span, shared] if mention not in matched]
            fitting = [each for each in candidates if any(_may_answer(each, call, known_ids) for call in calls)]
            for mention, own in zip(calls, share(calls, fitting) if fitting else (), strict=False):
                matched[mention] = own
        used = {answer for own in matched.values() for answer in own}
        answers = [answer for answer in answers if answer not in used]
    return matched


class _Askers:
    """The spans that asked for calls, by what the calls have in common and by each branch that holds them."""

    def __init__(self, asked: Iterable[_Mention], key: _Key, branches: Branches) -> None:
        self._key, self._branches = key, branches
        self.calls: dict[tuple[SpanView, Hashable], list[_Mention]] = defaultdict(list)
        self._by_branch: dict[tuple[str, Hashable], list[SpanView]] = defaultdict(list)
        for mention in asked:
            if (shared := key(mention)) is not None:
                self.calls[mention.span, shared].append(mention)
        for span, shared in self.calls:
            for fork in branches.forks(span):
                self._by_branch[fork, shared].append(span)
        self._keys = {shared for _, shared in self.calls}

    def nearest(self, answer: _Mention) -> SpanView | None:
        """The span whose call the answer belongs to. None if two that ran at the same time are as near."""
        shared, span = self._key(answer), answer.span
        if shared not in self._keys:
            return None
        moment = span.end if answer.is_output else span.start  # an agent's span sums up at its end
        still_streaming = None
        for fork in self._branches.forks(span):
            spans = self._by_branch.get((fork, shared), [])
            for index in reversed(range(bisect_right(spans, moment, key=lambda each: each.start))):
                latest = spans[index]
                if latest is not span and _middle(latest) <= moment:
                    return None if index and spans[index - 1].end > latest.start else latest
                if span.kind == "tool":
                    still_streaming = still_streaming or latest
        return still_streaming


def _first_request(calls: list[_Mention], answers: list[_Mention]) -> list[list[_Mention]]:
    """Later requests only repeat what the first one was sent."""
    first = min(answers, key=lambda each: (not each.is_newest, each.span.kind != "generation", each.span.start))
    sent = [[answer] for answer in answers if answer.span is first.span]
    return sent if len(sent) == len(calls) or _are_alike(calls) else []


def _are_alike(calls: list[_Mention]) -> bool:
    return len({(mention.call.name, mention.arguments) for mention in calls}) == 1


def _attempts(calls: list[_Mention], runs: list[_Mention]) -> Iterator[list[_Mention]]:
    """Runs go to calls in order. A run that follows a failed one is its retry, if there are runs to spare."""
    if not _are_alike(calls):  # only the order tells them apart, so it must be certain
        if len(runs) != len(calls) or any(one.span.end > other.span.start for one, other in pairwise(runs)):
            return
        if any(map(_differ, calls, runs)):
            return
    spare = len(runs) - len(calls)
    attempts = []
    for run in runs:
        attempts.append(run)
        if run.call.failed_runs and spare > 0:
            spare -= 1
        else:
            yield attempts
            attempts = []


def _may_answer(answer: _Mention, asked: _Mention, known_ids: set[str]) -> bool:
    """Frameworks make up ids of their own, and fill in arguments. But not with those of another call."""
    ours, theirs = asked.call, answer.call
    if ours.id and ours.id == theirs.id:
        is_same_tool = theirs.name in ours.name or ours.name in theirs.name  # one may have a server's prefix
        return is_same_tool and not (answer.span.kind == "tool" and _differ(answer, asked))
    return not (ours.id and theirs.id in known_ids) and not _differ(answer, asked)


def _differ(one: _Mention, other: _Mention) -> bool:
    """Whether their arguments contradict each other. Defaults that were filled in do not, nor does "2" read as 2."""
    first, second = one.call.arguments, other.call.arguments
    return isinstance(first, dict) and isinstance(second, dict) and _contradict(first, second)


def _contradict(first: Json, second: Json) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return any(_contradict(first[name], second[name]) for name in first.keys() & second.keys())
    if isinstance(first, list) and isinstance(second, list):
        return len(first) != len(second) or any(map(_contradict, first, second))
    if first is None or second is None:
        return False
    return _canonical(first) != _canonical(second) and exact.as_text(first) != exact.as_text(second)


def _middle(span: SpanView) -> int:
    """For telling what came first when clocks differ a little."""
    return span.start + span.duration // 2


def _canonical(value: Json) -> Hashable:
    """The same whatever the order of keys and the spelling of numbers."""
    if isinstance(value, dict):
        return frozenset((key, _canonical(item)) for key, item in value.items())
    return tuple(map(_canonical, value)) if isinstance(value, list) else (value,)
