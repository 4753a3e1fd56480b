"""Changes to a request that has left the pipeline. This is CPU work, so it runs in the workers."""

from typing import Final

from spanform.policy import Limits, Policy, apply_policy
from spanform.service.encoding import Encoding, decode, encode, split
from spanform.service.exporters.base import Batch
from spanform.settings import CoreSettings, registry_for

_SMALLEST_ATTRIBUTE: Final = 512
_WORTH_A_TRY: Final = 0.75  # of the size that was too large, so that a few attempts find any limit


def conform(batch: Batch, policy: Policy, encoding: Encoding, settings: CoreSettings) -> Batch:
    """The batch as an exporter with this policy and encoding takes it. It may have no items left."""
    payload, items = decode(batch.signal, batch.body, batch.encoding), batch.items
    if batch.policy != policy:
        payload, items = _restricted(batch, payload, policy, settings)
    return Batch(batch.signal, encode(batch.signal, payload, encoding), encoding, items, batch.headers, policy)


def halve(batch: Batch) -> list[Batch]:
    return [batch._replace(body=body, items=items) for body, items in split(batch.signal, batch.body, batch.encoding)]


def shorten(batch: Batch, settings: CoreSettings) -> list[Batch]:
    """One item with digests for its media and, if that is not enough, less text. Nothing if it gets no smaller."""
    payload = decode(batch.signal, batch.body, batch.encoding)
    shorter, _ = _restricted(batch, payload, Policy(limits=Limits(digest_media=True)), settings)
    limit = len(shorter)
    while len(shorter) > len(payload) * _WORTH_A_TRY and limit > _SMALLEST_ATTRIBUTE:
        limit = max(limit // 2, _SMALLEST_ATTRIBUTE)
        shorter, _ = _restricted(batch, shorter, Policy(limits=Limits(attribute=limit)), settings)
    return [batch._replace(body=encode(batch.signal, shorter, batch.encoding))] if len(shorter) < len(payload) else []


def _restricted(batch: Batch, payload: bytes, policy: Policy, settings: CoreSettings) -> tuple[bytes, int]:
    return apply_policy(batch.signal, payload, batch.items, policy, (), registry_for(settings.sources))
