"""`jetools-pipeline`."""

from typing import Any, NoReturn

import click

from jetools.cli.fields import settings_options
from jetools.cli.main import CONTEXT_SETTINGS, run_program
from jetools.cli.options import quiet_option, resource_options, seed_topics_option, text_options
from jetools.cli.report import findings_options
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.runtime.errors import Stopped, UsageError
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.wemap.settings import WemapSettings

_TRAINING = ("window", "dim", "topics", "seed", "deterministic", "anchor", "keep_topics")


@click.command(
    "jetools-pipeline",
    context_settings=CONTEXT_SETTINGS,
    epilog="\b\nExamples:\n  jetools-pipeline corpus/ results/ --stopwords english --topics 20\n"
    "  jetools-pipeline speeches.csv results/ --text-field speech --by year --by party\n"
    "  jetools-pipeline february/ results-2/ --init-from results/",
)
@click.argument("corpus", nargs=-1, required=True)
@click.argument("outdir")
@settings_options(
    "counting",
    VocabSettings,
    without=["format", "extend"],
    changes={
        "phrases": {"show_default": "found in the corpus"},
    },
)
@click.option("--no-phrases", is_flag=True, help="Join no words into phrases.")
@settings_options(
    "training",
    SteSettings,
    *_TRAINING,
    changes={
        "topics": {"help": "Number of topics."},
        "deterministic": {"help": "Give the same bytes each time."},
    },
)
@seed_topics_option
@click.option(
    "--init-from",
    metavar="OUTDIR|MODEL",
    help="Go on from earlier results, or from one model or another tool's vectors. --tokenizer, "
    "--dim, --window and --topics then default to theirs.",
)
@findings_options
@click.option(
    "--records/--no-records", default=False, help="Whether to keep WeMAP's counts in records.bin."
)
@click.option("--force", is_flag=True, help="Redo every stage.")
@text_options
@resource_options
@quiet_option
def command(
    corpus: tuple[str, ...],
    outdir: str,
    counting: VocabSettings,
    no_phrases: bool,
    training: SteSettings,
    seed_topics: str | None,
    init_from: str | None,
    records: bool,
    force: bool,
    text: TextOptions,
    resources: Resources,
    **findings: Any,
) -> None:
    """Turn raw text into both models and their reports.

    CORPUS is any mix of local files, folders and archives. OUTDIR gets phrases.tsv, vocab.bin,
    wemap.bin, ste.bin, report.html (on STE) and wemap.html.

    Run again, it redoes only the stages whose options or input files have changed, and goes on
    with a training run that was stopped. If you edit phrases.tsv, it uses your version.
    """
    from jetools.api.pipeline import PipelineSettings, run_pipeline

    if no_phrases and counting.phrases is not None:
        raise UsageError("--phrases and --no-phrases contradict each other. Give one of them.")
    settings = PipelineSettings(
        counting,
        CooccurSettings().inheriting(training.given),
        WemapSettings().inheriting(training.given),
        training,
        find_phrases=not no_phrases,
        keep_records=records,
        seed_topics=seed_topics,
        init_from=init_from,
        findings=findings,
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
