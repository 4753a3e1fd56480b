import gzip

import pytest

from spanform.files.requests import read_requests
from tests.support.trace_files import outline, request


@pytest.mark.parametrize(
    "oldest_first",
    [
        ["spans-2026-01-31T08-00-00.000.json", "spans-2026-02-01T07-00-00.000.json.gz", "spans.json"],
        ["spans.json.10.gz", "spans.json.2.gz", "spans.json.1", "spans.json.0", "spans.json"],
        ["2026/01/spans", "2026/02/spans"],
    ],
    ids=["collector", "logrotate", "subfolders"],
)
def test_rotated_files_are_read_oldest_first(tmp_path, oldest_first):
    for name in reversed(oldest_first):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(request(name).encode()))
    assert [name for _, name in outline(read_requests(tmp_path))] == oldest_first


def test_hidden_and_empty_files_are_left_out_and_any_other_is_reported(tmp_path):
    (tmp_path / ".git").mkdir()
    for name, text in {".git/HEAD": "x", ".DS_Store": "x", "a": "", "b": request("b"), "notes": "x"}.items():
        (tmp_path / name).write_text(text)
    assert outline(read_requests(tmp_path)) == [(1, "b"), (1, None)]


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(OSError, match="the folder has no file"):
        list(read_requests(tmp_path))
