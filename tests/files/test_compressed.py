import gzip
import os

import pytest

from spanform.files.compressed import unpacked, zstd
from tests.support.trace_files import outline, read_back, request

PACKERS = pytest.mark.parametrize("pack", [gzip.compress, zstd.compress], ids=["gzip", "zstd"])


@PACKERS
def test_parts_in_a_row_are_all_read_whatever_the_file_is_called(tmp_path, pack):
    data = pack(request("a").encode() + b"\n") + pack(request("b").encode())
    assert outline(read_back(tmp_path, data, "spans.json")) == [(1, "a"), (2, "b")]


@PACKERS
def test_a_file_that_is_still_being_written_gives_what_it_has(tmp_path, pack):
    good, bad = read_back(tmp_path, pack(request("a").encode() + b"\n") + pack(request("b").encode())[:20])
    assert (good.line, bad.line, bad.reason) == (1, 2, "the compressed data ends too early")


def test_a_wrong_checksum_is_reported(tmp_path):
    data = gzip.compress(request("a").encode() + b"\n")
    assert read_back(tmp_path, data[:-8] + bytes(4) + data[-4:])[-1].reason == "the compressed data is damaged"


def test_a_pipe_gives_what_has_arrived():
    reading, writing = os.pipe()
    with open(reading, "rb") as ours, open(writing, "wb", buffering=0) as theirs:
        theirs.write(b"the first line\n")
        stream, _ = unpacked(ours)
        assert stream.readline() == b"the first line\n"
        theirs.write(b"another\n")
        assert stream.readline() == b"another\n"
