"""The doctor's findings in the terminal."""

from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.text import Text

from spanform.doctor.findings import Finding
from spanform.doctor.reasons import PassedOver
from spanform.view.terminal_chat import safe
from spanform.view.text import count, dollars, excerpt


def print_findings(console: Console, findings: Sequence[Finding], spans: int, calls: int) -> None:
    """Lines are left for the terminal to wrap, so that a variable or a piece of YAML can be copied whole."""
    for finding in findings:
        facts = [count(finding.count, finding.unit), finding.service, finding.library]
        heading = Text.assemble((finding.code, "bold yellow"), safe(f"  {' · '.join(filter(None, facts))}", "dim"))
        lines = [heading, safe(f"  {finding.problem}")]
        if finding.cost:
            lines.append(Text.assemble(("  Cost: ", "bold"), f"{dollars(finding.cost)} {finding.cost_meaning}"))
        lines.append(Text(f"  Example: span {finding.span_id} in trace {finding.trace_id}", "dim"))
        lines.append(Text.assemble(("  Fix: ", "bold"), safe(finding.fix)))
        if finding.config:
            lines += [Text(), *(safe(line, "cyan") for line in finding.config.splitlines())]
        console.print(*lines, "", sep="\n", soft_wrap=True)
    verdict = count(len(findings), "finding") if findings else "No findings"
    console.print(f"{verdict} in {count(spans, 'span')}, with {count(calls, 'model call')}.", soft_wrap=True)
    if not calls and not findings:
        console.print(
            "No library is tracing the model calls. Check that its instrumentation is installed, and is started "
            "before the client is made. --explain says why each span was passed over.",
            soft_wrap=True,
        )


def print_passed_over(console: Console, kinds: Mapping[PassedOver, int]) -> None:
    if kinds:
        console.print(Text("\nNot normalized", "bold"))
    for kind, spans in kinds.items():
        facts = " · ".join(filter(None, [count(spans, "span"), excerpt(kind.service)]))
        name = safe(excerpt(kind.name) or "Unnamed span")
        console.print(Text.assemble("  ", name, safe(f" ({facts})", "dim"), safe(f": {kind.reason}")), soft_wrap=True)
