"""Text and a vocabulary to an STE model."""

import contextlib
import dataclasses
from collections.abc import Collection

from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import counted, note
from jetools.runtime.mpi import joined_ranks
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.runtime.simd import active_build
from jetools.ste.settings import SteSettings
from jetools.ste.training.seeds import read_seed_topics
from jetools.ste.training.updating import inherited_settings
from jetools.train.earlier import open_earlier
from jetools.train.ste import train_on_text
from jetools.vectors.updating.settings import check_anchor


def train_ste(
    corpus: Corpus,
    output: Location,
    *,
    vocab: Location,
    tokenizer: str | None = None,
    settings: SteSettings | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
    checkpointing: Checkpointing | None = None,
    mpi: bool = False,
    seed_topics: Location | None = None,
    init_from: Location | None = None,
    inherit: Collection[str] = (),
) -> None:
    """Learn word vectors and topics together. `tokenizer` is for another tool's vocabulary.

    `init_from` is a model to go on from. Without `settings` it gives those too, and otherwise the
    fields named in `inherit`.

    With `mpi`, every rank makes this call, and a failure on any rank aborts them all.
    """
    inherit = dataclasses.asdict(SteSettings()) if settings is None else inherit
    settings, text = settings or SteSettings(), text or TextOptions()
    resources = (resources or Resources()).beside(output)
    checkpointing = checkpointing or Checkpointing()
    sources = as_sources(corpus)
    check_anchor(settings.anchor, init_from is not None)
    active_build()  # Refuses a bad JETOOLS_SIMD before any text is read.
    with joined_ranks(mpi) as team, contextlib.ExitStack() as stack:
        inputs = [*corpus_files(sources, text), vocab, seed_topics, init_from]
        if team.size > 1 and STANDARD_STREAM in (*sources, vocab, seed_topics, output):
            raise UsageError("with --mpi, the standard streams are the launcher's. Name files.")
        stream = None
        if team.leads:
            checkpointing.check(output, inputs)
            stream = stack.enter_context(open_output(output, inputs, costly=True))
        vocabulary = load_vocabulary(vocab, tokenizer, resources)
        seeds = () if seed_topics is None else read_seed_topics(seed_topics, vocabulary)
        match = None
        if init_from is not None:
            earlier = open_earlier(init_from, resources)
            settings = inherited_settings(settings, earlier, inherit)
            match = earlier.match(vocabulary, resources)
        run = settings, text, resources, checkpointing, team
        model = train_on_text(sources, vocabulary, display_name(vocab), *run, None, seeds, match)
        if stream:
            model.write(stream)
        stack.close()
        note(f"trained {counted(len(vocabulary), 'word')}; last loss {model.losses[-1]:.4f}")
