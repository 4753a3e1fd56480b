import pytest

from tests.support.service import Service, request_of

CORS = {
    "allowed_origins": ["https://*.Example.com/", "http://[::1]:3000"],
    "allowed_headers": ["Authorization"],
    "max_age": 7200,
}


@pytest.fixture(scope="module")
def service():
    http = {"cors": CORS, "auth": {"bearer_tokens": ["token"]}}
    with Service(config={"receivers": {"otlp": {"protocols": {"grpc": {}, "http": http}}}}) as service:
        yield service


def preflight(service, origin, headers="authorization,content-type", method="POST"):
    asking = {"Origin": origin, "Access-Control-Request-Method": method, "Access-Control-Request-Headers": headers}
    return service.post(None, headers=asking, method="OPTIONS")


@pytest.mark.parametrize("origin", ["https://app.example.com", "http://[::1]:3000"])
def test_a_listed_origin_is_allowed_without_a_token(service, origin):
    reply = preflight(service, origin)
    assert reply.status == 204
    assert {name: value for name, value in reply.headers.items() if name.startswith("Access")} == {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Allow-Credentials": "true",
        "Access-Control-Allow-Methods": "POST",
        "Access-Control-Allow-Headers": "authorization, content-type",
        "Access-Control-Max-Age": "7200",
    }


@pytest.mark.parametrize(
    "asking",
    [
        {"origin": "https://app.example.com.other.test"},
        {"origin": "http://app.example.com"},
        {"origin": "https://app.example.com", "headers": "x-other"},
        {"origin": "https://app.example.com", "method": "PUT"},
    ],
)
def test_nothing_else_is_allowed(service, asking):
    assert "Access-Control-Allow-Origin" not in preflight(service, **asking).headers


def test_the_page_may_read_successes_and_errors(service):
    for token, status in (("token", 200), ("wrong", 401)):
        reply = service.post(
            request_of(1), headers={"Origin": "https://a.example.com", "Authorization": f"Bearer {token}"}
        )
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, "https://a.example.com")
        assert reply.headers["Access-Control-Expose-Headers"] == "Retry-After"
    assert "Access-Control-Allow-Origin" not in service.post(b"", headers={"Origin": "https://other.test"}).headers
