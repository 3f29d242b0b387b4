import re

import pytest

from jetools import JetoolsError, Resources
from jetools.runtime.memory import HEADROOM, MIB, parse_size
from jetools.runtime.planner import Needs, plan_memory

RESIDENT = 40 * MIB


@pytest.fixture(autouse=True)
def steady_process(monkeypatch):
    for module in ("memory", "planner"):
        monkeypatch.setattr(f"jetools.runtime.{module}.resident_size", lambda: RESIDENT)
        monkeypatch.setattr(f"jetools.runtime.{module}.machine_limit", lambda: 64_000 * MIB)


@pytest.mark.parametrize(("limit", "threads"), [(200, 1), (400, 11), (4000, 64)])
def test_a_plan_adds_up_to_the_limit(limit, threads):
    needs = Needs("it", fixed=100 * MIB, per_thread=10 * MIB, buffers=20 * MIB)
    plan = plan_memory(Resources(64, limit * MIB), needs)
    assert plan.threads == threads
    assert RESIDENT + HEADROOM + (100 + 10 * threads) * MIB + plan.buffers == limit * MIB


def test_a_refusal_names_a_limit_with_room_for_the_larger_reader_too():
    needs = Needs("it", fixed=500 * MIB, reading=lambda resources: resources.memory // 3)
    with pytest.raises(JetoolsError, match="it needs") as refusal:
        plan_memory(Resources(1, 128 * MIB), needs)
    named = parse_size(re.search(r"needs (\S+)", str(refusal.value))[1])
    assert plan_memory(Resources(1, named), needs).buffers < 32 * MIB


def test_without_a_limit_a_large_model_keeps_all_threads():
    needs = Needs("it", fixed=30_000 * MIB, per_thread=20 * MIB)
    assert plan_memory(Resources(64), needs).threads == 64
