"""What is fuzzed. A target passes if it ends well or in a JetoolsError, whatever its input."""

import bz2
import contextlib
import dataclasses
import gzip
import io
import json
import lzma
import os
import shlex
import shutil
import sys
import tarfile
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

from jetools.cli.main import cli
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_table import IdTable
from jetools.runtime.errors import JetoolsError
from tests.corpus.tokens.test_tokenizers import TRICKY, words_by_the_book
from tests.faults.files import TRAIN, make_files

ROOT = Path("build/fuzz").absolute()
GIVEN = Path("given")
SMALL = "--threads 1"
DISCARD = f"{SMALL} -o {os.devnull}"
HTML = (
    '<!DOCTYPE html><meta charset="windows-1251"><title>да</title><script>a<b</script><p>{}&amp;'
    "<table><tr><td hidden>{}<td><b>{}</table><svg><title>x</title></svg>"
)
DUMP = (
    '<mediawiki><siteinfo><namespaces><namespace key="6">File</namespace></namespaces></siteinfo>'
    "<page><title>T</title><ns>0</ns><id>1</id><revision><text>== a ==\nTEXT [[b|c]] {{d|e=f}}\n"
    "{|\n|g\n|}\n* [http://h i] &lt;b&gt;j&lt;/b&gt;&amp;#x41;&lt;ref&gt;k&lt;/ref&gt;</text>"
    "</revision></page></mediawiki>"
)


def _give(data):
    # ext4 waits for the disk whenever a file is written over.
    GIVEN.unlink(missing_ok=True)
    GIVEN.write_bytes(data)


@dataclasses.dataclass(frozen=True)
class Target:
    """The command `lines` read the file `given`. `seeds` name files in the working folder."""

    seeds: list[str]
    lines: list[str]
    is_container: bool = False

    def run(self, data):
        """Returns how many of the commands succeeded. After one refusal, the rest are skipped."""
        for number, line in enumerate(self.lines):
            _give(data)
            try:
                _run_command(line)
            except JetoolsError:
                return number
        return len(self.lines)


class Tokenizers(Target):
    def run(self, data):
        _give(data)
        text = data.decode(errors="replace")
        assert Tokenizer("words").tokens(text) == words_by_the_book(text)
        for tokenizer in map(Tokenizer, ("words", "whitespace", "unicode")):
            tokens = tokenizer.tokens(text)
            words = sorted(set(tokens)) or ["none"]
            ids, ends = IdTable(words).encode(tokenizer.separate(text.encode()))
            assert [words[number] for number in ids] == tokens
            assert len(ends) == text.count("\n")
        return 1


TARGETS = {
    "tokenizers": Tokenizers(["text.txt", "tricky.txt"], []),
    "text": Target(
        ["text.txt", *(f"text.{end}" for end in "utf16 jsonl csv wiki gz bz2 xz tar zip".split())],  # noqa: SIM905
        [
            f"vocab given --min-count 1 --tokenizer words --skip-unreadable {DISCARD}",
            f"infer ste.bin given --tokens --json {SMALL}",
            f"cooccur given --vocab vocab.bin --text-field text {DISCARD}",
        ],
    ),
    **{
        layout: Target(
            seeds,
            [
                f"vocab given --min-count 1 --input-format {layout} {DISCARD}",
                f"infer ste.bin given --skip-unreadable --json {SMALL}",
            ],
        )
        for layout, seeds in {
            "csv": ["text.csv", "text.tsv"],
            "jsonl": ["text.jsonl", "text.json"],
            "html": ["text.html"],
            "mediawiki": ["text.xml"],
            "parquet": ["text.parquet"],
            "excel": ["text.xlsx"],
        }.items()
    },
    "phrase-list": Target(
        ["phrases.txt"], [f"vocab text.txt --tokenizer unicode --phrases given {DISCARD}"]
    ),
    "stop-list": Target(["stop.txt"], [f"vocab text.txt --stopwords given {DISCARD}"]),
    "labels": Target(["labels.txt"], [f"topics ste.bin --labels given --json {SMALL}"]),
    "seed-topics": Target(
        ["seeds.txt"], [f"{TRAIN['ste']} --seed-topics given --epochs 1 {DISCARD}"]
    ),
    "dates": Target(
        ["dates.csv"],
        [f"trends ste.bin given --by date {more} --json {SMALL}" for more in ("", "--bin month")],
    ),
    "lexicon": Target(
        ["lexicon.txt"], [f"train-wemap records.bin --lexicon given --dim 4 --epochs 2 {DISCARD}"]
    ),
    "fasttext": Target(
        ["fasttext.bin"],
        [f"neighbors given the boatt --unseen guess --json {SMALL}", f"export given {DISCARD}"],
    ),
    "index": Target(
        ["index.bin"],
        ["search given --query boats --query zzfishers --json", "info given"],
        is_container=True,
    ),
    "vocabulary": Target(
        ["vocab.bin"],
        [
            "info given --json",
            f"export given --format tsv {DISCARD}",
            f"cooccur text.txt --vocab given {DISCARD}",
            f"train-ste text.txt --vocab given --topics 2 --dim 4 --epochs 1 {DISCARD}",
        ],
        is_container=True,
    ),
    "shard": Target(
        ["vocab-0.bin"], [f"merge given vocab-1.bin --min-count 1 {DISCARD}"], is_container=True
    ),
    "records": Target(
        ["records.bin"],
        [
            "info given --json",
            f"shuffle given {DISCARD}",
            f"merge given {DISCARD}",
            f"train-wemap given --dim 4 --epochs 1 {DISCARD}",
        ],
        is_container=True,
    ),
    "wemap": Target(
        ["wemap.bin"],
        [
            f"neighbors given the --json {SMALL}",
            f"export given --format tsv {DISCARD}",
            "info given --verify --json",
        ],
        is_container=True,
    ),
    "ste": Target(
        ["ste.bin"],
        [
            "topics given --json",
            f"infer given text.txt --tokens --json --vectors {os.devnull} {SMALL}",
            f"infer given text.txt --vector-kind per-topic --vectors {os.devnull} {SMALL}",
            f"neighbors given the --context 'the boat' --json {SMALL}",
            f"export given --per-topic {DISCARD}",
            "info given --verify --json",
        ],
        is_container=True,
    ),
    **{
        f"{kind}-checkpoint": Target(
            [f"{kind}.checkpoint"],
            ["info given --json", f"{line} --checkpoint given --resume {DISCARD}"],
            is_container=True,
        )
        for kind, line in TRAIN.items()
    },
    "glove-records": Target(
        ["glove-records.bin"],
        [
            f"merge given --vocab glove-vocab.txt {DISCARD}",
            f"train-wemap given --vocab glove-vocab.txt --dim 4 --epochs 1 {DISCARD}",
        ],
    ),
    "word2vec": Target(
        ["word2vec.bin", "word2vec.txt"],
        [f"export given {DISCARD}", f"neighbors given the --json {SMALL}"],
    ),
    "glove-vectors": Target(
        ["glove-vectors.bin"], [f"neighbors given the --vocab glove-vocab.txt --json {SMALL}"]
    ),
}


