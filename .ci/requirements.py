"""Print the packages that jetools needs with the given extras, one per line.

With --lowest, those of the build too, each pinned to the lowest version allowed.
"""

import sys
from collections.abc import Iterator

from setuptools.config.pyprojecttoml import load_file

SETTINGS = load_file("pyproject.toml")
PROJECT = SETTINGS["project"]


def requirements(extra: str) -> Iterator[str]:
    for requirement in PROJECT["optional-dependencies"][extra]:
        if requirement.startswith("jetools["):
            for nested in requirement.removeprefix("jetools[").removesuffix("]").split(","):
                yield from requirements(nested)
        else:
            yield requirement


if __name__ == "__main__":
    extras = [name for name in sys.argv[1:] if name != "--lowest"]
    wanted = [*PROJECT["dependencies"], *(line for extra in extras for line in requirements(extra))]
    if "--lowest" in sys.argv:
        wanted += SETTINGS["build-system"]["requires"]
        wanted = [line.replace(">=", "==", 1) for line in wanted]
    print(*wanted, sep="\n")
