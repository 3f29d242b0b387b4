"""A short, seeded run of every fuzz target, which needs no fuzzer."""

import random

import pytest

from tests.fuzz.mutations import mutate_bytes, mutate_container
from tests.fuzz.targets import TARGETS, make_seeds

MUTATIONS = 25


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    make_seeds(folder)
    return folder


@pytest.fixture
def folder(files, monkeypatch):
    monkeypatch.chdir(files)
    return files


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_are_accepted_and_mutants_are_used_or_refused(folder, name):
    target, chance = TARGETS[name], random.Random(name)
    seeds = [(folder / seed).read_bytes() for seed in target.seeds]
    successes = list(map(target.run, seeds))
    assert min(successes) >= 1
    assert max(successes) >= len(target.lines)
    mutate = mutate_container if target.is_container else mutate_bytes
    assert any([target.run(mutate(chance.choice(seeds), chance)) for _ in range(MUTATIONS)])  # noqa: C419
