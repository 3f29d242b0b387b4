"""What finding senses adds to the resident size of a loaded model."""

from jetools.senses.grouped import SENSE_REFERENCE_WORDS
from jetools.ste.inference.footprint import row_bytes
from jetools.ste.model import MIN_SENSE_SHARE, SteModel

# The name of an exported sense, as a string and as bytes.
BYTES_PER_SENSE = 160


def sense_bytes(model: SteModel) -> int:
    """The table of senses, on top of `table_bytes`."""
    frequent = int((model.usage.counts >= model.settings.min_sense_count).sum())
    senses = min(frequent + len(model.vocabulary), len(model.usage.pairs))
    # One word's topics are compared by their cosines with the frequent words.
    most_topics = min(model.topic_count, round(1 / MIN_SENSE_SHARE))
    comparing = row_bytes(model) + 16 * most_topics
    comparing *= min(len(model.vocabulary), SENSE_REFERENCE_WORDS)
    return senses * (row_bytes(model) + BYTES_PER_SENSE) + comparing
