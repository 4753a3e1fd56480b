"""The lines that `spanform normalize` prints."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Final

from spanform import jsontext
from spanform.calls.conversations import longest_conversations
from spanform.calls.model_call import ModelCall
from spanform.cli._batch import FileRun, Result
from spanform.cli._calls import CallRun
from spanform.genai_span import GenAiSpan
from spanform.jsontext import JsonObject
from spanform.ledger.entries import Entry
from spanform.otlp.json import to_json
from spanform.otlp.signals import REQUEST_TYPES
from spanform.outcomes import allowed_readings
from spanform.pipeline import process
from spanform.policy import Policy
from spanform.settings import CoreSettings
from spanform.write.records.chatml import to_chatml
from spanform.write.records.eval_record import to_eval_record
from spanform.write.records.io import to_io
from spanform.write.records.observation import repeat_marks, to_observation
from spanform.write.records.tool_columns import to_tool_columns

_RECORDS: Final[dict[str, Callable[[GenAiSpan, Entry], JsonObject]]] = {
    "io": lambda reading, entry: to_io(reading, repeat_marks(entry)).to_dict(),
    "eval": lambda reading, entry: to_eval_record(to_io(reading), to_observation(reading, entry)),
    "tool-columns": lambda reading, entry: to_tool_columns(to_io(reading)) | repeat_marks(entry),
    "chatml": lambda reading, entry: to_chatml(to_io(reading)) | repeat_marks(entry),
}
DATA_SETS: Final = ("calls", "openai-chat")


def write_data_set(files: list[Path], format: str, settings: CoreSettings, policy: Policy, output: BinaryIO) -> int:
    """Returns the number of problems, which have been reported."""
    calls = CallRun(files, settings, policy, conversations=format != "calls")
    records = map(ModelCall.to_dict, calls) if format == "calls" else longest_conversations(calls)
    output.writelines(jsontext.dumps(record) + b"\n" for record in records)
    return calls.problems


def write_requests(files: list[Path], format: str, settings: CoreSettings, policy: Policy, output: BinaryIO) -> int:
    """The same for the formats that follow their input request by request."""
    run = FileRun(files, settings, progress=not output.isatty(), needs_spans=format != "otlp")
    for result in run:
        output.writelines(line + b"\n" for line in lines(result, format, settings, policy))
        output.flush()
    return run.bad_lines


def lines(result: Result, format: str, settings: CoreSettings, policy: Policy) -> Iterator[bytes]:
    if format != "otlp":
        for reading, entry in allowed_readings(result.spans, policy) if result.spans else ():
            yield jsontext.dumps(_RECORDS[format](reading, entry))
        return
    if result.spans:
        forwarded = result.spans.forwarded(policy)
    else:
        forwarded = process(result.signal, result.payload, settings, [policy], {}).outputs[0]
    if forwarded.payload:
        yield to_json(REQUEST_TYPES[result.signal].FromString(forwarded.payload))
