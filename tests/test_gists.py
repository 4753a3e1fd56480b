from spanform.gists import NO_TEXT, Gist, GistMemory, Paid, Sighting

TRACE = b"t"


def call(span, parent, start=1, end=2, text="?", trace=TRACE, paid=None):
    return Sighting(trace, span, parent, Gist((f"{text} in",), start, (f"{text} out",), end), False, paid)


def ordinary(span, parent=b"", trace=TRACE, is_top=True):
    return Sighting(trace, span, parent, None, is_top)


def test_the_top_gets_the_first_question_and_the_last_answer_in_any_order_of_arrival():
    memory = GistMemory()
    for span in (
        call(b"2", b"m", 3, 4, "b"),
        ordinary(b"m", b"a"),
        call(b"3", b"m", 5, 6, "c"),
        call(b"1", b"m", 1, 2, "a"),
    ):
        memory.below([span])

    [gist] = memory.below([ordinary(b"a", b"r")]).values()

    assert (gist.question, gist.answer) == (("a in",), ("c out",))


def test_a_root_needs_no_line_of_parents_and_a_bystander_gets_nothing():
    memory = GistMemory()
    memory.below([call(b"1", b"lost"), call(b"2", b"m")])

    found = memory.below([ordinary(b"r"), ordinary(b"db", b"r"), ordinary(b"m", b"r", is_top=False)])

    assert found == {b"tr": Gist(("? in",), 1, ("? out",), 2), b"tm": NO_TEXT}


def test_a_request_that_comes_again_gets_the_same():
    memory = GistMemory()
    spans = [call(b"1", b"2", paid=Paid(5, 1)), call(b"2", b"r", paid=Paid(7, 2)), ordinary(b"r")]

    first = memory.below(spans)

    assert memory.below(spans) == first and first[b"t2"].paid == Paid(5, 1)


def test_tenants_are_kept_apart():
    memory = GistMemory()
    memory.below([call(b"1", b"r")], b"north")

    assert (memory.known({TRACE}, b"south"), memory.below([ordinary(b"r")], b"south")) == (set(), {})
    assert memory.known({TRACE, b"other"}, b"north") == {TRACE}


def test_text_is_forgotten_by_age_and_by_size():
    now = [0]
    memory = GistMemory(100_000, 60, lambda: now[0])
    traces = [bytes([number]) for number in range(50)]
    for trace in traces:
        memory.below([call(b"1", b"r", text="x" * 10_000, trace=trace)])

    assert memory.size <= 100_000 and memory.known(set(traces)) == set(traces[-4:])
    now[0] = 61
    assert (memory.known(set(traces)), memory.size) == (set(), 0)


def test_one_endless_trace_pushes_no_other_out_and_keeps_its_own_top():
    memory = GistMemory(6_000_000)
    memory.below([call(b"1", b"r", trace=b"quiet")])
    for number in range(1, 400):
        memory.below([call(str(number).encode(), b"agent", number, number + 1, f"{number:<20000}")])

    gist = memory.below([ordinary(b"agent", b"r")])[b"tagent"]

    assert [int(text.split()[0]) for text in gist.question + gist.answer] == [1, 399]
    assert memory.known({b"quiet"})


def test_ids_that_form_a_cycle_end():
    assert len(GistMemory().below([call(b"1", b"2", paid=Paid(1)), call(b"2", b"1", paid=Paid(2))])) == 2
