"""`jetools export`."""

import click

from jetools.cli.model_options import model_options
from jetools.cli.options import option_group, output_option, quiet_option, resource_options
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources
from jetools.vectors.settings import EXPORT_FORMATS, ExportSettings, ModelOptions

export_options = option_group(
    "settings",
    ExportSettings,
    format=click.option(
        "--format",
        type=click.Choice(EXPORT_FORMATS),
        default=ExportSettings.format,
        help="projector also writes the words, to NAME.metadata.tsv for -o NAME.tsv.",
    ),
    senses=click.option(
        "--senses",
        is_flag=True,
        help="Write a row, named word#topic, for each topic in which STE saw a word.",
    ),
)


@click.command(
    "export",
    epilog="\b\nExample:\n  jetools export wemap.bin --format word2vec-binary -o vectors.bin",
)
@click.argument("file", default=STANDARD_STREAM)
@output_option
@export_options
@model_options
@resource_options
@quiet_option
def command(
    file: str, output: str, settings: ExportSettings, loading: ModelOptions, resources: Resources
) -> None:
    """Write vectors in a format that another tool loads.

    FILE is a model, or vectors from word2vec, GloVe or fastText. The glove and tsv formats also
    take a vocabulary or co-occurrence records.
    """
    from jetools.api.export import export

    export(file, output, settings=settings, loading=loading, resources=resources)
