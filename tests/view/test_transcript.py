from spanform.view import exact
from spanform.view.parts import Aside, CallPart, Media, Structured, pieces
from tests.support.view import PIXEL, awkward, call, chat, result, say, span, traces


def transcript_of(attributes):
    (trace,) = traces(span(1, attributes))
    return trace.transcripts[trace.root]


def answers(*history):
    turns = transcript_of(chat(list(history))).turns
    return [(each.name, each.result and each.result.value) for turn in turns for each in turn.calls]


def test_results_leave_the_list_and_stand_beside_their_calls():
    history = [say("assistant", call("a", "one"), call("b", "two")), result("b", "2"), result("a", "no", is_error=True)]
    assert answers(*history) == [("one", "no"), ("two", "2")]
    turns = transcript_of(chat(history, say("assistant", call("c", "three")))).turns
    assert [[each.number for each in turn.calls] for turn in turns] == [[None, None], [1]]
    assert [each.result.is_error for each in turns[0].calls] == [True, False]


def test_calls_without_ids_take_results_by_name_and_in_order():
    asking = say("assistant", call(None, "city", n=1), call(None, "time"), call(None, "city", n=2))
    given = [result(None, text, name=name) for name, text in (("time", "noon"), ("city", "Oslo"), ("city", "Rome"))]
    assert answers(asking, *given) == [("city", "Oslo"), ("time", "noon"), ("city", "Rome")]


def test_calls_that_share_an_id_take_results_by_name():
    asking = say("assistant", call("0", "city"), call("0", "time"))
    given = result("0", "noon", name="time"), result("0", "Oslo", name="city")
    assert answers(asking, *given) == [("city", "Oslo"), ("time", "noon")]


def test_a_repeated_id_answers_the_latest_call():
    history = [say("assistant", call("0", "old")), say("user", "Skip it"), say("assistant", call("0", "new"))]
    assert answers(*history, result("0", "done")) == [("old", None), ("new", "done")]


def test_a_result_for_another_id_stays_a_turn():
    asking, stray = transcript_of(chat([say("assistant", call("a", "find")), result("z", "stray", name="find")])).turns
    assert (asking.calls[0].result, stray.role, stray.parts[0].value) == (None, "tool", "stray")


def test_parts_stay_in_their_order():
    trace = awkward(2, 2)
    first, searching, last = trace.transcripts[trace.root].turns[-1].parts
    assert (first, searching.name, last) == ("First I search.", "search", "Then the answer is 5.")


def test_a_tool_that_the_provider_ran_has_its_result_within_the_answer():
    answer = say(
        "assistant",
        {"type": "compaction", "content": "So far: nothing"},
        call("s", "web_search", q="a") | {"provider_executed": True},
        {"type": "server_tool_call_response", "id": "s", "server_tool_call_response": {"type": "web", "hits": 3}},
        "Found it",
    )
    forwarded = chat([say("user", "Look")], answer)
    summary, searching, text = transcript_of(forwarded).turns[-1].parts
    assert (summary, text) == (Aside("Compaction", "So far: nothing"), "Found it")
    assert isinstance(searching, CallPart)
    assert (searching.by_provider, searching.arguments["q"], searching.result.value["hits"]) == (True, "a", 3)


def test_arguments_and_results_get_back_the_digits_and_the_layout_that_they_came_with():
    asking = say("assistant", call("a", "pay", rate=1.1), *(call(n, "cat") for n in "bcd"))
    file = '{\n\t"name": "shop"\n}\n'
    given = {"a": '{"paid": 10.50}', "b": file, "c": "[\n1]", "d": "[1]"}
    sent = chat([asking, *map(result, given, given.values())])
    calls = transcript_of({key: value.replace("1.1}", "1.10}") for key, value in sent.items()}).turns[0].calls
    assert exact.compact(calls[0].arguments) == '{"rate":1.10}'
    assert [exact.as_text(each.result.value) for each in calls] == ['{"paid":10.50}', file, "[1]", "[1]"]


def test_media_survives_being_forwarded_and_read_back():
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": PIXEL}
    (turn,) = transcript_of(chat([say("user", "Look", image)])).turns
    assert turn.parts == ["Look", Media("image", f"data:image/png;base64,{PIXEL}")]
    assert (turn.parts[1].inline.media_type, turn.parts[1].inline.size) == ("image/png", 70)


def test_a_side_that_is_no_conversation_is_shown_beside_one_that_is():
    transcript = transcript_of(chat([], say("assistant", "Hi")) | {"gen_ai.input.messages": '[{"role": "us'})
    assert (transcript.values, transcript.turns[0].parts) == ({"input": '[{"role": "us'}, ["Hi"])


def test_a_result_is_taken_apart_only_where_nothing_is_lost():
    listed = [{"type": "text", "text": "a", "score": 1}]
    assert pieces(listed) == [Structured(listed)]
    assert pieces([]) == [Structured([])]
    assert pieces('{\n\t"a": 1\n}') == ['{\n\t"a": 1\n}']
    screenshot = [{"type": "text", "text": "Done"}, {"type": "image", "mimeType": "image/png", "data": PIXEL}]
    assert pieces(screenshot) == ["Done", Media("image", f"data:image/png;base64,{PIXEL}")]
