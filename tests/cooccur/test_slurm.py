import json
import os
import subprocess
import sys
from pathlib import Path

from jetools.api.cooccur import count_cooccurrences
from jetools.api.vocab import vocab
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.settings import VocabSettings

SCRIPT = Path(__file__).parents[2] / "bin" / "slurm-count"
# Runs each job on the spot, and keeps its options.
SBATCH = """
import itertools, json, os, subprocess, sys
flags = list(itertools.takewhile(lambda word: word.startswith("--"), sys.argv[1:]))
options = dict(flag[2:].partition("=")[::2] for flag in flags)
for task in range(int(options.get("array", "0-0").split("-")[1]) + 1):
    environment = {**os.environ, "SLURM_ARRAY_TASK_ID": str(task)}
    subprocess.run(sys.argv[1 + len(flags) :], env=environment, check=True)
with open("jobs", "a") as jobs:
    print(json.dumps(options), file=jobs)
print(f"{len(open('jobs').readlines())};cluster")
"""


def test_the_jobs_wait_in_turn_and_equal_a_single_pass(tmp_path, write_corpus):
    text = write_corpus(3000, 200)[0].rename(tmp_path / "my text")
    (sbatch := tmp_path / "sbatch").write_text(f"#!{sys.executable}{SBATCH}")
    sbatch.chmod(0o755)
    settings = {
        "PATH": os.pathsep.join([str(tmp_path), os.path.dirname(sys.executable), os.defpath]),
        "VOCAB_OPTIONS": "--tokenizer words",
        "CUTOFF_OPTIONS": "--min-count 3",
        "COOCCUR_OPTIONS": "--window 4",
    }
    last_job = subprocess.check_output(
        [SCRIPT, "2", "my output", text], cwd=tmp_path, env={**os.environ, **settings}
    )
    jobs = [json.loads(line) for line in (tmp_path / "jobs").read_text().splitlines()]
    assert [job.get("dependency") for job in jobs] == [None, *(f"afterok:{n}" for n in (1, 2, 3))]
    assert last_job == b"4\n"

    vocab([text], tmp_path / "vocab.bin", settings=VocabSettings(3, tokenizer="words"))
    count_cooccurrences(
        [text], tmp_path / "records.bin", vocab=tmp_path / "vocab.bin", settings=CooccurSettings(4)
    )
    for name in ("vocab.bin", "records.bin"):
        assert (tmp_path / "my output" / name).read_bytes() == (tmp_path / name).read_bytes()
