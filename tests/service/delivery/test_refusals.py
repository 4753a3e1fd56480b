from spanform.service.delivery import refusals
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.base import Batch
from spanform.service.failure import Failure


def test_a_request_that_always_gets_a_500_is_given_up_after_ten_minutes(monkeypatch):
    memory = refusals.Refusals()

    def is_final(body, seconds, reason="rejected"):
        monkeypatch.setattr(refusals.time, "monotonic", lambda: seconds)
        return memory.is_final(Failure(reason, ""), Batch("traces", body, PROTOBUF, 1, {}))

    assert [is_final(b"old", seconds) for seconds in (0, 599, 600)] == [False, False, True]
    assert not is_final(b"new", 600)
    assert not is_final(b"old", 9999, "unauthenticated")
