"""`jetools-pipeline`."""

from typing import NoReturn

import click

from jetools.cli.fields import field_option
from jetools.cli.main import CONTEXT_SETTINGS, run_program
from jetools.cli.options import quiet_option, resource_options, text_options
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.runtime.errors import Stopped
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.wemap.settings import WemapSettings


@click.command(
    "jetools-pipeline",
    context_settings=CONTEXT_SETTINGS,
    epilog="\b\nExample:\n  jetools-pipeline corpus/ results/ --stopwords english --topics 20",
)
@click.argument("corpus", nargs=-1, required=True)
@click.argument("outdir")
@field_option(
    VocabSettings,
    "tokenizer",
    default="words",
    help="words is for raw text; whitespace keeps tokens as they are.",
)
@field_option(VocabSettings, "stopwords")
@field_option(VocabSettings, "min_count", help="Leave out rarer words.")
@field_option(VocabSettings, "max_vocab", help="Keep at most so many words.")
@field_option(SteSettings, "window")
@field_option(SteSettings, "dim")
@field_option(SteSettings, "topics", help="Number of topics.")
@field_option(SteSettings, "seed")
@field_option(SteSettings, "deterministic", help="Give the same bytes each time.")
@click.option("--force", is_flag=True, help="Redo every stage.")
@text_options
@resource_options
@quiet_option
def command(
    corpus: tuple[str, ...],
    outdir: str,
    tokenizer: str,
    stopwords: str | None,
    min_count: int,
    max_vocab: int | None,
    window: int,
    dim: int,
    topics: int,
    seed: int,
    deterministic: bool,
    force: bool,
    text: TextOptions,
    resources: Resources,
) -> None:
    """Turn raw text into both models and their reports.

    CORPUS is any mix of local files, folders and archives. OUTDIR gets vocab.bin, records.bin,
    wemap.bin, ste.bin, report.html (on STE) and wemap.html.

    Run again, it redoes only the stages whose options or input files have changed, and goes on
    with a training run that was stopped.
    """
    from jetools.api.pipeline import PipelineSettings, run_pipeline

    settings = PipelineSettings(
        VocabSettings(min_count, max_vocab, tokenizer, stopwords),
        CooccurSettings(window=window),
        WemapSettings(dim=dim, seed=seed, deterministic=deterministic),
        SteSettings(topics=topics, dim=dim, window=window, seed=seed, deterministic=deterministic),
    )
    try:
        run_pipeline(corpus, outdir, settings, text, resources, force)
    except Stopped as stop:
        same = "the same command without --force" if force else "the same command"
        raise Stopped(stop.exit_status - 128, f"run {same} to go on") from stop


def main() -> NoReturn:
    run_program(command)


if __name__ == "__main__":
    main()
