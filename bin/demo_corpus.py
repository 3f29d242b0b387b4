"""Print the docstrings and comments of Python's standard library as JSON Lines.

Each module is cut into documents of a few hundred words, named after it.
"""

import json
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

LEFT_OUT = {"test", "tests", "idle_test", "site-packages", "dist-packages", "encodings"}
DOCUMENT_WORDS = 300
# Short strings are matched too, so that a # inside one does not start a comment.
PROSE = re.compile(r'''"""(.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#([^\n]*)''', re.DOTALL)


def documents(source: str) -> Iterator[str]:
    words: list[str] = []
    for docstring, comment in PROSE.findall(source):
        lines = (docstring or comment).splitlines()
        words += " ".join(line for line in lines if ">>>" not in line).split()
        if len(words) >= DOCUMENT_WORDS:
            yield " ".join(words)
            words = []
    if words:
        yield " ".join(words)


def main() -> None:
    root = Path(sysconfig.get_path("stdlib"))
    tops = [path for path in root.iterdir() if path.name not in LEFT_OUT]
    for path in sorted(file for top in tops for file in (top, *top.rglob("*.py"))):
        module = path.relative_to(root)
        if path.suffix == ".py" and LEFT_OUT.isdisjoint(module.parts):
            for number, text in enumerate(documents(path.read_text("utf-8", "replace")), 1):
                print(json.dumps({"id": f"{module}#{number}", "text": text}))


if __name__ == "__main__":
    main()
