"""Where data is: a path, a smart_open URI, or "-" for a standard stream."""

import os
import re
from typing import TypeAlias

Location: TypeAlias = str | os.PathLike[str]

STANDARD_STREAM = "-"


def is_remote(location: Location) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+]+://", os.fspath(location)) is not None


def descriptor_of(location: Location) -> int | None:
    """The open descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    name = os.fspath(location)
    if match := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", name):
        return int(match[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(name)


def is_local_file(location: Location) -> bool:
    """Whether this is a regular file, or would be if it were written."""
    if location == STANDARD_STREAM or is_remote(location) or descriptor_of(location) is not None:
        return False
    return os.path.isfile(location) or not os.path.exists(location)


def display_name(location: Location, stream: str = "standard input") -> str:
    """The name for messages and files. A URI loses its user, password and query, as secrets."""
    if location == STANDARD_STREAM:
        return stream
    name = os.fspath(location)
    if not is_remote(name):
        return name
    scheme, _, rest = name.partition("://")
    address = rest.partition("?")[0]
    # Secrets are often pasted in unescaped, with / or ? in them.
    if "@" in address and re.match(r"[^/]*[:@]", address):
        rest = rest[address.rindex("@") + 1 :]
    elif re.match(r"[^/?]*:(?!\d+[/?])", rest) and "@" in rest:
        rest = rest.partition("@")[2]
    return f"{scheme}://{rest.partition('?')[0]}"
