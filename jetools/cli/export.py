"""`jetools export`."""

from typing import Any

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    output_option,
    quiet_option,
    resource_options,
)
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.vectors.settings import ExportSettings, ModelOptions


@click.command(
    "export",
    epilog="\b\nExample:\n  jetools export wemap.bin --format word2vec-binary -o vectors.bin",
)
@click.argument("file", default=STANDARD_STREAM)
@output_option
@settings_options("settings", ExportSettings)
@settings_options("loading", ModelOptions)
@resource_options
@quiet_option
def command(file: str, output: str, **options: Any) -> None:
    """Write vectors in a format that another tool loads.

    FILE is a model, or vectors in any of these formats. The glove and tsv formats also take
    a vocabulary or co-occurrence records.
    """
    from jetools.api.export import export

    export(file, output, **options)
