"""Text and a vocabulary to an STE model."""

import dataclasses

from jetools.corpus.options import TextOptions
from jetools.corpus.reader import Corpus, read_token_batches, reader_memory
from jetools.corpus.sources import as_sources, corpus_files
from jetools.corpus.vocabulary_files import load_vocabulary
from jetools.formats.checkpoint import Checkpointer
from jetools.runtime.errors import JetoolsError
from jetools.runtime.locations import Location, display_name
from jetools.runtime.messages import counted, note
from jetools.runtime.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.runtime.training import Checkpointing
from jetools.ste.documents import Documents
from jetools.ste.memory import model_bytes, working_bytes
from jetools.ste.settings import SteSettings, option_name
from jetools.ste.survey import Survey
from jetools.ste.training import Trainer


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
) -> None:
    """Learn word vectors and topics together. `tokenizer` is for another tool's vocabulary."""
    settings, text = settings or SteSettings(), text or TextOptions()
    resources = (resources or Resources()).beside(output)
    checkpointing = checkpointing or Checkpointing()
    sources = as_sources(corpus)
    inputs = [*corpus_files(sources, text), vocab]
    checkpointing.check(output, inputs)
    with open_output(output, inputs) as stream:
        vocabulary = load_vocabulary(vocab, tokenizer)
        # The text is read before the model is made, so the two need not fit side by side.
        needed = model_bytes(vocabulary, settings)
        needed += working_bytes(vocabulary, settings, resources.threads)
        needed = max(needed, reader_memory(vocabulary, resources))
        spare = resources.spare_memory(needed, "this model")
        batches = read_token_batches(sources, vocabulary, text, resources, names=True)
        documents = Documents(batches, settings, spare * 3 // 4, resources)
        if documents.tokens < 2 * settings.topics or documents.tokens == len(documents):
            raise JetoolsError(
                f"{display_name(vocab)}: the corpus has {counted(documents.tokens, 'word')} of "
                f"this vocabulary in {counted(len(documents), 'document')}, too few to train "
                f"{counted(settings.topics, 'topic')} on. Check that the two belong together, and "
                "see --documents."
            )
        settings = settings.resolved(documents.tokens)
        note(f"training {counted(settings.epochs or 1, 'epoch')} on {documents.tokens:,} words")
        if settings.deterministic and resources.threads > 1:
            note("--deterministic: the updates run on one thread")
        identity = {
            **{option_name(name): value for name, value in dataclasses.asdict(settings).items()},
            "vocabulary": vocabulary.digest(),
            "corpus": documents.digest,
        }
        survey = Survey(documents, len(vocabulary), settings, resources.threads, spare // 4)
        trainer = Trainer(vocabulary, documents, survey, settings, resources.threads)
        trainer.run(Checkpointer(checkpointing, "ste", identity)).write(stream)
