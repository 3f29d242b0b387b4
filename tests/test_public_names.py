"""`jetools.__all__` holds what the manual shows or its signatures need, and nothing else."""

import inspect
import re
from pathlib import Path

import jetools

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(p for p in ROOT.glob("docs/*.md") if p.name != "contributing.md")]
MANUAL = "\n".join(page.read_text() for page in PAGES)
CODE = " ".join(re.findall(r"```python.*?```|`[^`\n]+`", MANUAL, re.DOTALL))


def names_in_signatures(value):
    """The words in a function's signature, or in those of a class and its public methods."""
    methods = inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else []
    functions = [f for name, f in methods if name == "__init__" or not name.startswith("_")]
    annotations = [inspect.get_annotations(function) for function in [value, *functions]]
    return set(re.findall(r"\w+", str(annotations)))


def test_each_public_name_is_in_the_manual_or_in_a_signature_that_is():
    shown = set(jetools.__all__) & set(re.findall(r"\w+", CODE))
    needed = set().union(*(names_in_signatures(getattr(jetools, name)) for name in shown))

    def is_needed(name):
        """`evaluate` takes a Task, for example, so it needs every kind of Task."""
        bases = getattr(getattr(jetools, name), "__mro__", ())
        return name in needed or any(base.__name__ == "Task" for base in bases if "Task" in needed)

    assert [name for name in jetools.__all__ if name not in shown and not is_needed(name)] == []


def test_each_name_that_the_manual_uses_is_public():
    used = set(re.findall(r"(?<![\w/.-])jetools\.([A-Za-z]\w*)", CODE))
    # jetools.sklearn is imported by name, so that `from jetools import *` needs no scikit-learn.
    assert len(used) > 5 and used - set(jetools.__all__) <= {"sklearn"}
