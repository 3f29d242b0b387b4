from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.resources import Resources


def test_threads_that_append_at_once_read_their_own_arrays_back(tmp_path):
    arrays = [np.full((n % 50, 3), n, np.int32) for n in range(400)]
    with SpillFile(Resources(temp_dir=tmp_path)) as file, ThreadPoolExecutor(8) as pool:
        offsets = list(pool.map(file.append, arrays))
        assert file.size == sum(array.nbytes for array in arrays)
        assert not list(tmp_path.iterdir())
        for offset, array in zip(offsets, arrays, strict=True):
            file.read(offset, copy := np.empty_like(array))
            assert (copy == array).all()


def test_a_mapped_array_keeps_changes_after_the_file_is_closed_and_its_pages_released(tmp_path):
    with SpillFile(Resources(temp_dir=tmp_path)) as file:
        assert len(file.map(np.int64)) == 0
        file.append(np.arange(5000))
        file.append(np.arange(5000, 9000))
        mapped = file.map(np.int64)
    mapped += 1
    file.release_pages()
    assert (mapped == np.arange(1, 9001)).all()


def test_the_folder_is_needed_only_at_the_first_write_and_a_failure_names_it(tmp_path):
    (folder := tmp_path / "gone").mkdir()
    resources = Resources(temp_dir=folder)
    folder.rmdir()
    with SpillFile(resources) as file, pytest.raises(JetoolsError, match=r"gone \(--temp-dir\)"):
        file.append(np.ones(1))
    SpillFile(resources).close()


def test_reading_past_the_end_is_an_error(tmp_path):
    with SpillFile(Resources(temp_dir=tmp_path)) as file:
        file.append(np.ones(2))
        with pytest.raises(JetoolsError, match="temporary data"):
            file.read(8, np.empty(2))
