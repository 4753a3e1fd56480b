"""The part of a configuration file that applies to commands on files."""

import sys
from collections.abc import Container, Iterable
from pathlib import Path

from spanform.cli._streams import fail
from spanform.ledger.prices.book import Price
from spanform.policy import Policy
from spanform.settings import CoreSettings


def load_settings(path: Path | None, exporter: str | None = None) -> tuple[CoreSettings, Policy]:
    """The settings, and the policy of the top level or of one exporter. A bad file ends the command."""
    if path is None:
        if exporter:
            fail("--exporter needs --config")
        return CoreSettings(), Policy()

    from spanform.config import ConfigError, load_config

    try:
        config = load_config(path)
    except ConfigError as error:
        fail(str(error))
    if exporter and exporter not in config.exporters:
        fail(f"{path} has no exporter {exporter}; it has {', '.join(config.exporters) or 'none'}")
    return config.core_settings(), config.policy(config.exporters[exporter] if exporter else None)


def report_unused_rules(rules: Iterable[Price], used: Container[str | None]) -> None:
    """`used` has the labels of those that priced a call."""
    if unused := [rule.label for rule in rules if rule.label not in used]:
        print(f"spanform: no call was priced by the rule for {', '.join(unused)}", file=sys.stderr)
