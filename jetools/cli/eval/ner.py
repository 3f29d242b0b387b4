from typing import Any

from jetools.cli.eval._downstream import baseline_option, probe_options
from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import NerTask


@task_command("ner", "jetools eval ner wemap.bin eng.train eng.testa eng.testb", seeded=True)
@probe_options(NerTask, "linear: an SVM per token. neural: Chiu and Nichols's BiLSTM-CNN.")
@baseline_option("the same tagger without the vectors")
def command(**options: Any) -> NerTask:
    """F1, precision and recall of a tagger of named entities, counted on whole entities.

    DATA has CoNLL's columns: a token first and its tag last, in IO, IOB1, BIO or BIOES, and a
    blank line after each sentence. Files with "train", "dev" and "test" in their names are a
    given split; any other file is cross-validated.
    """
    return NerTask(**options)
