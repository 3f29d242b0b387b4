"""A corpus with planted topics, stop words, and one word with two senses."""

import numpy as np

TOPICS, WORDS_PER_TOPIC = 4, 40
STOP_WORDS = ["the", "of", "and", "in", "to"]
# Topics 0 and 1 both use "bank", each among companions of its own.
COMPANIONS = {0: ["river", "shore", "reeds"], 1: ["loan", "money", "vault"]}


def document(topic, random, phrases=25):
    odds = 1 / np.arange(3, WORDS_PER_TOPIC + 3)
    tokens = []
    for kind in random.random(phrases):
        if kind < 0.1 and topic in COMPANIONS:
            tokens += random.permutation(["bank", *COMPANIONS[topic]]).tolist()
        elif kind < 0.2:
            tokens += [f"first{topic}", f"last{topic}"]
        else:
            source = topic if kind < 0.93 else random.integers(TOPICS)
            words = random.choice(WORDS_PER_TOPIC, 2, p=odds / odds.sum())
            tokens += [f"t{source}w{word}" for word in words] + [random.choice(STOP_WORDS)]
    return tokens


def write(path, count, seed, phrases=25, separator="\n"):
    """Document d is about topic d % TOPICS."""
    random = np.random.default_rng(seed)
    lines = (" ".join(document(d % TOPICS, random, phrases)) for d in range(count))
    path.write_text(separator.join(lines) + "\n")
    return path


def planted_topic(words):
    """The one planted topic that all these words are from, or None."""
    companions = {word: topic for topic, group in COMPANIONS.items() for word in group}
    sources = {
        companions.get(word, int(next(filter(str.isdigit, word), -1)))
        for word in words
        if word != "bank"
    }
    return sources.pop() if len(sources) == 1 else None
