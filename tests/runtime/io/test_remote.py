"""Against an HTTP server and an S3 server that these tests start on loopback."""

import http.server
import os
import random
import socket
import threading
import traceback

import pytest

from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io import remote
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import display_name
from jetools.runtime.io.outputs import open_output

BODY = b"".join(b"line %d\n" % number for number in range(300_000))
SECRET = "hunter2"


class Handler(http.server.BaseHTTPRequestHandler):
    """The path says how to misbehave. A flaky server hangs up after 1.5 MB of each answer."""

    def do_GET(self):
        self.server.requests += 1
        path = self.path.partition("?")[0]
        if path == "/private" or not self.headers["User-Agent"].startswith("jetools/"):
            self.send_error(403)
            return
        wanted = self.headers.get("Range") if "no-ranges" not in path else None
        start = int(wanted.removeprefix("bytes=").partition("-")[0]) if wanted else 0
        self.send_response(206 if wanted else 200)
        if wanted:
            self.send_header("Content-Range", f"bytes {start}-{len(BODY) - 1}/{len(BODY)}")
        if path != "/no-length":
            self.send_header("Content-Length", str(len(BODY) - start))
        self.send_header("ETag", f'"{self.server.requests if "changing" in path else 0}"')
        self.end_headers()
        self.wfile.write(BODY[start : start + 1_500_000 if "flaky" in path else None])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NETRC", os.devnull)
    monkeypatch.setattr(remote, "RETRY_DELAYS", (0.001, 0.001))


@pytest.fixture
def web():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.handle_error = 0, lambda *_: None
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield f"http://me:{SECRET}@127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def s3_endpoint():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3(only_loopback, s3_endpoint, monkeypatch):
    import boto3

    for name, value in {
        "ENDPOINT_URL": s3_endpoint,
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": os.devnull,
        "SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    client = boto3.client("s3", endpoint_url=s3_endpoint)
    client.create_bucket(Bucket="bucket")
    return client


def read(uri):
    with open_input(uri) as source:
        return source.read()


def failure(action, uri):
    """All that a Python user would be shown."""
    with pytest.raises(JetoolsError) as caught:
        action(uri)
    shown = "".join(traceback.format_exception(caught.value))
    assert SECRET not in shown
    return shown


@pytest.mark.parametrize("path", ["steady", "flaky"])
def test_a_dropped_connection_is_resumed(path, web):
    assert read(f"{web}/{path}") == BODY


@pytest.mark.parametrize("path", ["flaky-no-ranges", "flaky-changing"])
def test_what_cannot_be_resumed_is_an_error(path, web):
    assert "connection was lost" in failure(read, f"{web}/{path}?token={SECRET}")


def test_a_refusal_gives_its_status(web):
    assert "403. Check the credentials" in failure(read, f"{web}/private?token={SECRET}")


def test_an_unknown_length_gets_a_warning(web, caplog):
    assert read(f"{web}/no-length") == BODY
    assert "gives no length" in caplog.text


def test_http_cannot_be_written(web):
    with pytest.raises(UsageError, match="reading only"), open_output(f"{web}/out"):
        pass


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("s3://key:se/cr+et@bucket/a.txt", "s3://bucket/a.txt"),
        ("https://me:pa?ss@host/a.txt?sig=x", "https://host/a.txt"),
        ("https://token@host:8/a.txt?by=a@b&sig=x", "https://host:8/a.txt"),
        ("https://host:8/a.txt?by=a@b&sig=x", "https://host:8/a.txt"),
        ("https://host/data@2/a.txt", "https://host/data@2/a.txt"),
    ],
)
def test_names_lose_their_secrets(uri, shown):
    assert display_name(uri) == shown


def test_the_command_reads_and_writes_remotely(web, s3, jetools):
    output = f"s3://dummy:{SECRET}@bucket/vocab"
    result = jetools("vocab", f"{web}/flaky?token={SECRET}", "--format=glove", "-o", output)
    assert SECRET not in result.stderr
    assert s3.get_object(Bucket="bucket", Key="vocab")["Body"].read() == b"line 300000\n"


def test_an_upload_is_all_or_nothing(s3, monkeypatch):
    monkeypatch.setattr(remote, "S3_PART_BYTES", 5 << 20)
    data = b"x" + random.Random(0).randbytes(6 << 20)
    with open_output("s3://bucket/kept") as output:
        output.write(data)
    for key in ("kept", "never"):
        with pytest.raises(KeyboardInterrupt), open_output(f"s3://bucket/{key}") as output:
            output.write(bytes(6 << 20))
            raise KeyboardInterrupt
    assert read("s3://bucket/kept") == data
    assert "NoSuchKey" in failure(read, f"s3://dummy:{SECRET}@bucket/never")
    assert not s3.list_multipart_uploads(Bucket="bucket").get("Uploads")


def test_a_missing_bucket_is_found_before_the_work(s3):
    shown = failure(lambda uri: open_output(uri).__enter__(), f"s3://dummy:{SECRET}@absent/out")
    assert "s3://absent/out: cannot write it" in shown and "NoSuchBucket" in shown


def test_an_object_that_is_replaced_during_a_dropped_read_is_an_error(s3):
    s3.put_object(Bucket="bucket", Key="text", Body=BODY)
    reader = remote.RemoteReader("s3://bucket/text")
    assert reader.read(100) == BODY[:100]
    reader._stream._raw_reader.close()  # as smart_open does when the connection drops
    s3.put_object(Bucket="bucket", Key="text", Body=BODY.upper())
    with pytest.raises(JetoolsError, match="replaced while it was being read"):
        reader.readall()


def test_a_model_outlives_its_failed_upload(s3, tmp_path, monkeypatch):
    def train(uri, meanwhile=lambda: None):
        with open_output(uri, costly=True) as output:
            meanwhile()
            output.write(b"model")

    monkeypatch.chdir(tmp_path)
    train("s3://bucket/model")
    assert (read("s3://bucket/model"), os.listdir()) == (b"model", [])
    s3.create_bucket(Bucket="doomed")
    shown = failure(
        lambda uri: train(uri, lambda: s3.delete_bucket(Bucket="doomed")), "s3://doomed/model"
    )
    [kept] = tmp_path.iterdir()
    assert kept.read_bytes() == b"model" and str(kept) in shown


def test_a_result_outlives_its_failed_upload_to_another_store(tmp_path, monkeypatch):
    def write(uri):
        with open_output(uri) as output:
            output.write(b"records")

    monkeypatch.chdir(tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        shown = failure(write, f"ftp://me:{SECRET}@127.0.0.1:{deaf.getsockname()[1]}/out")
    [kept] = tmp_path.iterdir()
    assert kept.read_bytes() == b"records" and str(kept) in shown
