import pytest

from tests.wemap.synthetic import records_of, write_records, zipf_counts


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A file of records for 500 words in four groups."""
    path = tmp_path_factory.mktemp("wemap") / "records.bin"
    return write_records(path, records_of(zipf_counts(500)), 500)
