"""A power cut is a copy of the home, taken in the middle of a run."""

import shutil
from itertools import pairwise

import pytest

from owcl.edge.saving import saver
from owcl.edge.saving.repair import repair_home
from owcl.home.erased import Order, place_order
from owcl.home.folder import Home
from owcl.home.journal.database import reading
from owcl.home.journal.open_stretches import OPEN_STRETCHES, read_open_stretches
from owcl.home.journal.store import erase_spans
from tests.edge.running import run_session, simulate

SCRIPT = [("walking", 15), ("reading", 15), ("cycling", 20)]
CUTS_S = [round(0.4 * hop, 6) for hop in range(14, 125, 5)]


@pytest.fixture(scope="module")
def cuts(learned, tmp_path_factory):
    """The home as each cut left it, by the time of the last decision. The whole run's is under None."""
    folder = tmp_path_factory.mktemp("cuts")
    homes = {None: Home(folder / "whole")}

    def cut(session):
        homes[session.latest.t] = Home(shutil.copytree(homes[None].folder, folder / str(session.latest.t)))

    with pytest.MonkeyPatch.context() as patch:  # it flushes as a live run does, but with no thread
        patch.setattr(saver, "RETRY_AFTER_S", saver.FLUSH_EVERY_S)
        run_session(learned, simulate(SCRIPT), homes[None], dict.fromkeys(CUTS_S, cut), per_hour=0)
    return homes


def copy_of(home, folder):
    return Home(shutil.copytree(home.folder, folder))


def stretches_in(home):
    with reading(home) as journal:
        return journal.execute("SELECT start, end FROM stretches ORDER BY start").fetchall()


def test_a_cut_loses_under_two_seconds_and_changes_no_finished_stretch(cuts, tmp_path):
    assert len(stretches_in(cuts[max(filter(None, cuts))])) == 1  # so some cuts come after a finished one
    for t in filter(None, cuts):
        finished = stretches_in(home := copy_of(cuts[t], tmp_path / str(t)))
        repair_home(home)
        found = stretches_in(home)
        assert found[: len(finished)] == finished
        assert found[0][0] == 0 and t - 2 < found[-1][1] <= t
        assert all(earlier[1] == later[0] for earlier, later in pairwise(found))
        assert not (home.run / OPEN_STRETCHES).exists()


def test_a_run_that_ends_well_leaves_nothing_open(cuts):
    assert not (cuts[None].run / OPEN_STRETCHES).exists()


@pytest.mark.parametrize("carried_out", [True, False])
def test_erased_time_does_not_come_back_from_an_open_stretch(cuts, tmp_path, carried_out):
    home = copy_of(cuts[min(filter(None, cuts))], tmp_path / "home")
    (stretch,) = read_open_stretches(home.run / OPEN_STRETCHES)
    spans = [stretch.span._replace(start=1.0, end=2.0)]
    place_order(home, Order(spans=spans))
    if carried_out:
        erase_spans(home, spans)
        assert not (home.run / OPEN_STRETCHES).exists()
    repair_home(home)
    assert stretches_in(home) == []
