"""Makes a model or a checkpoint of an earlier release look like one of today.

No other code knows what those files lack. When you add a training option or change its default,
give `EARLIER_OPTIONS` the value that they stand for, and store a fixture.
"""

import dataclasses

import numpy as np

from jetools.formats.container import Container, Header
from jetools.runtime.options import option_name

# By kind of model, the value of each option in a file that does not name it.
EARLIER_OPTIONS: dict[str, Header] = {
    "wemap": {
        "subwords": False,
        "senses": False,
        "anchor": 1.0,
        "lexicon_strength": 1.0,
        "antonym_strength": 1.0,
    },
    "ste": {
        "passages": False,
        "keep_copies": True,
        "share_out": "documents",
        "subwords": False,
        "starts": 1,
        "anchor": 1.0,
        "keep_topics": True,
        "senses": False,
        "published": False,
    },
}
_EARLIER_INFERENCE = {"expected_negatives": 0, "passage_tokens": 0, "profile_weight": 0.0}


def upgrade(container: Container) -> Container:
    """A file of today comes back as it is. A checkpoint's arrays need not have been read."""
    if container.kind == "checkpoint" and "release" not in container.header:
        header = _checkpoint(container)
        if header["identity"].pop("--triangle", False):
            return _from_triangle(dataclasses.replace(container, header=header))
    elif container.kind in EARLIER_OPTIONS and "steps" not in container.header:
        header = _model(container)
    else:
        return container
    return dataclasses.replace(container, header=header)


def _model(container: Container) -> Header:
    """Earlier releases recorded the steps that were asked for. The arrays show which ones ran."""
    header, arrays = container.header, container.arrays
    ran = {
        "phrases": "vocabulary.phrases.ends" in arrays,
        "whitening": "metric" in arrays,
        "spelling": "vectors" in arrays and "subwords.weights" not in arrays,
        "senses": "senses.judged" in arrays,
        "subwords": "subwords.weights" in arrays,
        "origin": "origin" in header,
    }
    options = EARLIER_OPTIONS[container.kind] | container.field("options", dict)
    options["subwords"] = ran["subwords"]
    if options.pop("spelling", 0) or ran["spelling"]:
        # The subword step has replaced the spelling step, so an update is left to choose it.
        del options["subwords"]
    upgraded = {**header, "options": options, "steps": [step for step in ran if ran[step]]}
    if container.kind == "wemap":
        return upgraded
    topics = options.get("topics")
    return {
        "corpus_documents": header.get("documents"),
        "topic_names": [""] * topics if type(topics) is int and topics < 1 << 16 else None,
        **upgraded,
        "inference": _inference(header),
    }


def _checkpoint(container: Container) -> Header:
    identity, state = dict(container.field("identity", dict)), container.field("state", dict)
    kind = str(identity.get("model"))
    if kind == "wemap" and identity.pop("--spelling", 0):
        identity["--subwords"] = True
    if kind == "ste":
        even = identity.pop("--even-start", False) and identity.get("--init") == "random"
        # Without an even start, a document kept only its live topics.
        pruned = identity.get("--prune") and not even
        widths = [identity.get(name) for name in ("--topics", "--live-topics")[: 1 + bool(pruned)]]
        width = min((width for width in widths if type(width) is int), default=None)
        state = {"mixture_width": width, **state, "inference": _inference(state)}
    earlier = {option_name(name): value for name, value in EARLIER_OPTIONS.get(kind, {}).items()}
    return {**container.header, "identity": earlier | identity, "state": state}


def _from_triangle(container: Container) -> Container:
    """Gradient descent on half of the records had one row a word, as --optimizer als has.

    Those rows become the solver's start, and it runs the epochs that were not finished.
    """
    identity = dict(container.field("identity", dict))
    for name in "learning-rate", "final-rate", "forgetting", "fresh-negatives", "blocks":
        identity[f"--{name}"] = None
    identity |= {"--optimizer": "als", "records": str(identity.get("records")).split()[0]}
    losses = container.field("state.losses", list)
    state = {"pass": len(losses), "block": 0, "prepared": False, "losses": losses}
    header = {**container.header, "identity": identity, "state": state, "unrecorded": ["counts"]}
    if not container.arrays:
        return dataclasses.replace(container, header=header)
    words, dim = len(container.arrays.get("both.rows", ())), container.field("identity.--dim", int)
    states = container.array("both.states", np.float32, words, 8)
    arrays = {name: array for name, array in container.arrays.items() if name == "variances"} | {
        "rows": container.array("both.rows", np.float32, words, dim),
        "biases": states[:, 0],
        "precisions": np.sqrt(np.maximum(states[:, 5], 0)),
        "statistics": np.zeros((words, 2), np.float32),
    }
    return dataclasses.replace(container, header=header, arrays=arrays)


def _inference(header: Header) -> object:
    stored = header.get("inference", {})
    return _EARLIER_INFERENCE | stored if isinstance(stored, dict) else stored
