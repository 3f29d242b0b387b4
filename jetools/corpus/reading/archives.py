"""The files inside tar and zip archives. A damaged archive is an error, never a shorter one."""

import contextlib
import copy
import functools
import io
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from jetools.corpus.reading.findings import UnreadableError
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.compression import codec
from jetools.runtime.io.inputs import Input
from jetools.runtime.resources import Resources

# A member's path, and what opens it; a link has nothing to open.
Entry = tuple[str, Callable[[], Any] | None]

# Word processors' files are zip archives of XML, which is no use as text.
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml"}
_UTF8_NAME_FLAG = 0x800
_COMPRESSED_READ_BYTES = 1 << 16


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
        except (JetoolsError, MemoryError):
            raise
        except Exception as error:  # each decompressor has a class of its own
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
        try:
            if member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
                return _Member(io.BufferedReader(_BoundedMember(archive, member)), source.label)
            return _Member(archive.open(member), source.label)
        except (zipfile.BadZipFile, ValueError, OSError, EOFError) as error:
            raise _damaged(source.label, error) from error
        except RuntimeError as error:
            cause = "is encrypted" if member.flag_bits & 1 else "has an unusual compression"
            raise UnreadableError(
                f"{source.label}/{member.filename}: it {cause}. Unpack the archive first."
            ) from error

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
                f"{source.label}: it is a binary office file or e-book. Save it as text."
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


class _BoundedMember(io.RawIOBase):
    """A bzip2 or LZMA member of a zip archive, decompressed only as far as it is read.

    zipfile would decompress all the input that it has, and a kilobyte can hold a gigabyte.
    """

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        as_stored: Any = copy.copy(member)
        as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, member.compress_size
        as_stored.CRC = None  # it is that of the decompressed bytes
        self._stream, self._member = archive.open(as_stored), member
        self._left, self._checksum = member.file_size, 0
        # Four bytes of version and length precede LZMA's five properties. In a .lzma file, these
        # are followed by the size, for which all ones mean unknown.
        self._start = b""
        if member.compress_type == zipfile.ZIP_LZMA:
            lzma = codec("lzma", member.filename)
            self._decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
            self._start = self._stream.read(9)[4:] + b"\xff" * 8
        else:
            self._decompressor = codec("bz2", member.filename).BZ2Decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while self._left and not data:
            hungry = self._decompressor.needs_input
            compressed = self._stream.read(_COMPRESSED_READ_BYTES) if hungry else b""
            given, self._start = self._start + compressed, b""
            data = self._decompressor.decompress(given, min(len(buffer), self._left))
            if hungry and not compressed and not data:
                raise zipfile.BadZipFile(f"{self._member.filename} ends early")
        self._left, self._checksum = self._left - len(data), zlib.crc32(data, self._checksum)
        if not self._left and self._checksum != self._member.CRC:
            raise zipfile.BadZipFile(f"bad checksum for {self._member.filename}")
        buffer[: len(data)] = data
        return len(data)


def _rewound(source: Input) -> IO[bytes]:
    assert source.descriptor is not None
    stream = open(source.descriptor, "rb", closefd=False)  # noqa: SIM115
    stream.seek(0)
    return stream
