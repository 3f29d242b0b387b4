import pytest

from tests.wemap.synthetic import records_of, write_records, zipf_counts


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A file of records for 500 words in four groups."""
    path = tmp_path_factory.mktemp("wemap") / "records.bin"
    return write_records(path, records_of(zipf_counts(500)), 500)


@pytest.fixture(scope="session")
def symmetric_records(tmp_path_factory):
    """The same records in a file that says they are symmetric, which the default solver needs."""
    path = tmp_path_factory.mktemp("wemap") / "symmetric.bin"
    return write_records(path, records_of(zipf_counts(500)), 500, counting={"symmetric": True})
