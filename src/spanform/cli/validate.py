"""`spanform validate`"""

from pathlib import Path
from typing import Annotated

import typer

from spanform.cli._streams import fail


def validate(file: Annotated[Path, typer.Argument(metavar="FILE", help="A YAML configuration.")]) -> None:
    """Check a configuration file and the certificates that it names."""
    from spanform.config import ConfigError, load_config
    from spanform.config.checks import check_for_serving

    try:
        config = load_config(file)
        check_for_serving(config)
    except ConfigError as error:
        fail(str(error))
    print(f"{file} is valid")
    for name, conventions in config.conventions_by_exporter().items():
        print(f"  {name}: conventions: {conventions}")
