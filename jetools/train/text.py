"""Opens the text that a trainer learns from, with a vocabulary that is given or counted."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING

from jetools.corpus.batches import StoredText, StreamedText, TrainingText
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import Source
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.corpus.tokens.store import TokenizedCorpus
from jetools.corpus.vocabulary.counting import count_words
from jetools.corpus.vocabulary.extending import Base, with_old_words
from jetools.corpus.vocabulary.files import load_vocabulary, read_vocabulary
from jetools.formats.container import is_container
from jetools.formats.glove_vocabulary import is_glove_vocabulary
from jetools.formats.model2vec import vectors_file
from jetools.runtime.errors import UsageError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.options import option_name
from jetools.runtime.resources import Resources

if TYPE_CHECKING:  # It is slow to import, and `jetools vocab` has no use for it.
    from jetools.vectors.updating.earlier import EarlierModel

# An update counts new words by these options of the earlier vocabulary, unless they are given.
# Its lists of words to leave out, its tokenizer, phrases and text field go with any extension.
_INHERITED = ("min_count", "max_doc_share")
# A pretrained model knows even a word that occurs once, and short texts have few others.
_WITH_PRETRAINED = {"min_count": 1, "max_vocab": 100_000}


@contextlib.contextmanager
def read_text(
    sources: list[Source],
    vocab: Location | None,
    settings: VocabSettings,
    text: TextOptions,
    resources: Resources,
    *,
    earlier: "EarlierModel | None" = None,
    named: bool = False,
) -> Iterator[TrainingText]:
    """The corpus in `sources`, read as `text` says, with the documents' names if `named`.

    With the file `vocab`, the corpus is read whenever its batches are drawn. Without, it is read
    once, here, and its words are counted by `settings`. The `earlier` model's words are kept.
    """
    if vocab is not None:
        if unused := [name for name in settings.given if name != "tokenizer"]:
            raise UsageError(
                f"{option_name(unused[0])} is for counting a vocabulary, but --vocab gives one. "
                "Leave out either."
            )
        vocabulary = load_vocabulary(vocab, settings.tokenizer, resources)
        if earlier is not None and not earlier.is_pretrained:
            vocabulary = with_old_words(vocabulary, earlier.vocabulary)
        label = Blocks(sources, text, resources).label
        yield StreamedText(vocabulary, label, display_name(vocab), text, named, sources)
        return
    base = load_base(settings, resources)
    if base is None and earlier is not None and earlier.is_pretrained:
        if "min_count" not in settings.given:
            settings = settings.inheriting(_WITH_PRETRAINED)
    elif base is None and earlier is not None:
        base = Base(earlier.vocabulary, earlier.label, is_foreign=earlier.trained is None)
        options = earlier.vocabulary.options
        settings = settings.inheriting({n: options[n] for n in _INHERITED if n in options})
    # Every shard of a corpus needs the same vocabulary, so all of it is counted.
    whole = dataclasses.replace(text, shard=None)
    with TokenizedCorpus(resources, named) as store:
        with count_words(sources, settings, whole, resources, base, store) as counted:
            vocabulary, label = counted.vocabulary(resources), counted.label
        del counted  # it holds the tally's lists of words, which training has no room for
        yield StoredText(vocabulary, label, label, text, named, store)


def load_base(settings: VocabSettings, resources: Resources) -> Base | None:
    """The words that `settings.extend` names: a vocabulary's, a model's or another tool's."""
    if settings.extend is None:
        return None
    with open_input(vectors_file(settings.extend)) as source:
        if is_container(source) or is_glove_vocabulary(source.head):
            return Base(read_vocabulary(source, settings.tokenizer, resources), source.label)
        from jetools.models import read_model  # slow to import, and `jetools vocab` rarely needs it

        return Base(read_model(source, None, resources).vocabulary, source.label, is_foreign=True)
