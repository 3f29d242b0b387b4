"""Downloads the data sets that are not there yet, into the layout of DATA_DIR."""

import csv
import re
import shutil
from pathlib import Path, PurePosixPath

import click

from jetools.corpus.reading.sources import walk
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.outputs import open_output


def fetch(target: Path, address: str, members: str | None) -> None:
    """Download a file, or unpack an archive into the folder `target`.

    `members` is a regular expression that selects the archive's paths. Its group is the path to
    write within `target`.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    if not members:
        with open_input(address) as source, open_output(target) as output:
            shutil.copyfileobj(source, output)
        return
    partial = target.with_name(f".{target.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    for path, source in walk(address):
        match = re.fullmatch(members, path)
        name = PurePosixPath(match[1] if match else "/")
        if not name.is_absolute() and ".." not in name.parts:
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_bytes(source.read())
    if not partial.exists():
        raise JetoolsError(f"{address}: none of its files matches {members}.")
    partial.rename(target)


@click.command()
@click.argument("sources", type=click.Path(exists=True, path_type=Path))
@click.argument("folder", type=click.Path(path_type=Path))
def main(sources: Path, folder: Path) -> None:
    """Fetch what the table SOURCES lists into FOLDER, going on past a dead address."""
    failures = []
    for row in csv.DictReader(sources.read_text().splitlines(), delimiter="\t"):
        target = folder / row["path"]
        if not target.exists():
            click.echo(f"fetching {row['address']}", err=True)
            try:
                fetch(target, row["address"], row["members"])
            except JetoolsError as error:
                failures.append(f"{error} Put a copy at {target}.")
    if failures:
        raise click.ClickException("\n".join(failures))


if __name__ == "__main__":
    main()
