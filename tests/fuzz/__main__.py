"""`make fuzz`: coverage-guided fuzzing with atheris, a process for each target.

Coverage is that of the Python code. An exception is saved, once for each line that raises it, and
the run goes on; a crash or a hang ends that target. Inputs, findings and logs are kept in
build/fuzz/TARGET. GCC's sanitizer runtime would hide libFuzzer's coverage hooks, so the sanitizers
see the inputs afterwards, in replay.py.
"""

import argparse
import importlib
import os
import pkgutil
import random
import re
import shutil
import signal
import sys
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["jetools"]):
    for stage in pkgutil.iter_modules(importlib.import_module("jetools.api").__path__):
        importlib.import_module(f"jetools.api.{stage.name}")
    from jetools.formats.container import MAGIC
    from tests.fuzz.mutations import mutate_container
    from tests.fuzz.targets import GIVEN, ROOT, TARGETS

SECONDS_FOR_ONE_INPUT = 120
# libFuzzer's own limit on memory, in MiB.
MEMORY = 2048
LIBRARIES = (sys.prefix, sys.base_prefix)


def name_of(error):
    """Its type, and the last line of ours that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if not frame.filename.startswith(LIBRARIES)][-1]
    return f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"


def fuzz(name, seconds):
    """Never returns: libFuzzer ends the process."""
    target, folder = TARGETS[name], ROOT / name
    shutil.copytree(ROOT / "seeds", folder, dirs_exist_ok=True)
    os.chdir(folder)
    shutil.rmtree("findings", ignore_errors=True)
    for part in ("inputs", "findings"):
        os.makedirs(part, exist_ok=True)
    for seed in target.seeds:
        shutil.copy(seed, "inputs")
    log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    os.dup2(log, 1)
    os.dup2(log, 2)

    def run(data):
        # CPU time, so that a busy machine does not shorten the run. libFuzzer takes SIGUSR2 as a
        # request to print its figures and stop.
        if time.process_time() > seconds:
            signal.raise_signal(signal.SIGUSR2)
        try:
            target.run(data)
        except Exception as error:
            path = Path("findings", name_of(error))
            if not path.exists():
                path.write_bytes(data)
                traceback.print_exc()

    def mutate(data, largest, seed):
        whole = data if data.startswith(MAGIC) else Path(target.seeds[0]).read_bytes()
        return mutate_container(whole, random.Random(seed))[:largest]

    options = [f"-timeout={SECONDS_FOR_ONE_INPUT}", "-max_len=32768"]
    options += ["-artifact_prefix=findings/", "-print_final_stats=1", "-len_control=0"]
    options += [f"-rss_limit_mb={MEMORY}"]
    # Coverage cannot see the C code's blocks of 64 bytes, so long inputs must not be cut down.
    options += [f"-report_slow_units={SECONDS_FOR_ONE_INPUT}", "-reduce_inputs=0"]
    hooks = {"custom_mutator": mutate} if target.is_container else {}
    atheris.Setup([sys.argv[0], "inputs", *options], run, **hooks)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at a time")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - TARGETS.keys():
        parser.error(f"no target {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    waiting, running, failed = list(arguments.targets or TARGETS), {}, False
    print(f"{'target':18}{'executions':>12}{'CPU seconds':>13}  findings", flush=True)
    while waiting or running:
        if waiting and len(running) < arguments.jobs:
            name = waiting.pop(0)
            if (pid := os.fork()) == 0:
                fuzz(name, arguments.seconds)
            running[pid] = name
            continue
        pid, status, usage = os.wait4(-1, 0)
        name = running.pop(pid)
        log = (ROOT / name / "log").read_text(errors="replace")
        runs = int([0, *re.findall(r"(?:^#|executed_units: )(\d+)", log, re.MULTILINE)][-1])
        findings = sorted(os.listdir(ROOT / name / "findings"))
        if " cov: " not in log:
            findings.append("no coverage was measured")
        if status:
            findings.append(f"ended early; see {ROOT / name / 'log'} and its input, {GIVEN}")
        failed = failed or bool(findings)
        cpu = usage.ru_utime + usage.ru_stime
        print(f"{name:18}{runs:12,}{cpu:13.0f}  {', '.join(findings) or 'none'}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
