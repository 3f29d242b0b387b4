"""The files inside tar and zip archives. A damaged archive is an error, never a shorter one."""

import contextlib
import functools
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from jetools.corpus.reading.findings import UnreadableError
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.resources import Resources

# A member's path, and what opens it; a link has nothing to open.
Entry = tuple[str, Callable[[], Any] | None]

# Word processors' files are zip archives of XML, which is no use as text.
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml"}
_UTF8_NAME_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1


def _damaged(label: str, cause: object) -> JetoolsError:
    return JetoolsError(
        f"{label}: the archive is cut short or corrupt ({cause}). Copy or download it again."
    )


class _Member:
    """A member's stream, whose read errors become messages that name the archive."""

    def __init__(self, stream: Any, label: str) -> None:
        self._stream, self._label = stream, label

    def read(self, size: int) -> Any:
        return self._checked(self._stream.read, size)

    def readinto(self, buffer: Any) -> Any:
        return self._checked(self._stream.readinto, buffer)

    def _checked(self, read: Callable[[Any], Any], argument: Any) -> Any:
        try:
            return read(argument)
        except (tarfile.TarError, zipfile.BadZipFile) as error:
            raise _damaged(self._label, error) from error


def tar_entries(source: Input) -> Iterator[Entry]:
    """In the archive's order. Each member must be read before the next is asked for."""
    ended = False

    class CheckedHeader(tarfile.TarInfo):
        """tarfile itself takes a missing or damaged header for the end of the archive."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
            nonlocal ended
            try:
                header = super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                kind = type(error).__name__
                ended |= kind == "EOFHeaderError"
                if not ended or kind == "InvalidHeaderError":
                    raise _damaged(source.label, error) from error
                raise
            ended = False
            return header

    def open_member(member: tarfile.TarInfo) -> _Member:
        return _Member(archive.extractfile(member), source.label)

    with contextlib.ExitStack() as stack:
        stream, mode = (source, "r|") if source.descriptor is None else (_rewound(source), "r:")
        stack.enter_context(stream)
        # Reading on past the end marker finds joined archives, and the compression's checksum.
        options: dict[str, Any] = {"mode": mode, "ignore_zeros": True, "encoding": "utf-8"}
        try:
            archive = stack.enter_context(
                tarfile.open(fileobj=stream, tarinfo=CheckedHeader, **options)
            )
            while member := archive.next():
                vars(archive)["members"].clear()  # tarfile would keep every header in memory
                if member.isreg():
                    yield member.name, functools.partial(open_member, member)
                elif member.issym() or member.islnk():
                    yield member.name, None
        except (tarfile.TarError, ValueError) as error:
            raise _damaged(source.label, error) from error


def zip_entries(source: Input, resources: Resources) -> Iterator[Entry]:
    """In the order of their paths, as in a folder."""

    def open_member(member: zipfile.ZipInfo) -> _Member:
        # zipfile decompresses bzip2 and LZMA without a bound, and a kilobyte can hold a gigabyte.
        is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & _ENCRYPTED_FLAG or not is_usual:
            cause = "is encrypted" if is_usual else "has an unusual compression"
            raise UnreadableError(
                f"{source.label}/{member.filename}: it {cause}. Unpack the archive first."
            )
        try:
            return _Member(archive.open(member), source.label)
        except (zipfile.BadZipFile, ValueError, OSError, EOFError, RuntimeError) as error:
            raise _damaged(source.label, error) from error

    with _rewound(source) if source.descriptor is not None else resources.spill_file() as stream:
        if source.descriptor is None:  # the table of contents is at the end
            with resources.spill_errors():
                shutil.copyfileobj(source, stream)
                stream.flush()
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
            raise _damaged(source.label, "no table of contents") from error
        if _OFFICE_PARTS.intersection(archive.namelist()):
            raise UnreadableError(
                f"{source.label}: it is a binary office file or e-book. Save it as text or CSV."
            )
        named = [(_member_path(member), member) for member in archive.infolist()]
        for path, member in sorted(named, key=lambda entry: entry[0].split("/")):
            if stat.S_ISLNK(member.external_attr >> 16):
                yield path, None
            elif not path.endswith("/"):
                yield path, functools.partial(open_member, member)


def _member_path(member: zipfile.ZipInfo) -> str:
    """Info-ZIP and macOS write UTF-8 without the flag for it, which zipfile reads as CP437."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME_FLAG:
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _rewound(source: Input) -> IO[bytes]:
    assert source.descriptor is not None
    stream = open(source.descriptor, "rb", closefd=False)  # noqa: SIM115
    stream.seek(0)
    return stream
