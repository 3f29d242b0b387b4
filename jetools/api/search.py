"""The documents that best match a query, or one of the documents."""

import hashlib
from collections.abc import Iterable

from jetools.api.index import index
from jetools.api.load import open_index_or_model
from jetools.corpus.batches import Corpus
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import TextOptions
from jetools.formats.decoding import count_lines
from jetools.models import Model
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted
from jetools.runtime.options import option_name
from jetools.runtime.planner import plan_memory
from jetools.runtime.resources import Resources
from jetools.text_search.index import Index, as_texts, check_top
from jetools.text_search.ranking import Match
from jetools.text_search.settings import EmbedSettings
from jetools.vectors.settings import ModelOptions


def search(
    model: Index | Model | Location,
    corpus: Corpus | None = None,
    queries: str | Iterable[str] = (),
    *,
    like: str | Iterable[str] = (),
    top: int = 10,
    settings: EmbedSettings | None = None,
    loading: ModelOptions | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[Match]:
    """The best documents for each query in turn, best first, as `jetools search` finds them.

    Args:
        model: An index, a model, or the path of either.
        corpus: With a model, the documents, which are indexed for this call alone. With an index,
            it is optional, and the search is refused unless its texts are the indexed ones.
        queries: One text, or several.
        like: The names of documents that serve as further queries.
        top: How many documents to give for each query.
        settings: With a model, the columns for spelling.
        loading: How to open a model.
        text: How files are read.
        resources: The threads, memory and temporary folder.
    """
    text, resources = text or TextOptions(), resources or Resources()
    texts, names = as_texts(queries, "queries"), as_texts(like, "like")
    check_top(top)
    if not texts + names:
        raise UsageError("there is nothing to search for. Give --query, --queries or --like.")
    opened = (
        model
        if isinstance(model, Index | Model)
        else open_index_or_model(model, loading, resources)
    )
    if isinstance(opened, Model):
        if corpus is None:
            raise UsageError(
                f"{opened.label}: it is a model, and holds no documents. Name a corpus after it, "
                "or make an index with `jetools index`."
            )
        opened = index(
            corpus, model=opened, settings=settings, loading=loading, text=text, resources=resources
        )
    elif unused := [name for given in (settings, loading) if given for name in given.given]:
        raise UsageError(
            f"{opened.label}: {option_name(unused[0])} cannot change an index. Give it to "
            "`jetools index`."
        )
    elif corpus is not None:
        _check_corpus(opened, Blocks(corpus, text, resources, opened.vocabulary.text_field))
    threads = plan_memory(resources, opened.needs(len(texts + names), top)).threads
    if not names and not any(query.has_words for text in texts for query in opened.queries([text])):
        raise JetoolsError(f"the query {texts[0]!r:.60} has no word to go by. Give another.")
    return opened.search(texts, top, like=names, threads=threads)


def _check_corpus(opened: Index, blocks: Blocks) -> None:
    digest, documents = hashlib.sha256(), 0
    for piece in blocks:
        digest.update(piece.text)
        documents += count_lines(piece.text)
    if digest.hexdigest() != opened.digest:
        cause = f"the texts of {blocks.label} are not the ones that were indexed"
        if documents != len(opened):
            cause = (
                f"it has {counted(len(opened), 'document')}, but {blocks.label} has {documents:,}"
            )
        raise JetoolsError(
            f"{opened.label}: {cause}. Make it again with `jetools index`, or give the corpus and "
            "the options for reading it that it was made with."
        )
