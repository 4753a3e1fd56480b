import asyncio

from spanform.config.exporters import Retry
from spanform.service.delivery.queue.schedule import Schedule
from spanform.service.failure import Failure


def attempts(tenants, fails, count, reason="rejected"):
    """The ids that get the first turns."""

    async def run():
        schedule, taken = Schedule(Retry(initial_interval="1us", max_interval="1us")), []
        for tenant, ids in tenants.items():
            for id_ in ids:
                schedule.add(tenant, id_)
        for _ in range(count):
            turn = await asyncio.wait_for(schedule.next(), 30)
            taken.append(turn.id)
            if fails(turn.id, len(taken)):
                schedule.put_off(turn, Failure(reason, ""))
            else:
                schedule.finish(turn)
        return taken

    return asyncio.run(run())


def test_tenants_take_turns():
    assert attempts({"red": range(1, 100), "blue": [201, 202]}, lambda *_: False, 5) == [1, 201, 2, 202, 3]


def test_a_brief_outage_keeps_the_order():
    assert attempts({"red": [1, 2, 3]}, lambda _, number: number <= 3, 6, "unavailable") == [1, 1, 1, 1, 2, 3]


def test_a_new_request_does_not_wait_behind_a_thousand_that_always_fail():
    for reason in ("rejected", "unavailable"):
        assert 1001 in attempts({"red": range(1, 1002)}, lambda id_, _: id_ <= 1000, 50, reason)
