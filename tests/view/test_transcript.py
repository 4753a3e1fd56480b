from spanform.view.transcript import Media, Structured, pieces
from tests.support.view import PIXEL, call, chat, result, say, span, tool_run, traces


def turns_of(*spans):
    """The first span's turns."""
    (trace,) = traces(*spans)
    return trace.turns[trace.spans[0]]


def answers(turns):
    return [(each.name, each.result and each.result.content) for turn in turns for each in turn.calls]


def test_results_leave_the_list_and_stand_beside_their_calls():
    history = [say("assistant", call("a", "one"), call("b", "two")), result("b", "2"), result("a", "no", is_error=True)]
    turns = turns_of(span(1, chat(history, say("assistant", call("c", "three")))))
    assert answers(turns) == [("one", ["no"]), ("two", ["2"]), ("three", None)]
    assert [[each.number for each in turn.calls] for turn in turns] == [[None, None], [1]]
    assert [each.result.is_error for each in turns[0].calls] == [True, False]


def test_calls_without_ids_take_results_by_name_and_in_order():
    asking = say("assistant", call(None, "city", n=1), call(None, "time"), call(None, "city", n=2))
    given = [result(None, text, name=name) for name, text in (("time", "noon"), ("city", "Oslo"), ("city", "Rome"))]
    assert answers(turns_of(span(1, chat([asking, *given])))) == [
        ("city", ["Oslo"]),
        ("time", ["noon"]),
        ("city", ["Rome"]),
    ]


def test_a_repeated_id_answers_the_latest_call():
    history = [say("assistant", call("0", "old")), say("user", "Skip it"), say("assistant", call("0", "new"))]
    assert answers(turns_of(span(1, chat([*history, result("0", "done")])))) == [("old", None), ("new", ["done"])]


def test_a_result_for_another_id_stays_a_turn():
    turns = turns_of(span(1, chat([say("assistant", call("a", "find")), result("z", "stray", name="find")])))
    assert answers(turns) == [("find", None)]
    assert (turns[1].role, turns[1].content) == ("tool", ["stray"])


def test_an_output_call_finds_the_tool_span_that_follows_it():
    def asking(number):
        return span(number, chat([say("user", "Roll")], say("assistant", call("0", "roll"))))

    (trace,) = traces(
        asking(1), span(2, tool_run("0", "roll", {}, "six")), asking(3), span(4, tool_run("0", "roll", {}, "two"))
    )
    first, second = (trace.turns[trace.spans[position]][-1].calls[0] for position in (0, 2))
    assert (first.result.content, first.result_span) == (["six"], trace.spans[1].id)
    assert second.result.content == ["two"]


def test_a_tool_span_without_an_id_is_found_by_name_and_arguments():
    asking = span(1, chat([say("user", "Hi")], say("assistant", call("a", "get", n=1), call("b", "get", n=2))))
    runs = [span(2, tool_run(None, "get", {"n": 2}, "second")), span(3, tool_run(None, "get", {"n": 1}, "first"))]
    assert answers(turns_of(asking, *runs)) == [("get", ["first"]), ("get", ["second"])]


def test_without_tool_spans_the_next_request_has_the_result():
    question, asking = say("user", "Hi"), say("assistant", call("a", "get"))
    spans = span(1, chat([question], asking)), span(2, chat([question, asking, result("a", "got")]))
    assert answers(turns_of(*spans)) == [("get", ["got"])]


def test_a_failed_tool_span_gives_its_status_as_the_result():
    asking = span(1, chat([say("user", "Hi")], say("assistant", call("a", "get"))))
    found = turns_of(asking, span(2, tool_run("a", "get", {}, None), error="timed out"))[-1].calls[0].result
    assert (found.content, found.is_error) == (["timed out"], True)


def test_media_survives_being_forwarded_and_read_back():
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": PIXEL}
    (turn,) = turns_of(span(1, chat([say("user", "Look", image)])))
    assert turn.content == ["Look", Media("image", f"data:image/png;base64,{PIXEL}")]
    assert (turn.content[1].inline.media_type, turn.content[1].inline.size) == ("image/png", 70)


def test_a_list_that_only_resembles_content_is_shown_whole():
    listed = [{"type": "text", "text": "a", "score": 1}]
    assert pieces(listed) == [Structured(listed)]
    assert pieces([]) == [Structured([])]
