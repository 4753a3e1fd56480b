"""A queue's file, with every one of its pages damaged in turn."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from spanform.config import ConfigError
from spanform.service.delivery.queue.file import QueueFile
from spanform.service.delivery.queue.pages import PAGE_SIZE
from spanform.service.delivery.queue.rows import QueueRow
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.base import Batch
from spanform.service.metrics import Metrics
from tests.support.delivery import FORMAT_1, on_disk
from tests.support.service import request_of


def opened(path, metrics=None):
    return closing(QueueFile("main", path, metrics or Metrics()))


def row_of(padding, tenant="red"):
    body = request_of(1, padding=padding).SerializeToString()
    return QueueRow.of(Batch("traces", body, PROTOBUF, 1, {"x-key": tenant}), None)


def read_all(file):
    return [row for id_, *_ in list(file.store.contents()) if (row := file.read(id_))]


def overwritten(data, page, content):
    return data[: page * PAGE_SIZE] + content + data[(page + 1) * PAGE_SIZE :]


@pytest.mark.parametrize("content", [bytes(PAGE_SIZE), random.Random(1).randbytes(PAGE_SIZE)], ids=["zeros", "noise"])
def test_whichever_page_is_bad_all_rows_on_other_pages_are_read_and_new_ones_are_taken(tmp_path, content):
    rows = [row_of(padding, f"tenant-{padding}.") for padding in (0, 10, 3000, 3900, 4100, 9000, 20, 13_000, 2000)]
    with opened(tmp_path / "whole") as file:
        file.remove(file.add([row_of(9000)]))  # so that there are free pages
        first, *_ = file.add([row_of(9000), *rows])
        file.remove([first])
    data = (tmp_path / "whole").read_bytes()

    losses = []
    for page in range(len(data) // PAGE_SIZE):
        path = tmp_path / f"{page}.sqlite"
        path.write_bytes(overwritten(data, page, content))
        with opened(path) as file:
            found = read_all(file)
            new = row_of(30_000)
            assert file.read(*file.add([new])) == new
            assert file.store.requests == len(found) + 1
        assert set(found) <= set(rows)
        was_there = data[page * PAGE_SIZE :][:PAGE_SIZE]
        assert len(rows) - len(found) <= (was_there.count(b"tenant-") or b"xxxx" in was_there), page
        losses.append(len(rows) - len(found))
    assert losses[:2] == [0, 0]  # the file's header, and the root of all rows
    assert max(losses) > 1


def test_a_damaged_file_of_format_1_gives_up_what_is_whole(tmp_path):
    shutil.copy(FORMAT_1, tmp_path / "whole")
    with opened(tmp_path / "whole") as file:
        rows = read_all(file)
    for page in (0, 2):  # the header, and the table of ids
        (tmp_path / f"{page}.sqlite").write_bytes(overwritten(FORMAT_1.read_bytes(), page, bytes(PAGE_SIZE)))
        with opened(tmp_path / f"{page}.sqlite") as file:
            assert read_all(file) == rows
    assert len(rows) == 4


def test_a_file_that_was_cut_off_keeps_its_first_rows_and_counts_the_broken_one(tmp_path):
    path, metrics = tmp_path / "main.sqlite", Metrics()
    with opened(path) as file:
        file.add([row_of(10), row_of(50_000)])
    path.write_bytes(path.read_bytes()[:-10_000])
    with opened(path, metrics) as file:
        assert read_all(file) == [row_of(10)]
    labels = {"exporter": "main", "reason": "damaged"}
    assert metrics.registry.get_sample_value("spanform_spans_dropped_total", labels) == 1


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_come_and_go_in_any_order_leave_nothing(tmp_path, seed):
    chance, ids = random.Random(seed), []
    with opened(tmp_path / "main.sqlite") as file:
        for _ in range(8):
            ids += file.add([row_of(chance.choice([5, 200, 900, 6000]), "sk-live") for _ in range(60)])
            chance.shuffle(ids)
            file.remove([ids.pop() for _ in range(40)])
        file.remove(ids[1:])
        file.remove(ids[:1])
        assert [text for text in (b"sk-live", b"xxxx") if text in on_disk(tmp_path)] == []


def test_a_file_that_cannot_be_a_queue_is_refused_and_left_alone(tmp_path):
    newer, foreign, junk, used = (tmp_path / name for name in ("newer", "foreign", "junk", "used"))
    shutil.copy(FORMAT_1, newer)
    for path, statement in ((newer, "PRAGMA user_version = 2"), (foreign, "CREATE TABLE t (x)")):
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)
    junk.write_text("not a database, but somebody's notes" * 10)
    for path, message in ((newer, "has format 2"), (foreign, "not a spanform queue"), (junk, "not a database")):
        before = path.read_bytes()
        with pytest.raises(ConfigError, match=message):
            opened(path)
        assert path.read_bytes() == before
    with opened(used), pytest.raises(ConfigError, match="another process uses it"):
        opened(used)


def test_a_file_that_took_the_queues_place_is_not_overwritten(tmp_path):
    path = tmp_path / "main.sqlite"
    with opened(path) as file:
        (id_,) = file.add([row_of(10)])
        path.unlink()
        shutil.copy(FORMAT_1, path)
        with pytest.raises(OSError, match="another file"):
            file.add([row_of(20)])
        assert file.read(id_) == row_of(10)
    assert path.read_bytes() == FORMAT_1.read_bytes()
