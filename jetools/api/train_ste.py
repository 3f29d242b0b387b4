"""Text and a vocabulary to an STE model."""

import contextlib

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
from jetools.ste.training.run import train_on_text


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
) -> None:
    """Learn word vectors and topics together. `tokenizer` is for another tool's vocabulary.

    With `mpi`, every rank makes this call, and a failure on any rank aborts them all.
    """
    settings, text = settings or SteSettings(), text or TextOptions()
    resources = (resources or Resources()).beside(output)
    checkpointing = checkpointing or Checkpointing()
    sources = as_sources(corpus)
    active_build()  # Refuses a bad JETOOLS_SIMD before any text is read.
    with joined_ranks(mpi) as team, contextlib.ExitStack() as stack:
        inputs = [*corpus_files(sources, text), vocab]
        if team.size > 1 and STANDARD_STREAM in (*sources, vocab, output):
            raise UsageError("with --mpi, the standard streams are the launcher's. Name files.")
        stream = None
        if team.leads:
            checkpointing.check(output, inputs)
            stream = stack.enter_context(open_output(output, inputs, costly=True))
        vocabulary = load_vocabulary(vocab, tokenizer, resources)
        model = train_on_text(
            sources, vocabulary, display_name(vocab), settings, text, resources, checkpointing, team
        )
        if stream:
            model.write(stream)
        stack.close()
        note(f"trained {counted(len(vocabulary), 'word')}; last loss {model.losses[-1]:.4f}")
