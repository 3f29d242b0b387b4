"""STE's maths in plain NumPy and float64, drawing the kernels' random numbers."""

import numpy as np
from scipy.special import expit, log_expit, logsumexp, softmax

MASK = 2**64 - 1


class SplitMix:
    def __init__(self, seed, stream):
        self.state = seed
        self.state = self.mix(self.next() ^ stream)

    @staticmethod
    def mix(bits):
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & MASK
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
        return bits ^ bits >> 31

    def next(self):
        self.state = self.state + 0x9E3779B97F4A7C15 & MASK
        return self.mix(self.state)


class Twin:
    """Dense parameters: shared[side][word] and offsets[side][word, topic], side 0 the inputs."""

    def __init__(self, vectors, sampling, settings, prior=None):
        self.sampling, self.settings, self.anchor = sampling, settings, prior
        self.means = prior and Twin(prior.means, sampling, settings)
        pairs, sides = vectors.index, (vectors.input, vectors.output)
        self.stored = np.zeros((len(sampling.keep), settings.topics), bool)
        self.stored[pairs.words, pairs.topics] = True
        self.shared = np.array([side.shared for side in sides], float)
        self.offsets = np.zeros((2, *self.stored.shape, self.shared.shape[2]))
        self.offsets[:, self.stored] = [side.offsets for side in sides]
        self.signs = np.array([1] + [-1] * settings.negative)
        self.weights = np.array([1] + [settings.negative_weight] * settings.negative)

    def negatives(self, random):
        drawn = []
        for _ in range(self.settings.negative):
            bits = random.next()
            word = (bits >> 32) * len(self.stored) >> 32
            threshold, alias = self.sampling.noise[word]
            drawn.append(word if bits & 0xFFFFFFFF < threshold else int(alias))
        return drawn

    def survives(self, word, random):
        return (random.next() >> 40) / 2**24 < self.sampling.keep[word]

    def reach(self, random):
        window = self.settings.window
        return (
            1 + ((random.next() >> 32) * window >> 32) if self.settings.dynamic_window else window
        )

    def rows(self, side, words, topics):
        """[word, live topic, column]"""
        return self.shared[side][words, None] + self.offsets[side][words][:, topics]

    def prior(self, shares):
        same = self.settings.same_topic_chance
        return same * np.diag(shares) + (1 - same) * np.outer(shares, shares)

    def scores(self, inputs, outputs):
        return np.einsum("izk,oyk->izyo", inputs, outputs) * self.signs

    def log_likelihoods(self, inputs, outputs):
        """Eq. 9, as [input, z, z']."""
        return log_expit(self.scores(inputs, outputs)) @ self.weights

    def posterior(self, logs, shares):
        marginals = logsumexp(logs, axis=(1, 2), b=self.prior(shares), keepdims=True)
        return self.prior(shares) * np.exp(logs - marginals), marginals.sum()

    def train(self, ids, topics, shares, rate, random):
        """Returns the new shares, and the loss of every window with its number of pairs."""
        kept = [word for word in ids if self.survives(word, random)]
        window, held, usage, losses = self.settings.window, {}, 0, []
        noise = SplitMix(0, 0)
        noise.state, used = random.next(), []
        for front in range(len(kept) + 2 * window):
            if front < len(kept):
                held[front] = self.take(0, kept[front], topics)
            if 0 <= (centre := front - window) < len(kept):
                reach = self.reach(random)
                near = [t for t in held if t != centre and abs(t - centre) <= reach]
                for group in [near] if self.settings.shared_negatives else [[t] for t in near]:
                    again = self.settings.shared_negatives and len(used) // 32 % 4
                    used.append(used[-32] if again else self.negatives(noise))
                    words = [kept[centre], *used[-1]]
                    outputs = [self.take(1, word, topics) for word in words]
                    posterior, log = self.step([held[t] for t in group], outputs, shares, rate)
                    usage += posterior.sum(axis=0)
                    losses.append((centre, -log, len(group)))
                    for output in outputs:
                        self.put_back(1, output, topics, shares, rate)
            if front >= 2 * window:
                self.put_back(0, held.pop(front - 2 * window), topics, shares, rate)
        return (usage.sum(axis=0) + usage.sum(axis=1)) / (2 * usage.sum()), np.array(losses)

    def take(self, side, word, topics):
        rows = self.rows(side, [word], topics)[0]
        return {"word": word, "rows": rows, "before": rows.copy(), "uses": 0}

    def step(self, held_inputs, held_outputs, shares, rate):
        inputs, outputs = (np.array([h["rows"] for h in hs]) for hs in (held_inputs, held_outputs))
        posterior, log = self.posterior(self.log_likelihoods(inputs, outputs), shares)
        for _ in range(self.settings.inner_iterations):
            slopes = expit(-self.scores(inputs, outputs)) * self.signs * self.weights
            steps = rate * slopes * posterior[..., None]
            for z, y in np.argwhere(self.prior(shares)):
                for four in (slice(o, o + 4) for o in range(0, len(outputs), 4)):
                    block, before = steps[:, z, y, four], inputs[:, z].copy()
                    inputs[:, z] += block @ outputs[four, y]
                    outputs[four, y] += block.T @ before
        for held, rows in zip([*held_inputs, *held_outputs], [*inputs, *outputs], strict=True):
            held.update(rows=rows, uses=held["uses"] + 1)
        return posterior, log

    def put_back(self, side, held, topics, shares, rate):
        word, tied = held["word"], self.settings.tied
        for topic, share, moved in zip(topics, shares, held["rows"] - held["before"], strict=True):
            if self.stored[word, topic] and 0 < self.settings.longest_move < np.linalg.norm(moved):
                moved *= self.settings.longest_move / np.linalg.norm(moved)
            to_offset = (0.5 if tied else 1) * self.stored[word, topic]
            offset = self.offsets[side][word, topic]
            pull = tied * rate * self.settings.shrinkage * share * held["uses"] * offset
            offset += to_offset * (moved - pull)
            self.shared[side][word] += (1 - to_offset) * moved
        if self.anchor:
            strength = rate * self.anchor.stiffness[side] * self.anchor.pulls[word] * held["uses"]
            rows = [(self.shared[side][word], self.means.shared[side][word], strength)]
            for topic, share in zip(topics, shares, strict=True):
                pair = side, word, topic
                rows.append((self.offsets[pair], self.means.offsets[pair], strength * share))
            for row, mean, pull in rows:
                row[:] = (row + pull * mean) / (1 + pull)

    def fit(self, ids, topics, shares, windows, iterations, random):
        passed, logs = np.cumsum(self.sampling.keep[ids], dtype=float), []
        for centre in np.searchsorted(passed, (np.arange(windows) + 0.5) * passed[-1] / windows):
            reach, words = self.reach(random), []
            for side in (ids[:centre][::-1], ids[centre + 1 :]):
                survivors = (word for word in side if self.survives(word, random))
                words += [word for _, word in zip(range(reach), survivors, strict=False)]
            outputs = self.rows(1, [ids[centre], *self.negatives(random)], topics)
            logs.append(self.log_likelihoods(self.rows(0, np.array(words, int), topics), outputs))
        for _ in range(iterations):
            usage = self.posterior(np.concatenate(logs), shares)[0].mean(axis=0)
            shares = (usage.sum(axis=0) + usage.sum(axis=1)) / 2
        return shares

    def token_posteriors(self, ids, topics, shares, seed):
        window, logs = self.settings.window, np.tile(np.log(shares), (len(ids), 1))
        given_z = self.prior(shares) / shares[:, None]
        for centre, word in enumerate(ids):
            outputs = self.rows(1, [word, *self.negatives(SplitMix(seed, centre))], topics)
            evidence = self.log_likelihoods(self.rows(0, ids, topics), outputs)
            distances = np.abs(np.arange(len(ids)) - centre)
            weights = (distances > 0) * (distances <= window) * float(self.sampling.keep[word])
            if self.settings.dynamic_window:
                weights *= (window + 1 - distances) / window
            weights *= self.settings.evidence_weight
            logs += weights[:, None] * logsumexp(evidence, axis=2, b=given_z)
        return softmax(logs, axis=1)
