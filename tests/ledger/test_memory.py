"""Spans that come in different requests, or more than once."""

from dataclasses import replace

import pytest

from spanform.ledger.ledger import Ledger
from spanform.settings import CoreSettings
from tests.support.ledger import AGENT, MODEL, SDK, TOKENS, Run, call
from tests.support.spans import CHAT, CLIENT, Sent, answering, asking, usage

COST = "gen_ai.usage.cost"
CONTENT = {"gen_ai.input.messages": asking("Hi"), "gen_ai.output.messages": answering("Hello")}
INNER, OUTER = call(SDK, "r1", id=1), call("app", "r1", CONTENT, id=2)


class TestTwins:
    def test_the_one_that_has_left_keeps_the_tokens_and_the_later_its_content(self):
        run = Run()
        [first], [later] = run.send(INNER), run.send(OUTER)
        assert (first.counts()["input"], later.counts(), later[COST]) == (1000, {"input": 0, "output": 0}, 0)
        assert (later["spanform.duplicate_of"], later.said("output")) == ("0000000000000001", [("assistant", "Hello")])
        assert (run.spend.calls, run.spend.input) == (1, 1000)

    def test_a_later_one_has_the_tokens_if_the_first_had_none(self):
        run = Run()
        assert run.inputs(Sent(CHAT | MODEL | {"gen_ai.response.id": "r1"}, SDK, id=1), OUTER) == [None, 1000]
        assert (run.spend.calls, run.spend.input) == (1, 1000)

    def test_a_later_one_that_knows_of_more_carries_the_difference(self):
        fuller = call("app", "r1", usage(1500, 100), id=2)
        together, apart = Run(), Run()
        together.send(INNER, fuller)
        assert apart.inputs(INNER, fuller) == [1000, 500]
        assert (apart.spend.input, apart.spend.cost) == (1500, pytest.approx(together.spend.cost))

    @pytest.mark.parametrize("order", [1, -1])
    @pytest.mark.parametrize(
        "inner",
        [
            Sent(CHAT | MODEL, "other", id=1, parent=2, start=0.1, end=1.9, failed=True),
            Sent(CHAT | MODEL, SDK, id=1, start=0.1, end=1.9, failed=True),
        ],
        ids=["a child", "the provider's SDK"],
    )
    def test_twins_that_failed_are_one_call_and_one_error(self, inner, order):
        run = Run()
        run.inputs(*[inner, Sent(CHAT | MODEL, "app", id=2, failed=True)][::order])
        assert (run.spend.calls, run.spend.errors) == (1, 1)

    def test_an_attempt_that_failed_is_no_twin_of_the_call_that_then_succeeded(self):
        run = Run()
        failed = Sent(CHAT | MODEL, SDK, id=3, parent=2, start=0.1, end=0.5, failed=True)
        assert run.inputs(failed, replace(INNER, parent=2, start=1, end=1.9), OUTER) == [None, 1000, 0]
        assert (run.spend.calls, run.spend.errors) == (2, 1)

    def test_a_chain_of_spans_under_one_scope_is_one_call(self):
        chain = [call("flat", id=id, parent=id + 1, start=-id, end=id) for id in (1, 2, 3)]
        assert Run().inputs(*chain) == [1000, 0, 0]

    def test_a_gateway_in_another_service_is_a_twin_of_its_client(self):
        gateway = call("gateway", "r1", id=1, resource={"service.name": "gateway"}, start=0.1, end=1.9)
        assert Run().inputs(gateway, OUTER) == [1000, 0]

    def test_tenants_are_kept_apart(self):
        run = Run()
        run.send(INNER, tenant=b"one")
        run.send(INNER, tenant=b"two")
        assert run.send(OUTER, tenant=b"three")[0].counts()["input"] == 1000
        assert run.spend.calls == 3


class TestRepeats:
    def test_a_span_that_comes_again_leaves_as_before_and_counts_once(self):
        run = Run()
        first = run.send(call(SDK, "r1", usage(1000, 100, read=30), id=1), OUTER)
        assert run.send(OUTER) + run.send(call(SDK, "r1", usage(1000, 100, read=30), id=1)) == first[::-1]
        assert (run.spend.calls, run.spend.input, run.spend.cache_read) == (1, 1000, 30)

    def test_a_retry_beside_its_first_attempt_counts_once_whichever_is_answered(self):
        run = Run()
        (_, first), (_, retry) = run.begin(OUTER), run.begin(OUTER)
        run.ledger.withdraw(b"", first)
        run.acknowledge(retry)
        run.send(OUTER)
        assert (run.spend.calls, run.spend.input) == (1, 1000)

    def test_an_id_that_is_used_again_at_another_time_is_another_span(self):
        run = Run()
        run.inputs(call("app", id=1), call("app", id=1, start=5, end=6))
        assert run.spend.calls == 2


