"""Text to a model, with either trainer."""

import os
from collections.abc import Collection
from typing import Any, cast

from jetools.api.keywords import Keywords
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.reading.sources import Corpus, as_sources
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.models import Model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.options import AnySettings
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.ste.settings import SteSettings
from jetools.train.run import Request
from jetools.wemap.settings import WemapSettings


def train_wemap(
    data: Corpus | None = None,
    /,
    output: Location | None = None,
    *,
    corpus: Corpus | None = None,
    vocab: Location | None = None,
    init_from: Location | None = None,
    lexicon: Location | None = None,
    antonyms: Location | None = None,
    mpi: bool = False,
    settings: WemapSettings | None = None,
    counting: CooccurSettings | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
    checkpointing: Checkpointing | None = None,
    inherit: Collection[str] = (),
    **options: Any,
) -> Model:
    """Train word vectors, as `jetools train-wemap` does, and return the model.

    Args:
        data: Text, as one or more paths or URIs or as an iterable of token lists; or a file of
            records. It is read once.
        output: Where to write the model too. A name that ends in .vec gets word2vec's text.
        corpus: Text, in place of `data`.
        vocab: A vocabulary to use instead of counting one. GloVe's records need theirs.
        init_from: A model, or another tool's vectors, to go on from. It gives the options that
            shaped it, unless they are given here.
        lexicon: A file of related words, to draw together.
        antonyms: A file of opposites, to push apart.
        mpi: Whether to train with the other ranks, which all make this call. Only rank 0 gets
            the model, and the others get None.
        settings: The model's options, as one object.
        counting: How pairs are counted.
        text: How files are read.
        resources: The threads, memory and temporary folder.
        checkpointing: Where to save the state, and whether to resume.
        inherit: Fields of `settings` to take from `init_from` although they are set.
        options: Any option of the command, such as dim=100, window=5, min_count=2 or threads=8.
    """
    from jetools.train.wemap import train

    keywords = Keywords("train_wemap", options)
    settings = _without(keywords.take(WemapSettings, settings), inherit if init_from else ())
    counting = keywords.take(CooccurSettings, counting, without=["format"])
    if data is not None and corpus is not None:
        raise UsageError('give the text only once, as in train_wemap("corpus.txt").')
    shared = vocab, init_from, mpi, text, resources, checkpointing
    request = _request(keywords, corpus if data is None else data, output, *shared)
    lexicons = {"lexicon": lexicon, "antonyms": antonyms}
    return cast(Model, train(request, settings, counting, lexicons, is_text=data is None))


def train_ste(
    corpus: Corpus | None = None,
    output: Location | None = None,
    *,
    vocab: Location | None = None,
    init_from: Location | None = None,
    seed_topics: Location | None = None,
    mpi: bool = False,
    settings: SteSettings | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
    checkpointing: Checkpointing | None = None,
    inherit: Collection[str] = (),
    **options: Any,
) -> Model:
    """Learn word vectors and topics together, as `jetools train-ste` does, and return the model.

    Args:
        corpus: One or more paths or URIs, or an iterable of token lists. It is read once.
        seed_topics: A file of named topics with some of their words.
        options: Any option of the command, such as topics=20, min_count=2 or threads=8.

    The other arguments are as in `train_wemap`.
    """
    from jetools.train.ste import train

    keywords = Keywords("train_ste", options)
    settings = _without(keywords.take(SteSettings, settings), inherit if init_from else ())
    shared = vocab, init_from, mpi, text, resources, checkpointing
    return cast(Model, train(_request(keywords, corpus, output, *shared), settings, seed_topics))


def _request(
    keywords: Keywords,
    corpus: Corpus | None,
    output: Location | None,
    vocab: Location | None,
    init_from: Location | None,
    mpi: bool,
    text: TextOptions | None,
    resources: Resources | None,
    checkpointing: Checkpointing | None,
) -> Request:
    words = keywords.take(VocabSettings, None, without=["format", "extend"])
    text, resources = keywords.take(TextOptions, text), keywords.take(Resources, resources)
    checkpointing = keywords.take(Checkpointing, checkpointing)
    keywords.check_all_taken()
    if corpus is None:
        raise UsageError('the first argument is the corpus, such as "corpus.txt" or token lists.')
    for name, path in {"output": output, "vocab": vocab, "init_from": init_from}.items():
        if not isinstance(path, str | os.PathLike | None):
            raise UsageError(
                f"{name} must be a path, not {path!r:.40}. Options are keywords, as in dim=100, "
                "and model.save(path) gives a model a path."
            )
    sources, resources = as_sources(corpus), resources.beside(output)
    return Request(sources, output, vocab, init_from, mpi, words, text, resources, checkpointing)


def _without(settings: AnySettings, names: Collection[str]) -> AnySettings:
    return type(settings)(**{n: v for n, v in settings.given.items() if n not in names})
