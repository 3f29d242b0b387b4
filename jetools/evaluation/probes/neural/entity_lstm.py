"""Chiu and Nichols's tagger (2016): a BiLSTM over word vectors, case and a CNN of the letters."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import torch

from jetools.evaluation.datasets.entities import best_tags, entity_counts
from jetools.evaluation.datasets.splits import Fold
from jetools.evaluation.probes.neural import fitting
from jetools.evaluation.probes.tagger import TaggedText
from jetools.evaluation.settings import ProbeTask
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.resources import Resources

# Usual sizes for a BiLSTM-CNN tagger. They are the same for every model, so scores compare.
LETTER_DIM = 25
LETTER_FILTERS = 30
HIDDEN_UNITS = 200
DROPOUT = 0.5
BATCH = 16
# Spellings are padded to the longest, so one long URL must not set the width.
MAX_LETTERS = 24
# Without vectors, words seen this often in training get embeddings of their own. Rarer words
# share one, which thereby learns to stand for unseen words.
LEARNED_DIM, LEARNED_MIN_COUNT = 50, 2
CASES = (str.isdigit, str.islower, str.isupper, str.istitle, str.isalpha, str.isalnum)


class EntityLstm(torch.nn.Module):
    """Its input is sentences of word numbers from 1, padded with 0."""

    def __init__(
        self, words: list[str], embedding: torch.nn.Embedding, rows: Counts, tags: int
    ) -> None:
        """Word i + 1 is `words[i]`, and has row `rows[i]` of `embedding`."""
        super().__init__()
        words = ["", *words]
        alphabet = {letter: n for n, letter in enumerate(sorted(set("".join(words))), 1)}
        letters = [np.array([alphabet[c] for c in word[:MAX_LETTERS]]) for word in words]
        self.spellings = fitting.padded(letters)
        self.cases = torch.tensor([[float(is_so(word)) for is_so in CASES] for word in words])
        self.rows, self.embedding = torch.from_numpy(np.append(0, rows)), embedding
        self.letters = torch.nn.Embedding(len(alphabet) + 1, LETTER_DIM, padding_idx=0)
        self.convolution = torch.nn.Conv1d(LETTER_DIM, LETTER_FILTERS, 3, padding=1)
        width = embedding.embedding_dim + len(CASES) + LETTER_FILTERS
        self.lstms = torch.nn.ModuleList(
            torch.nn.LSTM(width, HIDDEN_UNITS, batch_first=True) for _ in ("forward", "backward")
        )
        self.dropout = torch.nn.Dropout(DROPOUT)
        self.output = torch.nn.Linear(2 * HIDDEN_UNITS, tags)

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        distinct, places = words.unique(return_inverse=True)
        letters = self.letters(self.spellings[distinct]).transpose(1, 2)
        spelt = self.convolution(letters).amax(dim=2).tanh()[places]
        inputs = self.dropout(torch.cat([self.embedding(self.rows[words]), spelt], dim=2))
        inputs = torch.cat([inputs, self.cases[words]], dim=2)
        # Each sentence is reversed within its own length, so the backward pass meets no padding
        # first. Packed sequences would do the same, several times more slowly on a CPU.
        steps, lengths = torch.arange(words.shape[1]), (words > 0).sum(dim=1, keepdim=True)
        flip = torch.arange(len(words))[:, None], (lengths - 1 - steps) % len(steps)
        states = [self.lstms[0](inputs)[0], self.lstms[1](inputs[flip])[0][flip]]
        return self.output(self.dropout(torch.cat(states, dim=2))).log_softmax(dim=2)


@dataclasses.dataclass(frozen=True)
class LstmTagger:
    """`vectors` has a row for each word of `text`; `dev` may number sentences to stop early on."""

    text: TaggedText
    vectors: Floats | None
    dev: Counts
    task: ProbeTask
    resources: Resources

    def tag(self, fold: Fold) -> list[list[str]]:
        text, lengths = self.text, np.diff(self.text.offsets)
        # From 1, as padding is 0.
        words, tags = (np.split(of + 1, text.offsets[1:-1]) for of in (text.word_of, text.tag_of))
        with fitting.seeded(self.task.seed, self.resources.threads) as generator:
            train, held = fold.train, self.dev
            if not len(held):
                train, held = fitting.hold_out(train, generator)
            network = EntityLstm(text.words, *self._embedding(train), len(text.tags))

            def scored(sentences: Counts) -> Iterator[tuple[Counts, torch.Tensor]]:
                for batch in fitting.batches(sentences, lengths, BATCH, generator):
                    yield batch, network(fitting.padded([words[s] for s in batch]))

            def losses() -> Iterator[torch.Tensor]:
                for batch, scores in scored(train):
                    wanted = fitting.padded([tags[s] for s in batch]) - 1
                    yield torch.nn.functional.nll_loss(scores.mT, wanted, ignore_index=-1)

            def predict(sentences: Counts) -> list[list[str]]:
                with torch.no_grad():
                    guesses = {
                        sentence: best_tags(row[: lengths[sentence]], text.tags)
                        for batch, scores in scored(sentences)
                        for sentence, row in zip(batch, scores.numpy(), strict=True)
                    }
                return [guesses[sentence] for sentence in sentences]

            def f1() -> float:
                gold = [text.sentences[sentence].tags for sentence in held]
                right, guessed, true = np.sum(list(map(entity_counts, gold, predict(held))), axis=0)
                return float(2 * right / max(guessed + true, 1))

            optimizer = torch.optim.NAdam(network.parameters())
            fitting.train(network, optimizer, losses, f1, self.task.epochs)
            return predict(fold.test)

    def _embedding(self, train: Counts) -> tuple[torch.nn.Embedding, Counts]:
        """The word embeddings and each word's row in them; unknown words share row 0."""
        if self.vectors is not None:
            known: AnyArray = np.count_nonzero(self.vectors, axis=1) > 0
            return fitting.frozen_embedding(self.vectors[known]), _rows(known)
        folded = np.unique([word.lower() for word in self.text.words], return_inverse=True)[1]
        seen = folded[self.text.word_of[self.text.tokens_of(train)]]
        known = np.bincount(seen, minlength=len(folded)) >= LEARNED_MIN_COUNT
        embedding = torch.nn.Embedding(int(known.sum()) + 1, LEARNED_DIM)
        embedding.weight.data *= fitting.INPUT_SPREAD
        return embedding, _rows(known)[folded]


def _rows(known: AnyArray) -> Counts:
    return np.where(known, np.cumsum(known), 0)
