"""Finds the files of a corpus, in a fixed order, in folders and archives."""

import contextlib
import dataclasses
import fnmatch
import functools
import io
import itertools
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, TypeGuard

from jetools.corpus.reading.findings import Findings, UnreadableError
from jetools.corpus.reading.read_ahead import read_ahead
from jetools.corpus.reading.token_lists import peek, with_first_item
from jetools.corpus.settings import TextOptions
from jetools.formats.oddities import Oddity
from jetools.runtime.errors import JetoolsError, UsageError, file_error
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name, is_remote
from jetools.runtime.resources import Resources

Source = Location | Iterable[Iterable[str | int]]
Corpus = Source | Iterable[Source]

# Real archives nest two or three deep. The bound stops one that contains itself.
MAX_ARCHIVE_DEPTH = 8
_LINK = Oddity("link", "did not follow {count} in an archive (first: {first}).")
# Dot files, and what macOS, Windows, Office and Spark leave in folders.
_HIDDEN = re.compile(
    r"(^|/)(\.(?!\.?/)|~\$|(__MACOSX|Thumbs\.db|desktop\.ini|_SUCCESS|_temporary|(_common)?_metadata)"
    r"(/|$))"
)
_IN_DATA_SET = re.compile(r"\.parquet$|^\w+=", re.MULTILINE)
_WORKBOOK_NAME = re.compile(r"\.(xls[xmb]?|ods)(\.\w+)?$", re.IGNORECASE)
# A zip archive names its first member at byte 30.
_WORKBOOK_START = re.compile(
    rb"PK.{28}(xl/|(\[Content_Types|_rels/|docProps/).*xl/work)", re.DOTALL
)
# A line end, or a space in what has neither a folder nor an extension.
_TEXT = re.compile(r"\n|^(?!.*(/|\.\w+$)).* ")
_ARCHIVE_NAME = re.compile(r"\.(zip|tar(\.\w+)?|tgz|tbz2?|txz|tzst)$", re.IGNORECASE)
_COMPRESSED_NAME = re.compile(r"\.(t?gz|t?bz2|t?xz|t?zst)$", re.IGNORECASE)


class Sources(list[Any]):
    """Sources that `as_sources` hands on as they are, so that a subclass can carry more."""


def is_location(source: object) -> TypeGuard[Location]:
    return isinstance(source, str | os.PathLike)


def as_sources(corpus: Corpus) -> list[Source]:
    """One location, one iterable of token lists, or several of either, as a list of sources.

    Use the result in place of `corpus`, which may have been started.
    """
    if isinstance(corpus, Sources):
        return corpus
    if is_location(corpus):
        return [corpus]
    first, items = peek(corpus)
    if first and not is_location(first[0]):
        inner, restored = peek(first[0])
        if restored is not first[0]:
            items = with_first_item(items, restored)
        if not inner or isinstance(inner[0], str) or not isinstance(inner[0], Iterable):
            return [items]
    sources = list(items)
    for source in sources:
        if isinstance(source, str) and _TEXT.search(source) and not os.path.exists(source):
            raise UsageError(
                f"{source!r:.40}: no such file. A string in a corpus is a path; from Python, give "
                "each text as a list of its tokens, as in [text.split() for text in texts]."
            )
    return sources


def corpus_files(sources: Iterable[Source], text: TextOptions) -> Iterator[Location]:
    """The files that reading would open, so that an output cannot replace one of them."""
    walker = Walker(text.include, Findings(skip_unreadable=True))
    for location in filter(is_location, sources):
        if is_folder(location):
            yield from (os.path.join(location, path) for path in walker.listing(location))
        else:
            yield location


