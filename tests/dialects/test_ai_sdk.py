from tests.support.normalized import (
    asked,
    call,
    cases,
    custom,
    data,
    inline,
    linked,
    opaque_thought,
    parts_of,
    result,
    sent,
    thought,
)

URL = "https://example.com/a"
IDS = {"toolCallId": "c1", "toolName": "tide"}
SOURCE = {"type": "source", "sourceType": "url", "id": "s1", "url": URL}

BLOCKS = {
    "call": ({"type": "tool-call", **IDS, "input": {"a": 1}}, call("c1", "tide", {"a": 1}, "tool-call")),
    "version 4 call": ({"type": "tool-call", **IDS, "args": '{"a":1}'}, call("c1", "tide", {"a": 1}, "tool-call")),
    "providerExecuted is copied": (
        {"type": "tool-call", **IDS, "input": {}, "providerExecuted": False},
        call("c1", "tide", {}, "tool-call", providerExecuted=False),
    ),
    "result": (
        {"type": "tool-result", **IDS, "output": {"type": "json", "value": {"a": 1}}},
        result("c1", {"a": 1}, toolName="tide"),
    ),
    "version 4 result": (
        {"type": "tool-result", **IDS, "result": "down", "isError": True},
        result("c1", "down", toolName="tide", isError=True),
    ),
    "error": ({"type": "tool-error", **IDS, "error": "down"}, result("c1", "down", toolName="tide", isError=True)),
    "reasoning": (
        {"type": "reasoning", "text": "Hm", "providerOptions": {"anthropic": {"signature": "Eq=="}}},
        thought("Hm", meta={"anthropic": {"signature": "Eq=="}}),
    ),
    "redacted reasoning": ({"type": "redacted-reasoning", "data": "Em=="}, opaque_thought("redacted", "Em==")),
    "linked image": ({"type": "image", "image": URL}, linked(URL, "image/*")),
    "inline image": ({"type": "image", "image": "AAAA", "mimeType": "image/png"}, inline("AAAA", "image/png")),
    "image as a url object": ({"type": "image", "image": {"url": "gs://b/a"}}, linked("gs://b/a", "image/*")),
    "image as a data URI": (
        {"type": "image", "data": "data:image/gif;base64,R0"},
        linked("data:image/gif;base64,R0", "image/gif"),
    ),
    "inline file": (
        {"type": "file", "data": "JVBE", "mediaType": "application/pdf", "filename": "a.pdf"},
        inline("JVBE", "application/pdf", filename="a.pdf"),
    ),
    "file as a data object": ({"type": "file", "data": {"type": "data", "data": "JVBE"}}, inline("JVBE")),
    "linked file": ({"type": "file", "url": URL, "mediaType": "text/csv"}, linked(URL, "text/csv")),
    "image-data": ({"type": "image-data", "data": "AAAA", "mediaType": "image/png"}, inline("AAAA", "image/png")),
    "file-data": ({"type": "file-data", "data": "JVBE"}, inline("JVBE")),
    "image-url": ({"type": "image-url", "url": URL}, linked(URL, "image/*")),
    "file-url": ({"type": "file-url", "url": URL}, linked(URL)),
    "reasoning file": (
        {"type": "reasoning-file", "file": {"data": "AAAA", "mediaType": "image/png"}},
        inline("AAAA", "image/png", reasoning=True),
    ),
    "flat reasoning file": ({"type": "reasoning-file", "data": URL}, linked(URL, reasoning=True)),
    "source": (SOURCE, custom("source", SOURCE)),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


@cases(
    "request_, messages",
    {
        "text": ({"system": "Be brief.", "prompt": "Hi"}, [sent("system", "Be brief."), sent("user", "Hi")]),
        "messages": ({"prompt": [{"role": "user", "content": "Hi"}]}, [sent("user", "Hi")]),
        "beside messages": ({"prompt": "No", "messages": [{"role": "user", "content": "Hi"}]}, [sent("user", "Hi")]),
        "a list of other things": ({"prompt": [1, 2]}, [sent("user", data({"prompt": [1, 2]}))]),
    },
)
def test_prompt(request_, messages):
    assert asked(request_) == messages
