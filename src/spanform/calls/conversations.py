"""Each conversation once, in its longest form. An agent sends its whole history again with every turn."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from spanform import jsontext
from spanform.calls.model_call import ModelCall
from spanform.jsontext import JsonObject
from spanform.write.records.openai_chat import to_openai_chats, to_openai_tools


def longest_conversations(calls: Iterable[ModelCall]) -> Iterator[JsonObject]:
    """OpenAI chat lines for the successful calls that no other call continues, in the order of the calls."""
    with closing(sqlite3.connect("")) as database:  # a temporary one, which spills to disk
        database.execute("CREATE TABLE chats (digest PRIMARY KEY, messages, tools)")
        database.execute("CREATE TABLE continued (digest PRIMARY KEY) WITHOUT ROWID")
        for call in calls:
            if call.status == "error":
                continue
            tools = jsontext.dumps(to_openai_tools(call.tool_definitions))
            for messages in to_openai_chats(call.messages):
                *earlier, whole = _digests(messages)
                row = (whole, jsontext.dumps(messages), tools)
                database.execute("INSERT OR IGNORE INTO chats VALUES (?, ?, ?)", row)
                database.executemany("INSERT OR IGNORE INTO continued VALUES (?)", zip(earlier))
        for (text,) in database.execute("SELECT messages FROM chats WHERE digest NOT IN continued ORDER BY rowid"):
            messages = jsontext.loads(text.decode())
            offered = _tools_of_every_turn(database, messages)
            yield {"messages": messages, "tools": offered} if offered else {"messages": messages}


def _tools_of_every_turn(database: sqlite3.Connection, messages: list[JsonObject]) -> list[JsonObject]:
    """The last turn is often offered no tools, to force an answer."""
    by_name = {}
    for digest in _digests(messages):
        for (tools,) in database.execute("SELECT tools FROM chats WHERE digest = ?", (digest,)):
            by_name.update({tool["function"]["name"]: tool for tool in jsontext.loads(tools.decode())})
    return list(by_name.values())


def _digests(messages: list[JsonObject]) -> Iterator[bytes]:
    """One for the conversation up to each answer. Ids, key order and outer spaces may differ in a history."""
    so_far = hashlib.sha256()
    for message in messages:
        content = message.get("content", "")
        functions = (call["function"] for call in message.get("tool_calls", ()))
        calls = [(function["name"], jsontext.decode(function["arguments"])) for function in functions]
        said = jsontext.decode(content.strip()) if isinstance(content, str) else content
        so_far.update(json.dumps([message["role"], said, calls], sort_keys=True).encode())
        if message["role"] == "assistant":
            yield so_far.digest()[:16]
