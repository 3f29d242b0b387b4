"""The CPU and memory limits that a batch scheduler or container sets (cgroup v1 and v2)."""

import math
from collections.abc import Iterator
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def cpu_limit() -> int | None:
    limits = []
    for folder in _folders("cpu"):
        quota_and_period = _numbers(folder / "cpu.max") or [
            *_numbers(folder / "cpu.cfs_quota_us"),
            *_numbers(folder / "cpu.cfs_period_us"),
        ]
        if len(quota_and_period) == 2:
            limits.append(math.ceil(quota_and_period[0] / quota_and_period[1]))
    return min(limits, default=None)


def memory_limit() -> int | None:
    names = ("memory.max", "memory.high", "memory.limit_in_bytes")
    files = [folder / name for folder in _folders("memory") for name in names]
    return min((limit for file in files for limit in _numbers(file)), default=None)


def _folders(controller: str) -> Iterator[Path]:
    """This process's group and those above it, since any of them may set the limit."""
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            relative = Path(group.lstrip("/"))
            # In v1, "cpuacct,cpu" may be mounted as "cpu,cpuacct"; each name is a link to it.
            for mount in {controllers, controllers and controller}:
                yield from (ROOT / mount / part for part in (relative, *relative.parents))


def _numbers(path: Path) -> list[int]:
    """The file's numbers, leaving out "max" and -1, which mean no limit."""
    return [int(field) for field in _read(path).split() if field.isdigit()]


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