class TestRefusals:
    def test_no_twin_yields_to_a_span_that_was_refused(self):
        run = Run()
        run.ledger.withdraw(b"", run.begin(INNER)[1])
        assert run.inputs(OUTER, INNER) == [1000, 0]

    def test_a_span_whose_twin_has_yielded_meanwhile_has_the_tokens_when_it_comes_again(self):
        run = Run()
        _, refused = run.begin(INNER)
        assert run.inputs(OUTER) == [0]
        run.ledger.withdraw(b"", refused)
        assert run.inputs(INNER) == [1000]
        assert (run.spend.calls, run.spend.input) == (1, 1000)

    def test_no_agent_yields_to_a_call_that_was_refused(self):
        run = Run()
        run.ledger.withdraw(b"", run.begin(call("app", id=1, parent=2))[1])
        assert run.inputs(Sent(AGENT | TOKENS, id=2)) == [1000]


class TestAgents:
    AGENT = Sent(AGENT | MODEL | usage(2000, 200), id=9, parent=10, start=0, end=9)
    CALLS = (call("app", id=1, parent=9, start=1, end=2), call("app", id=2, parent=8, start=3, end=4))

    @pytest.mark.parametrize("kind", [1, CLIENT])
    def test_the_only_record_keeps_its_tokens(self, kind):
        assert Run().inputs(replace(self.AGENT, kind=kind)) == [2000]

    @pytest.mark.parametrize("below", CALLS, ids=["its child", "below a span that has not come"])
    def test_it_is_a_roll_up_of_a_call_in_an_earlier_request(self, below):
        assert Run().inputs(below, self.AGENT) == [1000, None]

    def test_a_call_beside_it_does_not_make_it_one(self):
        assert Run().inputs(call("app", id=1, parent=10, start=1, end=2), self.AGENT) == [1000, 2000]

    def test_calls_that_come_after_it_yield_as_far_as_it_had_their_tokens(self):
        assert Run().inputs(self.AGENT, *self.CALLS, call("app", id=3, parent=9, start=5, end=6)) == [2000, 0, 0, 1000]

    def test_they_carry_the_cost_if_it_had_no_model(self):
        before, after = Run(), Run()
        nameless = replace(self.AGENT, attributes=AGENT | usage(2000, 200))
        before.inputs(nameless, *self.CALLS)
        after.inputs(*self.CALLS, nameless)
        assert (before.spend.input, before.spend.cost) == (2000, pytest.approx(after.spend.cost))

    def test_an_agent_around_one_that_kept_its_tokens_is_a_roll_up(self):
        assert Run().inputs(self.AGENT, Sent(AGENT | usage(2000, 200), id=10, start=0, end=10)) == [2000, None]

    def test_a_model_call_that_adds_up_its_children_is_a_roll_up(self):
        attempts = [call("app", f"r{id}", id=id, parent=9, start=id, end=id + 1) for id in (1, 2)]
        run = Run()
        assert run.inputs(*attempts, call("wrapper", "r2", usage(2000, 200), id=9, end=9)) == [1000, 1000, None]
        assert run.spend.calls == 2


class TestBounds:
    def test_old_calls_are_forgotten(self):
        now = [0]
        run = Run(Ledger(max_age=60, clock=lambda: now[0]))
        run.send(INNER)
        now[0] = 61
        assert run.inputs(OUTER) == [0]
        now[0] = 200
        assert run.inputs(call("third", "r1", id=3)) == [1000]

    def test_so_are_those_that_many_others_have_followed(self):
        run = Run(Ledger(max_calls=4))
        run.inputs(INNER, *(call("busy", f"other{id}", id=id) for id in range(10, 15)))
        assert run.inputs(OUTER) == [1000]


class TestDimensions:
    SETTINGS = CoreSettings(dimensions=("team", "customer.id", "user"))
    RESOURCE = {"service.name": "shop", "team": "of the resource", "customer.id": "of the resource"}  # noqa: RUF012

    def test_the_span_comes_first_then_the_nearest_ancestor_then_the_resource(self):
        run = Run(settings=self.SETTINGS)
        run.send(Sent({"customer.id": "far", "user.id": "far"}, id=3))
        run.send(Sent({"customer.id": 7}, id=2, parent=3))
        [span] = run.send(call("app", None, {"langfuse.user.id": "own"}, id=1, parent=2, resource=self.RESOURCE))
        assert (span["team"], span["customer.id"], span["user.id"]) == ("of the resource", "7", "own")

    def test_a_span_keeps_its_own_value_and_type(self):
        [span] = Run(settings=self.SETTINGS).send(call("app", None, {"customer.id": 7}, id=1, resource=self.RESOURCE))
        assert span["customer.id"] == 7 and "user.id" not in span

    def test_ids_that_form_a_cycle_end(self):
        forwarded = Run(settings=self.SETTINGS).send(call("app", id=1, parent=2), Sent({"team": "a"}, id=2, parent=1))
        assert forwarded[0]["team"] == "a"
