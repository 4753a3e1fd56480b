"""The doctor in the running service. Workers examine the requests, and the front process keeps the findings."""

from collections import Counter
from collections.abc import Sequence

from prometheus_client.core import CounterMetricFamily, Metric

from spanform.doctor.doctor import Doctor
from spanform.doctor.findings import Finding, findings_of
from spanform.policy import Policy


class LiveFindings:
    def __init__(self) -> None:
        self.doctor = Doctor()
        self.policies: Sequence[Policy] = ()

    def current(self) -> list[Finding]:
        return findings_of(self.doctor.cases(), self.policies)

    def metric(self) -> Metric:
        counts: Counter[tuple[str, str]] = Counter()
        for finding in self.current():
            counts[finding.service, finding.code] += finding.count
        family = CounterMetricFamily("spanform_doctor_findings", "What the doctor found.", labels=("service", "code"))
        for labels, count in counts.items():
            family.add_metric(labels, count)
        return family
