"""What both networks share: their input vectors, batches, and training with early stopping."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.progress import Progress
from jetools.runtime.threads import spans

# Epochs without a gain before training stops; several, as a small held-out set's score is noisy.
PATIENCE = 5
# The standard deviation to which input vectors are scaled. Tools' vectors differ tenfold in length,
# which would otherwise act as a learning rate.
INPUT_SPREAD = 0.3


@contextlib.contextmanager
def seeded(seed: int, threads: int) -> Iterator[np.random.Generator]:
    """PyTorch's random state and thread count belong to the caller, so both are put back."""
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield np.random.default_rng(seed)
    finally:
        torch.set_num_threads(threads_before)


def frozen_embedding(vectors: Floats) -> torch.nn.Embedding:
    """Row i + 1 is `vectors[i]`, centred and scaled; row 0, for padding, is zero."""
    centred = vectors - vectors.mean(axis=0)
    scaled = centred * (INPUT_SPREAD / (centred.std() or 1))
    rows = np.vstack([np.zeros_like(scaled[:1]), scaled]).astype(np.float32)
    return torch.nn.Embedding.from_pretrained(torch.from_numpy(rows), freeze=True)


def padded(rows: Sequence[Counts], least: int = 1) -> torch.Tensor:
    table = np.zeros((len(rows), max(least, *map(len, rows))), np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table)


def batches(
    items: Counts, lengths: Counts, size: int, generator: np.random.Generator
) -> list[Counts]:
    """Items of about the same length together, which wastes little on padding; in random order."""
    # Random factors on the lengths give different batches in each epoch.
    jittered = lengths[items] * generator.uniform(0.7, 1.3, len(items))
    ordered = items[np.argsort(jittered)]
    groups = [ordered[span] for span in spans(len(items), size)]
    return [groups[number] for number in generator.permutation(len(groups))]


def hold_out(items: Counts, generator: np.random.Generator) -> tuple[Counts, Counts]:
    """Nine tenths to train on, and a tenth to tell when to stop."""
    shuffled = generator.permutation(items)
    tenth = len(items) // 10
    return (shuffled[tenth:], shuffled[:tenth]) if tenth else (items, items)


def train(
    network: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    epoch_losses: Callable[[], Iterator[torch.Tensor]],
    validate: Callable[[], float],
    epochs: int,
) -> None:
    """Leaves the network as it was after its best epoch, ready to predict."""
    best_score, best_epoch, best_state = -np.inf, 0, None
    with Progress("training the network", epochs, "epochs") as progress:
        for epoch in range(epochs):
            network.train()
            losses = []
            for loss in epoch_losses():
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                losses.append(loss.item())
            network.eval()
            with torch.no_grad():
                score = validate()
            progress.advance(1, float(np.mean(losses)))
            # A tie counts as progress: a tagger scores 0 in the epochs before it marks any entity.
            if score >= best_score:
                best_score, best_epoch = score, epoch
                best_state = copy.deepcopy(network.state_dict())
            elif epoch - best_epoch >= PATIENCE:
                break
    network.load_state_dict(best_state)
