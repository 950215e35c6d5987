"""A file that cannot be looked at is not a missing one. Taken for that, it would be written afresh."""

import errno
import os

import pytest

from owcl.edge.saving.pause import Pauses
from owcl.home.erased import read_erased
from owcl.home.folder import Home
from owcl.home.journal.database import reading
from owcl.home.labels import read_marks
from owcl.sensors.profile import load_profile

READERS = {
    "labels.json": read_marks,
    "erased.json": read_erased,
    "profile.json": load_profile,
    "versions.json": Home.current_folder,
    "journal.db": lambda home: reading(home).__enter__(),
    "home.json": lambda home: Home.locate(home.folder),
}


@pytest.fixture
def fail_on(monkeypatch):
    def begin(name):
        def stat(path, *args, real=os.stat, **options):
            if str(path).endswith(name):
                raise OSError(errno.EIO, os.strerror(errno.EIO), str(path))
            return real(path, *args, **options)

        monkeypatch.setattr(os, "stat", stat)
        monkeypatch.setattr("pathlib.Path.stat", stat)  # Python 3.10 keeps its own reference to os.stat

    return begin


@pytest.mark.parametrize("name", READERS)
def test_a_home_is_not_read_as_empty(name, fail_on, tmp_path):
    home = Home(tmp_path).create()
    READERS[name](home)
    fail_on(name)
    with pytest.raises(OSError, match=name):
        READERS[name](home)


def test_a_pause_goes_on(fail_on, tmp_path):
    (tmp_path / "paused").touch()
    pauses = Pauses(tmp_path / "paused", lambda: 1.0, lambda event: None)
    pauses.look()
    fail_on("paused")
    pauses.look()
    assert pauses.paused
