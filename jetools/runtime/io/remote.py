"""URIs, through smart_open: reads that survive a dropped connection, and all-or-nothing writes.

The libraries' own messages quote the URI, secrets and all, so none of them is ever passed on.
"""

import contextlib
import io
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from typing import IO, Any, cast

from jetools.runtime.errors import JetoolsError, UsageError, import_extra
from jetools.runtime.io.locations import display_name
from jetools.runtime.messages import warn

# Seconds to wait before each new try at a dropped HTTP read.
RETRY_DELAYS = (0.1, 1.0, 4.0)
TIMEOUT_SECONDS = 60
# S3 takes 10,000 parts, so an output may reach about 1 TB.
S3_PART_BYTES = 100 << 20

_WEB = ("http", "https")
_S3 = ("s3", "s3a", "s3n", "s3u")
_CREDENTIALS = "Check the credentials."
_REMEDIES = {401: _CREDENTIALS, 403: _CREDENTIALS, 404: "Check the address."}


class RemoteReader(io.RawIOBase):
    """After a failed read over HTTP, asks for the rest. The S3 transport does that by itself."""

    _stream: Any = None

    def __init__(self, uri: str) -> None:
        self._uri, self._label, self._position = uri, display_name(uri), 0
        self._is_web = _scheme(uri) in _WEB
        with _remote_errors(uri, "read it"):
            self._version = self._connect()
        self._size: int = self._stream.content_length if self._is_web else -1
        if self._is_web and self._size < 0 and not self._stream.response.raw.chunked:
            warn(f"{self._label}: the server gives no length, so a cut-off copy may go unnoticed.")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        for delay in (0, *RETRY_DELAYS) if self._is_web else (0,):
            try:
                if delay:
                    time.sleep(delay)
                    self._stream.close()
                    if self._connect() != self._version:
                        break
                    self._stream.seek(self._position)
                data = self._stream.read(len(buffer))
            except Exception:
                continue
            if data or self._position >= self._size:
                buffer[: len(data)] = data
                self._position += len(data)
                return len(data)
        raise JetoolsError(
            f"{self._label}: the connection was lost after {self._position:,} bytes, and could "
            "not be resumed. Try again, or download the file first."
        )

    def _connect(self) -> list[str | None]:
        """Returns what would differ if the file had changed."""
        self._stream = _open(self._uri, "rb", {"timeout": TIMEOUT_SECONDS} if self._is_web else {})
        headers = self._stream.response.headers if self._is_web else {}
        return [headers.get(name) for name in ("ETag", "Last-Modified", "Content-Length")]

    def close(self) -> None:
        if self._stream is not None:
            with contextlib.suppress(Exception):
                self._stream.close()
        super().close()


class _Upload(io.RawIOBase):
    def __init__(self, stream: Any, uri: str) -> None:
        self._stream, self._uri = stream, uri

    def write(self, data: Any) -> int:
        with _remote_errors(self._uri, "write it"):
            self._stream.write(data)
        return len(data)


@contextlib.contextmanager
def remote_output(uri: str) -> Iterator[IO[bytes]]:
    """Nothing appears at `uri` unless the block succeeds."""
    scheme = _scheme(uri)
    if scheme in _WEB:
        raise UsageError(f"{display_name(uri)}: HTTP is for reading only. Choose another -o.")
    # On disk, the part being gathered does not count against --memory.
    with tempfile.TemporaryFile() as spool:
        if scheme in _S3:
            with _remote_errors(uri, "write it"):
                upload = _open(uri, "wb", {"part_size": S3_PART_BYTES, "writebuffer": spool})
            try:
                yield cast(IO[bytes], _Upload(upload, uri))
                with _remote_errors(uri, "write it"):
                    upload.close()
            except BaseException:
                with contextlib.suppress(Exception):
                    upload.terminate()
                raise
            return
        # Other stores may show what has been written so far, so they get only a finished file.
        _check_transport(uri)
        yield spool
        spool.seek(0)
        with _remote_errors(uri, "write it"), _open(uri, "wb", {}) as upload:
            shutil.copyfileobj(spool, upload)


def _scheme(uri: str) -> str:
    return uri.partition("://")[0].lower()


def _open(uri: str, mode: str, parameters: dict[str, Any]) -> Any:
    _check_transport(uri)
    import smart_open

    return smart_open.open(uri, mode, compression="disable", transport_params=parameters)


def _check_transport(uri: str) -> None:
    if (scheme := _scheme(uri)) in _WEB:
        import_extra("requests", "http")
    elif scheme in _S3:
        import_extra("boto3", "s3")
    from smart_open.transport import get_transport

    try:
        get_transport(scheme)
    except NotImplementedError:
        raise UsageError(
            f"{display_name(uri)}: {scheme}:// is not a scheme that smart_open knows. "
            "Check the address."
        ) from None
    except ImportError:
        raise JetoolsError(
            f"{display_name(uri)}: smart_open lacks the packages for {scheme}://. "
            "Run `pip install 'smart_open[all]'`."
        ) from None


@contextlib.contextmanager
def _remote_errors(uri: str, action: str) -> Iterator[None]:
    try:
        yield
    except JetoolsError:
        raise
    except Exception as error:
        raise JetoolsError(f"{display_name(uri)}: cannot {action}: {_cause(error)}") from None


def _cause(error: BaseException) -> str:
    """The server's status, else the system's error, else the kind of exception."""
    link: BaseException | None = error
    while link is not None:
        response = getattr(link, "response", None)
        status, code = getattr(response, "status_code", None), ""
        if isinstance(response, dict):  # botocore's
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
            code = f" {response.get('Error', {}).get('Code', '')}".rstrip()
        if status:
            return (
                f"the server answered {status}{code}. {_REMEDIES.get(status, 'Try again later.')}"
            )
        if "Credentials" in type(link).__name__:
            return f"no credentials were found. {_CREDENTIALS}"
        if type(link).__name__ == "gaierror":
            return "the host is unknown. Check the address and the network."
        if isinstance(link, OSError) and link.errno and "SSL" not in type(link).__name__:
            return f"{os.strerror(link.errno)}. Check the address and the network."
        link = link.__cause__ or link.__context__
    return f"{type(error).__name__}. Check the address and the network."
