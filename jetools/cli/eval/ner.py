"""`jetools eval ner`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import NerTask

command = task_command(
    NerTask,
    ...,
    "baseline",
    help="""F1, precision and recall of a tagger of named entities, counted on whole entities.

    DATA has CoNLL's columns: a token first and its tag last, in IO, IOB1, BIO or BIOES, and a
    blank line after each sentence. Files with "train", "dev" and "test" in their names are a
    given split; any other file is cross-validated.
    """,
    example="jetools eval ner wemap.bin eng.train eng.testa eng.testb",
)
