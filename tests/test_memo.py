from spanform.memo import Memo, remembering


def test_tenants_share_no_entries():
    memo = Memo(1_000_000)
    with remembering(b"a"):
        memo.put("key", "value", 10)
    with remembering(b"b"):
        assert memo.get("key") is None
    assert memo.get("key") is None
    with remembering(b"a"):
        assert memo.get("key") == "value"


def test_nothing_is_kept_unless_asked_for():
    memo = Memo(1_000_000)
    memo.put("key", "value", 10)
    assert memo.get("key") is None


def test_what_is_in_use_stays_and_the_rest_is_bounded_in_bytes():
    memo = Memo(100_000)
    with remembering():
        memo.put("in use", True, 1000)
        memo.put("too large", True, 50_000)
        assert memo.get("too large") is None
        for number in range(1000):
            memo.put(number, True, 1000)
            assert memo.get("in use")
        assert 0 < sum(memo.get(number) is not None for number in reversed(range(1000))) <= 100
