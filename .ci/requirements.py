"""Print the packages that jetools needs with the given extras, one per line."""

import sys
from collections.abc import Iterator

from setuptools.config.pyprojecttoml import load_file

PROJECT = load_file("pyproject.toml")["project"]


def requirements(extra: str) -> Iterator[str]:
    for requirement in PROJECT["optional-dependencies"][extra]:
        if requirement.startswith("jetools["):
            for nested in requirement.removeprefix("jetools[").removesuffix("]").split(","):
                yield from requirements(nested)
        else:
            yield requirement


if __name__ == "__main__":
    extras = [requirement for extra in sys.argv[1:] for requirement in requirements(extra)]
    print(*PROJECT["dependencies"], *extras, sep="\n")
