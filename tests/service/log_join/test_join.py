import asyncio
import time

from prometheus_client import CollectorRegistry

from spanform.ledger.tally import Tally
from spanform.reading.logs import ContentRecord, SpanOrigin
from spanform.service.log_join.join import LogJoin

US, THEM = b"us", b"them"


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def span(number, service="shop", scope="in-house"):
    return SpanOrigin(number.to_bytes(24), service, scope)


def records(origin, *bodies):
    return [ContentRecord(origin, body) for body in bodies]


def held(join, origin, tenant=US):
    return join.lookup(tenant, [origin.key]).get(origin.key)


def sample(join, name, **labels):
    registry = CollectorRegistry()
    registry.register(join)
    return registry.get_sample_value(f"spanform_log_join_{name}", labels)


def times_out(join, origin, tenant=US, started=0.0, **options):
    """Whether a request with this span is made to wait, when no logs come."""
    before = sample(join, "waits_total", outcome="timeout")
    assert not asyncio.run(join.wait(tenant, [origin], join.lookup(tenant, [origin.key]), started, **options))
    return sample(join, "waits_total", outcome="timeout") > before


def test_records_of_several_requests_keep_their_order_and_their_tenant():
    join = LogJoin(10_000, 60, 0)
    assert not join
    join.add(US, records(span(1), b"b") + records(span(2), b"x"))
    join.add(US, records(span(1), b"a"))
    assert join
    assert held(join, span(1)) == [b"b", b"a"]
    assert held(join, span(1), THEM) is None


def test_a_retry_adds_nothing_but_a_repeated_message_is_real():
    join = LogJoin(10_000, 60, 0)
    for _ in range(2):
        join.add(US, records(span(1), b"yes", b"sure?", b"yes"))
    join.add(US, records(span(1), b"yes", b"answer"))  # a retry that was batched anew
    assert held(join, span(1)) == [b"yes", b"sure?", b"yes", b"answer"]


def test_joined_records_stay_for_a_retry_but_make_room_first():
    join = LogJoin(25_000, 60, 0)
    big = b"x" * 10_000
    join.add(US, records(span(1), big) + records(span(2), big))
    join.settle(US, Tally(joined=[span(2)]))
    assert held(join, span(2)) == [big]

    join.add(US, records(span(3), big))
    assert [bool(held(join, span(n))) for n in (1, 2, 3)] == [True, False, True]
    assert sample(join, "evicted_records_total", reason="size") == 0

    join.add(US, records(span(4), big) + records(span(5), big * 3))
    assert [bool(held(join, span(n))) for n in (1, 3, 4, 5)] == [False, True, True, False]
    assert sample(join, "evicted_records_total", reason="size") == 2
    assert 20_000 < sample(join, "stored_bytes") <= 25_000


def test_records_expire():
    clock = Clock()
    join = LogJoin(10_000, 60, 0, clock)
    join.add(US, records(span(1), b"a", b"b"))
    clock.now = 59
    assert held(join, span(1))
    clock.now = 60
    assert (held(join, span(1)), sample(join, "stored_bytes")) == (None, 0)
    assert sample(join, "evicted_records_total", reason="age") == 2


def test_a_waiting_request_wakes_once_all_its_spans_have_records():
    async def scenario():
        join = LogJoin(10_000, 60, 600)
        join.add(US, records(span(0), b"earlier") + records(span(1), b"question"))
        had = join.lookup(US, [span(0).key, span(1).key])
        waiting = asyncio.create_task(join.wait(US, [span(1), span(2)], had, time.monotonic()))
        for tenant, origin in ((US, span(1)), (THEM, span(2)), (US, span(2))):
            await asyncio.sleep(0.01)
            assert not waiting.done()
            join.add(tenant, records(origin, b"answer"))
        return await asyncio.wait_for(waiting, 60)

    expected = {span(0).key: [b"earlier"], span(1).key: [b"question", b"answer"], span(2).key: [b"answer"]}
    assert asyncio.run(scenario()) == expected


def test_records_that_came_during_processing_are_taken_up_without_waiting():
    join = LogJoin(10_000, 60, 0)
    join.add(US, records(span(1), b"a"))
    assert asyncio.run(join.wait(US, [span(1)], {}, time.monotonic())) == {span(1).key: [b"a"]}
    assert not asyncio.run(join.wait(US, [span(1)], {}, time.monotonic() - 60))  # a trickle holds no request for ever


def test_only_a_sender_of_logs_is_waited_for():
    join = LogJoin(10_000, 60, 0.01, Clock())
    assert not times_out(join, span(1))
    join.add(US, records(span(0), b"a"))
    assert not times_out(join, span(1, service="other"))
    assert not times_out(join, span(1, scope="other"))
    assert not times_out(join, span(1), THEM)
    assert not times_out(join, span(1), deadline=0)
    assert times_out(join, span(1))


def test_a_full_batch_waits_less():
    clock = Clock()
    join = LogJoin(10_000, 600, 1, clock)
    join.add(US, records(span(0), b"a"))
    clock.now = 0.99
    assert [times_out(join, span(1), spans=spans) for spans in (512, 511)] == [False, True]


def test_an_instrumentation_known_for_logs_is_waited_for_once_before_any_came():
    join = LogJoin(10_000, 60, 0.01, Clock())
    official = span(1, scope="opentelemetry.instrumentation.openai_v2")
    assert [times_out(join, official) for _ in range(3)] == [True, False, False]


def test_a_time_out_switches_waiting_off_until_logs_are_seen_and_a_second_one_for_a_minute():
    clock = Clock()
    join = LogJoin(10_000, 600, 0.01, clock)
    for _ in range(2):
        join.add(US, records(span(0), b"a"))
        assert [times_out(join, span(1)) for _ in range(2)] == [True, False]
    join.add(US, records(span(0), b"a"))
    assert not times_out(join, span(1))
    clock.now = 61
    assert times_out(join, span(1), started=61)


def test_a_span_is_missed_only_if_its_sender_uses_logs():
    join = LogJoin(10_000, 60, 0)
    join.add(US, records(span(1), b"a") + records(span(2), b"half"))
    join.settle(US, Tally(joined=[span(1), span(2)], lacking=[span(2), span(3), span(4, scope="no content")]))
    assert [sample(join, "spans_total", outcome=outcome) for outcome in ("joined", "missed")] == [1, 2]


def test_nothing_is_left_of_cancelled_waits_or_of_countless_senders():
    async def scenario():
        join.add(US, [ContentRecord(span(n, service=str(n)), b"a") for n in range(12_000)])
        waiting = asyncio.create_task(join.wait(US, [span(0, service="11999")], {}, time.monotonic()))
        await asyncio.sleep(0)
        assert join._waiters
        waiting.cancel()
        await asyncio.wait([waiting])

    join = LogJoin(10_000, 60, 600)
    asyncio.run(scenario())
    assert (join._waiters, len(join._senders)) == ({}, 10_000)
