"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(flag: str, metavar: str | None, explanation: str, panel: str) -> Any:
    """One that `--help` lists under the heading `panel`."""
    return typer.Option(flag, metavar=metavar, help=explanation, rich_help_panel=panel)


HomeOption = Annotated[
    Path | None,
    typer.Option("--home", help="Folder of clips, labels and models. Default: $OWCL_HOME.", metavar="DIR"),
]
ConfigOption = Annotated[Path | None, typer.Option("--config", help="Settings.", metavar="FILE.yaml")]
