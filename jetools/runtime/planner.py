"""Divides --memory between a command's fixed data, its threads and its buffers.

A command states its `Needs` once, and passes the sizes in the `Plan` to the code that allocates.
"""

import dataclasses
from collections.abc import Callable

from jetools.runtime.errors import JetoolsError
from jetools.runtime.memory import HEADROOM, MIB, machine_limit, release_freed_memory, resident_size
from jetools.runtime.messages import counted, note
from jetools.runtime.resources import MAX_THREADS, Resources

# Added to a limit that a refusal names, as the resident size varies a little between runs.
_MARGIN = 8 * MIB
# Upper bounds on the words whose rows an embedder caches and on those that n-grams are fitted to,
# and on the bytes that each such word takes beside its vector.
_CACHED_WORDS, _CACHED_BYTES, _SPELT_WORDS, _SPELT_BYTES = 100_000, 1000, 500_000, 1500


@dataclasses.dataclass(frozen=True)
class Needs:
    """What a command will allocate, in bytes, beyond what it holds already.

    `what` names it in a refusal, as in "a model of 1,000 words". `buffers` is the least for
    buffers that can put any more to use. `reading` gives the text reader's share, which grows
    with the limit. `most_threads` is how many threads the work can keep busy.
    """

    what: str
    fixed: int = 0
    per_thread: int = 0
    buffers: int = 0
    reading: Callable[[Resources], int] = lambda _resources: 0
    most_threads: int = MAX_THREADS


@dataclasses.dataclass(frozen=True)
class Plan:
    """`buffers` is all that is left once the fixed data, the reader and the threads have theirs."""

    threads: int
    buffers: int


def plan_memory(resources: Resources, needs: Needs) -> Plan:
    """Refuses a limit that is too small for one thread, and names one that is enough."""
    release_freed_memory()
    least = needs.fixed + needs.per_thread + needs.buffers
    reading = needs.reading(_enough_to_read(resources, least, needs.reading))
    spare = resources.spare_memory(least + reading, needs.what)
    wanted = max(min(resources.threads, needs.most_threads), 1)
    # Without --memory, buffers keep to a part of the machine, but threads may use any of it.
    room = spare if resources.memory else machine_limit() - resident_size() - least - reading
    threads = threads_that_fit(room, needs.per_thread, wanted)
    if threads < wanted:
        limit = "--memory" if resources.memory else "the machine's memory"
        note(f"{limit} has room for {counted(threads, 'thread')} of {wanted}")
    left = max(spare - (threads - 1) * needs.per_thread, spare // 2)
    return Plan(threads, needs.buffers + left)


def spare_after_loading(
    resources: Resources, label: str, needed: int, words: int, dim: int, has_ngrams: bool = False
) -> int:
    """The bytes left once the file `label`, with `words` vectors of `dim` values, takes `needed`.

    The command that loads it has not planned yet, so a refusal names a size that also leaves room
    to embed text with it, which takes the most. Unless it `has_ngrams`, that includes fitting some.
    """
    try:
        return resources.spare_memory(needed, f"loading {label}")
    except JetoolsError:
        needed += 64 * MIB + 200 * words + min(words, _CACHED_WORDS) * (4 * dim + _CACHED_BYTES)
        needed += 0 if has_ngrams else min(words, _SPELT_WORDS) * (8 * dim + _SPELT_BYTES)
    # The text reader takes up to a third of the limit.
    needed += (resident_size() + HEADROOM + needed) // 2
    return resources.spare_memory(needed, f"working with {label}")


def threads_that_fit(spare: int, per_thread: int, wanted: int) -> int:
    """Threads after the first share half of the `spare` bytes, which leaves half for buffers.

    So a server with many cores never turns a job that fits on one thread into a refusal.
    """
    return min(wanted, 1 + max(spare, 0) // (2 * per_thread)) if per_thread else wanted


def _enough_to_read(
    resources: Resources, needed: int, reading: Callable[[Resources], int]
) -> Resources:
    """The smallest limit, from the given one up, with room for `needed` and its own reader."""
    taken = resident_size() + HEADROOM + needed
    while resources.memory and (total := taken + reading(resources)) > resources.memory:
        resources = dataclasses.replace(resources, memory=total + _MARGIN)
    return resources
