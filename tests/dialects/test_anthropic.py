from tests.support.normalized import (
    answered,
    asked,
    call,
    cases,
    custom,
    inline,
    linked,
    opaque_thought,
    parts_of,
    referenced,
    reply,
    result,
    sent,
    text,
    thought,
)

CACHE = {"cache_control": {"type": "ephemeral"}}
CITATION = {"type": "char_location", "cited_text": "High at noon", "document_index": 0}
HITS = [{"type": "web_search_result", "url": "https://example.com", "title": "Tides"}]
TEXT_DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "High at noon"}}
BLOCK_DOCUMENT = {"type": "document", "source": {"type": "content", "content": [{"type": "text", "text": "High"}]}}

BLOCKS = {
    "cached text": ({"type": "text", "text": "Hi", "citations": None, **CACHE}, text("Hi", meta=CACHE)),
    "cited text": (
        {"type": "text", "text": "Noon", "citations": [CITATION]},
        text("Noon", meta={"citations": [CITATION]}),
    ),
    "tool use": (
        {"type": "tool_use", "id": "t1", "name": "tide", "input": {"a": 1}},
        call("t1", "tide", {"a": 1}, "tool_use"),
    ),
    "server tool": (
        {"type": "server_tool_use", "id": "t1", "name": "web_search", "input": {"query": "tides"}},
        call("t1", "web_search", {"query": "tides"}, "server_tool_use", providerExecuted=True),
    ),
    "mcp tool": (
        {"type": "mcp_tool_use", "id": "t1", "name": "tide", "server_name": "sea", "input": {}},
        call("t1", "tide", {}, "mcp_tool_use", providerExecuted=True, meta={"server_name": "sea"}),
    ),
    "failed result": (
        {"type": "tool_result", "tool_use_id": "t1", "content": "timeout", "is_error": True},
        result("t1", "timeout", isError=True),
    ),
    "mcp result": (
        {
            "type": "mcp_tool_result",
            "tool_use_id": "t1",
            "content": [{"type": "text", "text": "high"}],
            "is_error": False,
        },
        result("t1", "high", isError=False),
    ),
    "server result": ({"type": "web_search_tool_result", "tool_use_id": "t1", "content": HITS}, result("t1", HITS)),
    "bash result": ({"type": "bash_code_execution_result", "id": "t1", "content": "ok"}, result("t1", "ok")),
    "editor result": ({"type": "text_editor_code_execution_view_result", "content": "ok"}, result(None, "ok")),
    "thinking": ({"type": "thinking", "thinking": "Hm", "signature": "Eq=="}, thought("Hm", "Eq==")),
    "a signature alone": ({"type": "thinking", "thinking": "", "signature": "Eq=="}, thought("", "Eq==")),
    "redacted thinking": ({"type": "redacted_thinking", "data": "Em=="}, opaque_thought("redacted", "Em==")),
    "inline image": (
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}, **CACHE},
        inline("AAAA", "image/png", meta=CACHE),
    ),
    "linked image": (
        {"type": "image", "source": {"type": "url", "url": "https://example.com/a"}},
        linked("https://example.com/a", "image/*"),
    ),
    "the source's type picks its field": (
        {"type": "image", "source": {"type": "file", "file_id": "f1", "url": "https://example.com/a"}},
        referenced("f1", "image/*", meta={"url": "https://example.com/a"}),
    ),
    "uploaded document": (
        {"type": "document", "source": {"type": "file", "file_id": "f1"}, "title": "Tables"},
        referenced("f1", meta={"title": "Tables"}),
    ),
    "text document": (TEXT_DOCUMENT, custom("document", TEXT_DOCUMENT)),
    "document of blocks": (BLOCK_DOCUMENT, custom("document", BLOCK_DOCUMENT)),
    "container upload": ({"type": "container_upload", "file_id": "f1"}, referenced("f1")),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


def test_a_request_has_system_blocks_and_results_in_user_messages():
    tide = {"type": "tool_result", "tool_use_id": "t1", "content": "high"}
    request = {
        "system": [{"type": "text", "text": "Be brief.", **CACHE}],
        "messages": [{"role": "user", "content": [tide]}, {"role": "user", "content": [tide, "And?"]}],
    }
    assert asked(request) == [
        sent("system", text("Be brief.", meta=CACHE)),
        sent("tool", result("t1", "high")),
        sent("user", result("t1", "high"), "And?"),
    ]


def test_a_response_is_the_message_without_the_fields_of_the_call():
    response = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [{"type": "text", "text": "Noon"}],
        "stop_reason": "stop_sequence",
        "stop_sequence": "END",
        "usage": {"input_tokens": 3, "output_tokens": 1},
    }
    expected = reply("Noon", id="msg_1", finish=("stop", "stop_sequence"), meta={"stop_sequence": "END"})
    assert answered(response) == [expected]
