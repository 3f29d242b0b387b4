"""Runs the inputs that the fuzzer kept, and mutants of each. .ci/sanitized starts this."""

import os
import random
import sys
from pathlib import Path

from tests.fuzz.mutations import mutate_bytes, mutate_container
from tests.fuzz.targets import ROOT, TARGETS

FEWEST_MUTANTS, MUTANTS_IN_ALL = 3, 1000

if __name__ == "__main__":
    for name in sys.argv[1:] or TARGETS:
        target, chance = TARGETS[name], random.Random(name)
        mutate = mutate_container if target.is_container else mutate_bytes
        os.chdir(ROOT / name)
        kept = [path.read_bytes() for path in sorted(Path("inputs").iterdir())]
        print(f"{name}: {len(kept):,} inputs; one that fails stays in {ROOT / name}", flush=True)
        mutants = max(FEWEST_MUTANTS, MUTANTS_IN_ALL // len(kept))
        for data in kept:
            for one in [data, *(mutate(data, chance) for _ in range(mutants))]:
                target.run(one)
