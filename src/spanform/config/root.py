"""The whole configuration."""

from typing import Self

from pydantic import Field, model_validator

from spanform.config.base import MIB, Duration, Section, Size, error_at
from spanform.config.exporters import Exporters
from spanform.config.network import Address, Endpoint
from spanform.config.normalization import NormalizationConfig
from spanform.config.policy import TopLevelPolicyConfig
from spanform.config.receivers import Receivers
from spanform.config.ui import UiConfig
from spanform.ledger.dimensions import attribute_of
from spanform.ledger.ledger import MAX_CALLS


class AdminConfig(Section):
    endpoint: Endpoint = Address("localhost", 9464)
    """Where `/metrics`, `/healthz` and `/readyz` are served."""


class ShutdownConfig(Section):
    delay: Duration = 0.0
    """How long requests are still taken after readiness has begun to fail."""
    timeout: Duration = 20.0
    """How long the requests in flight then have to finish."""


class LogJoinConfig(Section):
    max_size: Size = 64 * MIB
    """Memory for log records whose spans may still come."""
    max_age: Duration = 600.0
    """How long a record is kept."""
    wait: Duration = 2.0
    """How long a request of spans may wait for its log records. `0` is never."""


class MetricsConfig(Section):
    max_label_sets: int = Field(default=500, gt=0)
    """Combinations of labels that get series of their own."""
    max_label_length: int = Field(default=128, gt=0)
    """Longer label values are cut."""
    root_wait: Duration = 45.0
    """With `dimensions`, a call's count waits for its root span until its trace has been quiet for this long."""


class LedgerConfig(Section):
    max_calls: int = Field(default=MAX_CALLS, ge=2)
    """Model calls that are remembered, to find their twins. Ten times as many span ids are, to count each once."""
    max_age: Duration = Field(default=900.0, gt=0)
    """How long they are remembered."""


class Config(TopLevelPolicyConfig, NormalizationConfig):
    receivers: Receivers = Receivers()
    exporters: Exporters = Field(default_factory=dict)
    admin: AdminConfig = AdminConfig()
    workers: int | None = Field(default=None, gt=0, le=256)
    """Worker processes. Unset means one for each CPU that the process may use."""
    worker_timeout: Duration = Field(default=30.0, gt=0, le=3600)
    """A worker that spends longer on one request is replaced."""
    min_worker_request: Size = 16 * 1024
    """A smaller, uncompressed request is handled by the front process while that has time. `1` means never."""
    max_in_flight: Size = 32 * MIB
    """For each signal, the bytes of unanswered requests beyond which new ones are refused with a retry delay."""
    shutdown: ShutdownConfig = ShutdownConfig()
    log_join: LogJoinConfig = LogJoinConfig()
    ledger: LedgerConfig = LedgerConfig()
    metrics: MetricsConfig = MetricsConfig()
    ui: UiConfig = UiConfig()

    def dimension_keys(self) -> tuple[str, ...]:
        return tuple(map(attribute_of, self.dimensions))

    def conventions_by_exporter(self) -> dict[str, str]:
        """As text, for each exporter that takes traces."""
        return {
            name: ", ".join(self.policy(exporter).conventions)
            for name, exporter in self.exporters.items()
            if "traces" in exporter.signals
        }

    @model_validator(mode="after")
    def _policies_can_be_followed(self) -> Self:
        for name, exporter in self.exporters.items():
            try:
                self.policy(exporter)
            except ValueError as error:
                raise error_at(("exporters", name), str(error)) from None
        return self
