"""Text and a vocabulary to an STE model."""

import contextlib
import dataclasses

from jetools.checkpoint import Checkpointer
from jetools.corpus.batches import Corpus, check_room_to_read, read_token_batches, reader_memory
from jetools.corpus.reading.sources import as_sources, corpus_files
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name
from jetools.runtime.io.outputs import open_output
from jetools.runtime.memory import format_size
from jetools.runtime.messages import counted, note
from jetools.runtime.mpi import joined_ranks
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing, option_name
from jetools.runtime.simd import active_build
from jetools.ste.settings import SteSettings
from jetools.ste.training.footprint import model_bytes, with_threads_that_fit, working_bytes
from jetools.ste.training.summaries import Summarizer
from jetools.ste.training.token_store import TokenStore
from jetools.ste.training.trainer import Trainer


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
    active_build()
    with joined_ranks(mpi) as team, contextlib.ExitStack() as stack:
        inputs = [*corpus_files(sources, text), vocab]
        if team.size > 1:
            if STANDARD_STREAM in (*sources, vocab, output):
                raise UsageError("with --mpi, the standard streams are the launcher's. Name files.")
            text = dataclasses.replace(text, shard=(team.rank, team.size))
        stream = None
        if team.leads:
            checkpointing.check(output, inputs)
            stream = stack.enter_context(open_output(output, inputs))
        vocabulary = load_vocabulary(vocab, tokenizer, resources)
        needed = model_bytes(vocabulary.counts, settings, team.size)
        resources = with_threads_that_fit(vocabulary.counts, settings, resources, needed)
        needed += working_bytes(vocabulary.counts, settings, resources.threads)
        # The text is read before the model is made, so the two need not fit side by side.
        resources.spare_memory(needed, "this model")
        check_room_to_read(vocabulary, resources, 0, "reading with this vocabulary")
        spare = resources.spare_memory(max(needed, reader_memory(vocabulary, resources)))
        batches = read_token_batches(sources, vocabulary, text, resources, names=True)
        documents = TokenStore(batches, settings, spare * 3 // 4, resources)
        _check_enough_text(documents, settings, vocab)
        tokens = sum(team.gather(documents.tokens))
        settings = settings.resolved(tokens)
        note(f"training {counted(settings.epochs or 1, 'epoch')} on {tokens:,} words")
        if settings.deterministic and resources.threads > 1:
            note("--deterministic: the updates run on one thread")
        identity = {
            **{option_name(name): value for name, value in dataclasses.asdict(settings).items()},
            "vocabulary": vocabulary.digest(),
            "corpus": team.gather(documents.digest),
            "number of ranks": team.size,
        }
        summarizer = Summarizer(
            documents, len(vocabulary), settings, resources.threads, spare // 4, team
        )
        # A vocabulary that was counted on less text foretells too small a model.
        real = model_bytes(summarizer.word_counts, settings, team.size)
        real += working_bytes(summarizer.word_counts, settings, resources.threads)
        summarizer.limit_memory(
            resources.spare_memory(real, "this model") if real > needed else spare
        )
        trainer = Trainer(vocabulary, documents, summarizer, settings, resources.threads, team)
        model = trainer.run(Checkpointer(checkpointing, "ste", identity))
        if team.size > 1:
            sent = sum(team.gather(team.bytes_sent))
            note(f"{team.size} ranks exchanged {format_size(sent)} in all")
        if stream:
            model.write(stream)
        stack.close()
        note(f"trained {counted(len(vocabulary), 'word')}; last loss {model.losses[-1]:.4f}")


def _check_enough_text(documents: TokenStore, settings: SteSettings, vocab: Location) -> None:
    if documents.tokens < 2 * settings.topics or documents.tokens == len(documents):
        raise JetoolsError(
            f"{display_name(vocab)}: the corpus has {counted(documents.tokens, 'word')} of this "
            f"vocabulary in {counted(len(documents), 'document')}, too few to train "
            f"{counted(settings.topics, 'topic')} on. Check that the two belong together, and "
            "see --documents."
        )
