"""What both trainers do around their fit: open the files, inherit, finish the model and save it."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from jetools.checkpoint import Checkpointer
from jetools.corpus.batches import TrainingText
from jetools.corpus.reading.sources import Source, corpus_files
from jetools.corpus.settings import TextOptions, VocabSettings, stop_lists
from jetools.corpus.vocabulary.stopwords import stopword_files
from jetools.formats.container import Header, corrupt
from jetools.models import Model
from jetools.models.saving import write_model
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import (
    STANDARD_STREAM,
    Location,
    display_name,
    is_local_file,
    is_remote,
)
from jetools.runtime.io.outputs import Output, open_output
from jetools.runtime.memory import format_size
from jetools.runtime.messages import note
from jetools.runtime.mpi import Ranks, joined_ranks
from jetools.runtime.options import AnySettings
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.runtime.simd import active_build
from jetools.train.earlier import open_earlier
from jetools.train.steps import Step, Trained, apply_steps
from jetools.train.text import read_text
from jetools.vectors.updating.earlier import EarlierModel
from jetools.vectors.updating.settings import check_anchor


@dataclasses.dataclass(frozen=True)
class Request:
    """What a user asks of either trainer, apart from the model's own settings.

    Without a `vocab`, `words` says how to count one. Without an `output`, nothing is written.
    The leader takes the `last_steps` after the trainer's own.
    """

    sources: list[Source]
    output: Location | None
    vocab: Location | None
    init_from: Location | None
    mpi: bool
    words: VocabSettings
    text: TextOptions
    resources: Resources
    checkpointing: Checkpointing
    last_steps: Mapping[str, Step[Any]] = dataclasses.field(default_factory=dict)

    def inputs(self) -> list[Location | None]:
        lists = [*stopword_files(stop_lists(self.words.stopwords)), self.words.phrases]
        return [*corpus_files(self.sources, self.text), self.vocab, self.init_from, *lists]


@dataclasses.dataclass(frozen=True)
class Run:
    """A run under way, on one of its `ranks`. Only the leader has the `output`."""

    kind: str
    request: Request
    ranks: Ranks
    earlier: EarlierModel | None
    checkpointer: Checkpointer
    output: Output | None
    close_output: Callable[[], None]

    @property
    def resources(self) -> Resources:
        return self.request.resources

    def read_text(
        self, sources: list[Source], named: bool = False
    ) -> contextlib.AbstractContextManager[TrainingText]:
        """The text with its vocabulary, which extends the earlier model's unless one was given."""
        request = self.request
        reading = request.vocab, request.words, request.text, request.resources
        return read_text(sources, *reading, earlier=self.earlier, named=named)

    def inherit(
        self, settings: AnySettings, heritable: Callable[[EarlierModel, AnySettings], Header]
    ) -> AnySettings:
        """Fills the fields that were not given from the earlier model, if there is one.

        `heritable` picks the options of an earlier model that go on.
        """
        if self.earlier is None:
            return settings
        values = {**heritable(self.earlier, settings), "dim": self.earlier.table.dim}
        try:
            type(settings).from_stored(values)
        except UsageError as error:
            raise corrupt(self.earlier.label, str(error)) from error
        return settings.inheriting(values)

    def finish(self, model: Trained | None, steps: Mapping[str, Step[Trained]]) -> Model | None:
        """Applies the steps, and writes the output. Only the leader gets the model."""
        if self.ranks.size > 1:
            sent = sum(self.ranks.gather(self.ranks.bytes_sent))
            note(f"{self.ranks.size} ranks exchanged {format_size(sent)} in all")
        if model is None:
            return None
        with self.checkpointer.finishing(self.ranks):
            model = apply_steps(model, steps)
            if not self.ranks.leads:
                return None
            model = apply_steps(model, self.request.last_steps)
            if self.output is None or (location := self.request.output) is None:
                return Model(model, self.kind)
            finished = Model(model, self.kind, display_name(location, "the model"))
            write_model(finished, self.output, location, self.resources.threads)
            self.close_output()
        return finished


@contextlib.contextmanager
def start_run(
    kind: str, request: Request, given: Mapping[str, Any], lists: Sequence[Location | None]
) -> Iterator[Run]:
    """Refuses all that can be refused before the text is read, and claims the output.

    `given` has the model's settings that the user gave, and `lists` the trainer's own small files.
    """
    check_anchor(given.get("anchor"), request.init_from is not None)
    active_build()  # This refuses a bad JETOOLS_SIMD.
    inputs = [*request.inputs(), *lists]
    with joined_ranks(request.mpi) as ranks, contextlib.ExitStack() as stack:
        _check_streams(request, inputs, ranks)
        output = None
        if ranks.leads:
            request.checkpointing.check(request.output, inputs)
            if request.output is not None:
                output = stack.enter_context(open_output(request.output, inputs, costly=True))
        earlier = None
        if request.init_from is not None:
            earlier = open_earlier(request.init_from, request.resources)
            earlier.check_dim(given.get("dim", earlier.table.dim))
        checkpointer = Checkpointer(request.checkpointing, kind)
        yield Run(kind, request, ranks, earlier, checkpointer, output, stack.close)


def _check_streams(request: Request, inputs: list[Location | None], ranks: Ranks) -> None:
    if inputs.count(STANDARD_STREAM) > 1:
        raise UsageError("standard input can be read only once. Name the other inputs' files.")
    if ranks.size == 1:
        return
    if not all(is_local_file(name) or is_remote(name) for name in inputs if name is not None):
        raise UsageError("with --mpi, every rank reads the input. Name files, not pipes.")
    if request.output == STANDARD_STREAM:
        raise UsageError("with --mpi, standard output belongs to the launcher. Use -o FILE.")
    if len(set(ranks.gather(request.checkpointing.path is None))) > 1:
        raise JetoolsError("the ranks have different options. Give them all the same.")
