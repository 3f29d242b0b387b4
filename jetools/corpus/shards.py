"""Checks that files to be merged count every document once."""

import itertools
import os
from collections.abc import Iterable, Sequence

from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name

Shard = tuple[int, int]


def check_distinct(locations: Iterable[Location]) -> None:
    """Refuse a file that is named twice, by whatever path."""
    seen: set[object] = set()
    for location in locations:
        identity: object
        try:
            status = os.stat(location)
            identity = status.st_dev, status.st_ino
        except OSError:
            identity = os.fspath(location)
        if identity in seen:
            raise JetoolsError(
                f"{display_name(location)}: given twice, which would double its counts. "
                "Name each file once."
            )
        seen.add(identity)


def check_shards(files: Sequence[tuple[str, Shard | None]]) -> None:
    """Labelled files must be all the shards of one corpus, or else whole corpora."""
    first_label, first = files[0]
    labels: dict[int, str] = {}
    for label, shard in files:
        if (shard and shard[1]) != (first and first[1]):
            raise JetoolsError(
                f"{label}: it is {_described(shard)}, but {first_label} is {_described(first)}. "
                "Merge the shards of one run on their own."
            )
        if shard is not None and shard[0] in labels:
            raise JetoolsError(
                f"{label}: {_described(shard)} is given twice, also as {labels[shard[0]]}. "
                "Give each shard once."
            )
        if shard is not None:
            labels[shard[0]] = label
    if first is not None and (absent := first[1] - len(labels)):
        named = list(itertools.islice((str(i) for i in range(first[1]) if i not in labels), 8))
        listed = ", ".join(named) + (f" and {absent - len(named):,} more" if absent > 8 else "")
        raise JetoolsError(
            f"{'shard' if absent == 1 else 'shards'} {listed} of {first[1]} "
            f"{'is' if absent == 1 else 'are'} missing. Count every shard (--shard I/{first[1]}) "
            "and name them all."
        )


def _described(shard: Shard | None) -> str:
    return "a whole corpus" if shard is None else f"shard {shard[0]}/{shard[1]}"
