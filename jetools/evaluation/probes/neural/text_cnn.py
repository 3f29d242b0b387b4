"""Kim's CNN-static (2014): convolutions over fixed word vectors, pooled by their maximum."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from jetools.evaluation.datasets.splits import Fold
from jetools.evaluation.probes.neural import fitting
from jetools.evaluation.settings import ProbeTask
from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.resources import Resources

# These five are the settings of Kim's paper.
WIDTHS = (3, 4, 5)
FILTERS = 100
DROPOUT = 0.5
MAX_NORM = 3.0
BATCH = 50
# Longer documents are cut, which bounds the time and memory of a batch.
MAX_TOKENS = 500


class TextCnn(torch.nn.Module):
    def __init__(self, vectors: Floats, classes: int) -> None:
        super().__init__()
        self.embedding = fitting.frozen_embedding(vectors)
        self.convolutions = torch.nn.ModuleList(
            torch.nn.Conv1d(vectors.shape[1], FILTERS, width, padding=width - 1) for width in WIDTHS
        )
        self.dropout = torch.nn.Dropout(DROPOUT)
        self.output = torch.nn.Linear(FILTERS * len(WIDTHS), classes)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        inputs = self.embedding(ids).transpose(1, 2)
        lengths = (ids > 0).sum(dim=1, keepdim=True)
        pooled = []
        for width, convolution in zip(WIDTHS, self.convolutions, strict=True):
            maps = convolution(inputs)
            # Windows that hold only padding would make a result depend on its batch.
            inside = torch.arange(maps.shape[2]) < lengths + width - 1
            pooled.append((maps * inside[:, None]).amax(dim=2).relu())
        return self.output(self.dropout(torch.cat(pooled, dim=1)))


def classify_with_cnn(
    vectors: Floats,
    documents: Sequence[Counts],
    labels: Counts,
    fold: Fold,
    task: ProbeTask,
    resources: Resources,
) -> Counts:
    """The classes guessed for the fold's test part. A document is a list of rows of `vectors`."""
    inputs = [document[:MAX_TOKENS] + 1 for document in documents]
    lengths = np.array([len(ids) for ids in inputs])
    with fitting.seeded(task.seed, resources.threads) as generator:
        network = TextCnn(vectors, int(labels.max()) + 1)
        train, held = fitting.hold_out(fold.train, generator)

        def scored(items: Counts) -> Iterator[tuple[Counts, torch.Tensor]]:
            for batch in fitting.batches(items, lengths, BATCH, generator):
                yield batch, network(fitting.padded([inputs[item] for item in batch]))

        def losses() -> Iterator[torch.Tensor]:
            for batch, scores in scored(train):
                yield torch.nn.functional.cross_entropy(scores, torch.from_numpy(labels[batch]))
                network.output.weight.data.renorm_(2, 0, MAX_NORM)

        def predict(items: Counts) -> Counts:
            guesses = np.zeros_like(labels)
            with torch.no_grad():
                for batch, scores in scored(items):
                    guesses[batch] = scores.argmax(dim=1).numpy()
            return guesses[items]

        def accuracy() -> float:
            return float(np.mean(predict(held) == labels[held]))

        optimizer = torch.optim.Adadelta(network.parameters(), rho=0.95)
        fitting.train(network, optimizer, losses, accuracy, task.epochs)
        return predict(fold.test)
