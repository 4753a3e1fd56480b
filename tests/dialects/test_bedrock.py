import pytest

from tests.support.normalized import (
    call,
    cases,
    custom,
    inline,
    linked,
    normalized,
    opaque_thought,
    parts_of,
    reply,
    result,
    sent,
    text,
    thought,
)

USE = {"toolUseId": "t1", "name": "tide", "input": {"a": 1}}
CITATIONS = [{"title": "Tables", "sourceContent": [{"text": "High at noon"}]}]
TWO = [{"text": "high"}, {"json": {"a": 1}}]
TEXT_DOCUMENT = {"document": {"name": "notes", "format": "txt", "source": {"text": "High at noon"}}}

BLOCKS = {
    "text": ({"text": "Hi"}, text("Hi")),
    "tool use": ({"toolUse": USE}, call("t1", "tide", {"a": 1}, "toolUse")),
    "server tool": (
        {"toolUse": USE | {"type": "server_tool_use"}},
        call("t1", "tide", {"a": 1}, "toolUse", providerExecuted=True),
    ),
    "text result": ({"toolResult": {"toolUseId": "t1", "content": TWO[:1], "status": "success"}}, result("t1", "high")),
    "failed JSON result": (
        {"toolResult": {"toolUseId": "t1", "content": TWO[1:], "status": "error"}},
        result("t1", {"a": 1}, isError=True),
    ),
    "result of two blocks": ({"toolResult": {"toolUseId": "t1", "content": TWO}}, result("t1", TWO)),
    "reasoning": ({"reasoningContent": {"reasoningText": {"text": "Hm", "signature": "Eq=="}}}, thought("Hm", "Eq==")),
    "redacted reasoning": ({"reasoningContent": {"redactedContent": "Em=="}}, opaque_thought("redacted", "Em==")),
    "image": ({"image": {"format": "png", "source": {"bytes": "AAAA"}}}, inline("AAAA", "image/png")),
    "audio": ({"audio": {"format": "wav", "source": {"bytes": "UklG"}}}, inline("UklG", "audio/wav")),
    "video": (
        {"video": {"format": "mp4", "source": {"s3Location": {"uri": "s3://b/a", "bucketOwner": "123"}}}},
        linked("s3://b/a", "video/mp4", meta={"bucketOwner": "123"}),
    ),
    "document": (
        {"document": {"name": "tables", "format": "csv", "source": {"bytes": "YSxi"}}},
        inline("YSxi", "text/csv", filename="tables"),
    ),
    "document of a new format": (
        {"document": {"format": "odt", "source": {"bytes": "UEsD"}}},
        inline("UEsD", meta={"format": "odt"}),
    ),
    "text document": (TEXT_DOCUMENT, custom("document", TEXT_DOCUMENT)),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


@pytest.mark.parametrize("key", ["guardContent", "cachePoint", "searchResult"])
def test_blocks_that_are_kept_whole(key):
    assert parts_of({key: {"type": "default"}}) == [custom(key, {key: {"type": "default"}})]


def test_citations_go_on_the_first_text():
    block = {"citationsContent": {"content": [{"text": "High"}, {"text": "at noon"}], "citations": CITATIONS}}
    assert parts_of(block) == [text("High", meta={"citations": CITATIONS}), text("at noon")]


def test_a_request_and_its_response():
    request = {"system": [{"text": "Be brief."}], "messages": [{"role": "user", "content": [{"text": "Tides?"}]}]}
    response = {"output": {"message": {"role": "assistant", "content": [{"text": "High"}]}}, "stopReason": "end_turn"}
    assert normalized(request, response).to_dict()["messages"] == [
        sent("system", "Be brief."),
        sent("user", "Tides?"),
        reply("High", finish=("stop", "end_turn")),
    ]