def make_seeds(folder):
    folder.mkdir(parents=True, exist_ok=True)
    make_files(folder)
    lines = (folder / "text.txt").read_text("utf-8").splitlines()[2:5]
    text = "\n".join(lines)
    seeds = {
        "tricky.txt": TRICKY.encode(),
        "text.utf16": text.encode("utf-16"),
        "text.jsonl": "".join(f'{{"id": 1, "text": "{line}"}}\n' for line in lines).encode(),
        "text.csv": "".join(["id,text\r\n", *(f'1,"{line}"\r\n' for line in lines)]).encode(),
        "text.wiki": f'<doc id="1" url="u" title="T">\nT\n\n{text}\n</doc>\n'.encode(),
        "text.tsv": f'sep=\t\nid\ttext\n1\t"{lines[0]}\n2\t"a" {lines[1]}\n\t\n'.encode(),
        "text.json": json.dumps([{"text": line.split()} for line in lines], indent=1).encode(),
        "text.html": HTML.format(*lines).encode("cp1251", "xmlcharrefreplace"),
        "text.xml": DUMP.replace("TEXT", text).encode(),
        "phrases.txt": b"# terms\nthe boat\t9\t1.5\nthe_river bank\n",
        "stop.txt": b"the | an article\n# more\nand\n",
        "labels.txt": b"0\tBoats\n1\tBread and cakes\n",
        "seeds.txt": b"boats: boat, river\nfood\tbread\tcake\n",
        "dates.csv": "date,text\n2021-03-04,{}\n5 May 2021,{}\n,{}\n".format(*lines).encode(),
        "lexicon.txt": b"boat river fish\nbread\tcake\n",
        "text.gz": gzip.compress(text.encode(), mtime=0),
        "text.bz2": bz2.compress(text.encode()),
        "text.xz": lzma.compress(text.encode(), preset=0),
    }
    for name, data in seeds.items():
        (folder / name).write_bytes(data)
    with zipfile.ZipFile(folder / "text.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("a/b.txt"), text, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("c.txt"), text, zipfile.ZIP_BZIP2)
        archive.writestr(zipfile.ZipInfo("d.txt"), text, zipfile.ZIP_LZMA)
    table = pyarrow.table({"id": [1, 2, None], "text": lines})
    pyarrow.parquet.write_table(table, folder / "text.parquet", compression="none")
    workbook = openpyxl.Workbook()
    for row in [("id", "text"), *enumerate(lines)]:
        workbook.active.append(row)
    workbook.save(folder / "text.xlsx")
    shutil.copy(Path(__file__).parents[1] / "fixtures/index/index.bin", folder)
    # The stored model has subwords, so its export has n-grams.
    paths = Path(__file__).parents[1] / "fixtures/v2/wemap.bin", folder / "fasttext.bin"
    model, exported = (shlex.quote(str(path)) for path in paths)
    _run_command(f"export {model} --format fasttext -o {exported}")
    member, packed = tarfile.TarInfo("a/b.txt"), io.BytesIO()
    member.size = len(text.encode())
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    (folder / "text.tar").write_bytes(packed.getvalue()[:2048])


def _run_command(line):
    with (
        warnings.catch_warnings(),
        open(os.devnull, "w") as nothing,
        contextlib.redirect_stdout(nothing),
    ):
        warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, about absurd numbers
        with cli.make_context("jetools", shlex.split(line)) as context:
            cli.invoke(context)


if __name__ == "__main__":
    make_seeds(Path(sys.argv[1]))
