"""`jetools eval classify`."""

from jetools.cli.eval._frame import DATA_ENCODING, task_command
from jetools.cli.fields import settings_options
from jetools.corpus.settings import TextOptions
from jetools.evaluation.settings import ClassifyTask

_TEXT_FIELD = {
    "text_field": {
        "help": "The CSV column or JSON key that holds the text.",
        "show_default": "text, or a name like it",
    }
}
_text_options = settings_options(
    "text", TextOptions, "text_field", "encoding", changes={**_TEXT_FIELD, **DATA_ENCODING}
)

command = task_command(
    ClassifyTask,
    "features",
    "cost",
    "probe",
    "folds",
    "epochs",
    ...,
    help="""Accuracy and macro precision, recall and F1 of a classifier of documents.

    DATA is a folder or archive with a subfolder of documents, or a file of lines, for each class;
    or CSV, JSON Lines or lines of label, tab, text. Files or folders with "train" and "test" in
    their names are a given split; anything else is cross-validated.
    """,
    example="jetools eval classify ste.bin 20news-bydate.tar.gz --features per-topic",
    text_options=_text_options,
    tokenizes=True,
)
