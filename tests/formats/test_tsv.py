import csv
import os
import pty
import random

import pytest

from jetools.formats.tsv import cell_text, table_lines, text_cells, with_formula
from jetools.runtime.io.outputs import open_output

FORMULAS = ["=1+1", "-2+3", "+A1", "-A1&B1", "@SUM(A1)", "@B2", " =x", "\t=x", "\uff1d1", "-1\n+2"]
HARMLESS = ["-", "--", "=", "+1", "-2.5", "-1e-3", "-5%", "@user", "a=b", "'tis", ""]


@pytest.mark.parametrize("separator", ",\t")
def test_a_formula_is_text_and_nothing_else_changes(separator):
    lines = table_lines([[*FORMULAS, *HARMLESS, -0.5, None, 'a,"b"\tc']], separator)
    guarded = [f"'{formula}" for formula in FORMULAS]
    cells = next(csv.reader(lines, delimiter=separator))
    assert cells == [*guarded, *HARMLESS, "-0.5", "", 'a,"b"\tc']


def test_every_text_reads_back():
    draw = random.Random(0)
    texts = ["".join(draw.choices("=-+@'\" ,\tA1", k=draw.randint(1, 5))) for _ in range(3000)]
    assert list(map(cell_text, text_cells(texts))) == texts
    (cells,) = csv.reader(table_lines([texts]))
    assert list(map(with_formula, cells)) == texts


def test_a_terminal_is_shown_escape_codes_and_a_file_keeps_them(tmp_path):
    text = "é\x1b[2J\t\x9b\u202e\n".encode()
    screen, terminal = pty.openpty()
    for location in os.ttyname(terminal), tmp_path / "file":
        with open_output(location, binary=False) as output:
            output.write(text)
    shown = os.read(screen, 100)
    os.close(screen), os.close(terminal)
    assert shown.decode().rstrip() == "é\\x1b[2J\t\\x9b\\u202e"
    assert (tmp_path / "file").read_bytes() == text