def source_names(sources: list[Source]) -> list[str]:
    """Each source's path below the folder that they share: "" if there is only one.

    Names of documents go into models, so they must not depend on where the corpus is kept.
    """
    paths = {
        number: display_name(source) if is_remote(source) else os.path.abspath(source)
        for number, source in enumerate(sources)
        if is_location(source) and source != STANDARD_STREAM
    }
    levels = zip(*(path.split("/") for path in paths.values()), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["/".join(paths.get(n, "").split("/")[shared:]) for n in range(len(sources))]


def walk(location: Location, include: Iterable[str] = ()) -> Iterator[tuple[str, Input]]:
    """Each file of a folder or archive with its path in there; any other file with the path "".

    A file can be read only until the next is asked for.
    """
    return Walker(tuple(include), Findings()).files(location)


@dataclasses.dataclass
class Walker:
    """Opens the files of a folder or archive one by one.

    With `quick`, it passes over archives that cannot be listed without reading them through.
    `ahead` has the threads that decompress a folder's files, and the bytes that they may queue.
    """

    include: tuple[str, ...]
    findings: Findings
    resources: Resources | None = None
    quick: bool = False
    ahead: tuple[int, int] = 1, 0

    def files(self, location: Location) -> Iterator[tuple[str, Input]]:
        if is_folder(location):
            yield from self.listed(location, self.listing(location))
            return
        with _unchanged(location), open_input(location) as source:
            yield from self._unpacked("", source, 0)

    def listed(self, location: Location, listing: Iterable[str]) -> Iterator[tuple[str, Input]]:
        """As `files`, for these paths in the folder `location`."""
        for compressed, run in itertools.groupby(listing, self._is_read_ahead):
            paths, coming = itertools.tee(run)
            openers = (functools.partial(_open_listed, os.path.join(location, p)) for p in coming)
            contents = read_ahead(openers, *self.ahead) if compressed else None
            for path in paths:
                full = os.path.join(location, path)
                try:
                    with (
                        contextlib.nullcontext(Input(io.BufferedReader(next(contents)), full))
                        if contents
                        else next(openers)()
                    ) as source:
                        yield from self._unpacked(path, source, 0)
                except UnreadableError as error:
                    self.findings.skip(error)

    def _is_read_ahead(self, path: str) -> bool:
        return self.ahead[0] > 1 and bool(_COMPRESSED_NAME.search(path))

    def listing(
        self, root: Location, folder: str = "", above: tuple[str, ...] = ()
    ) -> Iterator[str]:
        full = os.path.join(root, folder)
        if (real := os.path.realpath(full)) in above:  # a link back to a folder above
            return
        try:
            with os.scandir(full) as found:
                entries = sorted((entry.name, _is_listed_folder(entry)) for entry in found)
        except OSError as error:
            self.findings.skip(UnreadableError(file_error(full, "list it", error)))
            return
        # In a Parquet data set, pyarrow and Spark take any name that starts with _ for their own.
        names = "\n".join(name for name, _ in entries)
        skips_underscores = "\n_" in f"\n{names}" and _IN_DATA_SET.search(names)
        for name, has_files in entries:
            if _HIDDEN.match(name) or (skips_underscores and name[0] == "_" and "=" not in name):
                continue
            if has_files:
                yield from self.listing(root, f"{folder}{name}/", (*above, real))
            elif not self.include or self._worth_opening(folder + name):
                yield folder + name

    def _unpacked(self, path: str, source: Input, depth: int) -> Iterator[tuple[str, Input]]:
        is_zip = source.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        is_tar = source.head[257:263] in (b"ustar\0", b"ustar ")
        if not (is_zip or is_tar) or is_workbook(source):
            if not path or self._included(path):
                yield path, source
            return
        if self.quick and source.descriptor is None:
            return
        if depth == MAX_ARCHIVE_DEPTH:
            raise JetoolsError(f"{source.label}: archives are nested too deeply. Unpack it first.")
        from jetools.corpus.reading.archives import tar_entries, zip_entries  # slow to import

        resources = self.resources or Resources()
        try:
            for name, open_member in (
                zip_entries(source, resources) if is_zip else tar_entries(source)
            ):
                name = name.removeprefix("./").lstrip("/")
                inner, label = f"{path}/{name}".lstrip("/"), f"{source.label}/{name}"
                if not self._worth_opening(inner):
                    continue
                if open_member is None:
                    self.findings.add(_LINK, label)
                    continue
                try:
                    member = Input(open_member(), label)
                except UnreadableError as error:
                    self.findings.skip(error)
                else:
                    yield from self._unpacked(inner, member, depth + 1)
        except UnreadableError as error:
            self.findings.skip(error)

    def _worth_opening(self, path: str) -> bool:
        return not _HIDDEN.search(path) and bool(self._included(path) or _ARCHIVE_NAME.search(path))

    def _included(self, path: str) -> bool:
        """A pattern may match the path from any folder on, or one of the folders above it."""
        patterns = (p.removeprefix("./").removeprefix("**/").strip("/") for p in self.include)
        # macOS stores an accent apart from its letter, while a keyboard joins them.
        composed = functools.partial(unicodedata.normalize, "NFC")
        return not self.include or any(
            fnmatch.fnmatchcase(
                composed(f"/{path}/"), composed(f"*/{pattern.replace('/**/', '/*')}/*")
            )
            for pattern in patterns
        )


@contextlib.contextmanager
def _unchanged(location: Location) -> Iterator[None]:
    """Refuses a file that was written to meanwhile: a part of it, or of two versions, was read.

    A file that was deleted, or replaced by renaming another, stays whole for its reader.
    """
    before = _file_status(location)
    yield
    after = _file_status(location)
    if (
        before
        and after
        and os.path.samestat(before, after)
        and (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns)
    ):
        raise JetoolsError(
            f"{display_name(location)}: it changed while it was being read. "
            "Wait for the program that writes it, or read a copy."
        )


def _file_status(location: Location) -> os.stat_result | None:
    """None for anything but a regular local file, which standard input may be too."""
    try:
        status = os.stat(sys.stdin.fileno() if location == STANDARD_STREAM else location)
    except (OSError, ValueError, AttributeError):  # the last two: no standard input
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def is_workbook(source: Input) -> bool:
    """Programs also save text and HTML as .xls, so the name alone does not tell."""
    is_binary = source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    named = _WORKBOOK_NAME.search(source.label) and not _ARCHIVE_NAME.search(source.label)
    return is_binary and bool(named or _WORKBOOK_START.match(source.head))


def is_folder(location: Location) -> bool:
    return location != STANDARD_STREAM and not is_remote(location) and os.path.isdir(location)


def _is_listed_folder(entry: os.DirEntry[str]) -> bool:
    """Only a link needs another system call; `isdir` is used as it does not raise on a loop."""
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


@contextlib.contextmanager
def _open_listed(path: str) -> Iterator[Input]:
    if not os.path.isfile(path):  # opening a named pipe would wait for ever
        raise UnreadableError(f"{path}: it is a broken link or a special file.")
    with _unchanged(path), contextlib.ExitStack() as stack:
        try:
            stream = stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise UnreadableError(file_error(path, "read it", error)) from error
        yield Input(stream, path, stream.fileno())
