"""Say what the build lacks before it starts, instead of failing halfway through."""

import importlib.util
import os
import shlex
import shutil
import sys
import sysconfig

OLDEST_PYTHON = (3, 10)


def problem() -> str:
    if sys.version_info < OLDEST_PYTHON:
        return "jetools needs Python 3.10 or later. Name one, as in `make PYTHON=python3.12`."
    headers = os.path.join(sysconfig.get_path("include"), "Python.h")
    if not (os.path.exists(headers) and importlib.util.find_spec("ensurepip")):
        return (
            "this Python lacks its headers or its venv module. Install python3-dev and "
            "python3-venv (Debian, Ubuntu) or python3-devel (Fedora, RHEL)."
        )
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
    if not shutil.which(compiler):
        return f"the C compiler {compiler} is missing. Install it, or name yours: `make CC=cc`."
    return ""


if __name__ == "__main__":
    sys.exit(problem() or 0)
