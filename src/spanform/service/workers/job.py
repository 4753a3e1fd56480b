"""What a worker does with one request."""

from dataclasses import dataclass
from typing import Final, NamedTuple

from google.protobuf.message import DecodeError

from spanform.doctor.symptoms import Symptom
from spanform.ledger.tally import Tally
from spanform.memo import remembering
from spanform.otlp.signals import Signal, count_items
from spanform.otlp.wire import span_keys
from spanform.pipeline import NormalizedRequest, Output, Processed, process
from spanform.policy import Policy
from spanform.reading.awaited import AwaitedLogs, Lacking, LacksContentError
from spanform.reading.logs import ContentRecord, JoinedLogs
from spanform.service.accounting.booking import FrontLedger
from spanform.service.encoding import PROTOBUF, Encoding, decode, encode, not_protobuf, parse
from spanform.service.workers.examiner import Examiner
from spanform.service.workers.front import ask
from spanform.settings import CoreSettings

_EXAMINE: Final = Examiner()


class Body(NamedTuple):
    """A request as it came off the wire."""

    signal: Signal
    data: bytes
    encoding: Encoding
    max_size: int  # after decompression
    tenant: bytes = b""
    enrich: bool = True  # false once it has cost too many workers


class Target(NamedTuple):
    policy: Policy
    encoding: Encoding


class Prepared(NamedTuple):
    items: int
    enriched: bool
    outputs: list[tuple[bytes | None, int]]  # data and items for each target; None is the body as it came
    tally: Tally
    content_records: list[ContentRecord]
    payload: bytes | None  # the incoming request as plain protobuf, if that is wanted and the body was not
    symptoms: list[Symptom]


@dataclass(frozen=True, slots=True)
class Preparer:
    """Sent to each worker once, so that a job is little more than the request's bytes."""

    settings: CoreSettings
    targets: dict[Signal, list[Target]]
    return_payload: bool = False

    def __call__(self, body: Body, logs: JoinedLogs, awaited: AwaitedLogs | None) -> Prepared | Lacking:
        """In a worker. Raises Failure."""
        with remembering(body.tenant):
            return self.prepare(body, logs, awaited, FrontLedger(ask))

    def prepare(
        self, body: Body, logs: JoinedLogs, awaited: AwaitedLogs | None, front: FrontLedger
    ) -> Prepared | Lacking:
        """Raises Failure."""
        try:
            return self._prepare(body, logs, awaited, front)
        except LacksContentError as error:
            return error.lacking
        except DecodeError:
            raise not_protobuf(body.signal) from None

    def _prepare(self, body: Body, logs: JoinedLogs, awaited: AwaitedLogs | None, front: FrontLedger) -> Prepared:
        signal, targets = body.signal, self.targets[body.signal]
        payload = decode(signal, body.data, body.encoding, body.max_size)
        policies = [target.policy for target in targets]
        symptoms: list[Symptom] = []

        def examine(spans: NormalizedRequest) -> None:
            symptoms.extend(_EXAMINE(spans))

        if body.enrich:
            done = process(signal, payload, self.settings, policies, logs, front, awaited, front, examine)
        else:
            done = _skip(signal, payload, policies)

        outputs: list[tuple[bytes | None, int]] = []
        for (output, items), (_, encoding) in zip(done.outputs, targets, strict=True):
            if not items:
                outputs.append((b"", 0))
            elif output is payload and encoding == body.encoding and encoding.format == "proto":
                outputs.append((None, items))
            else:
                outputs.append((encode(signal, output, encoding), items))
        wanted = self.return_payload and signal == "traces" and body.encoding != PROTOBUF
        return Prepared(
            done.items, body.enrich, outputs, done.tally, done.content_records, payload if wanted else None, symptoms
        )


def read_span_keys(body: Body) -> list[bytes]:
    """Raises Failure."""
    try:
        return span_keys(decode("traces", body.data, body.encoding, body.max_size))
    except DecodeError:
        raise not_protobuf("traces") from None


def _skip(signal: Signal, payload: bytes, policies: list[Policy]) -> Processed:
    """The request untouched, for those who may see it so."""
    items = count_items(parse(signal, payload))
    done = Processed(items, [Output(b"", 0) if p.restricts_content else Output(payload, items) for p in policies])
    if signal == "traces":
        done.tally.failed["poison"] = items
    return done
