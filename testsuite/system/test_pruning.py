"""`centre --prune` removes what the filters select, and nothing else."""

import shutil

import pytest

import harness
from test_centre import job, ranking, watched

JOBS = {101: ("a", "fat"), 102: ("a", "thin"), 103: ("b", "thin")}


@pytest.fixture(scope="module")
def original():
    """Each job has a spool file and a run. Run 4 is no job's."""
    folder = harness.fresh_folder()
    (spool := folder / "spool").mkdir()
    owners = {}
    for number, (account, partition) in JOBS.items():
        env = job(number, job_account=account, job_partition=partition)
        watched(spool, ["sh", "-c", "sleep 0.1; true"], env)
        owners.update({path.name: number for path in spool.iterdir() if path.name not in owners})
        assert harness.sounder("watch", "--", "sleep", 0.05, cwd=folder, env=env).status == 0
    assert harness.sounder("search", "--", "sleep", 0.05, cwd=folder).status == 0
    assert set(owners.values()) == set(JOBS)
    return folder, owners


def left(folder, owners):
    """The jobs that still have spool files, and the runs that still have evidence."""
    return ({owners[path.name] for path in (folder / "spool").iterdir()},
            {run for run in (1, 2, 3, 4)
             if "pruned" not in harness.sounder("eval", run, cwd=folder).stderr})


@pytest.mark.parametrize("options, jobs, runs", [
    (["--job", "101"], {102, 103}, {2, 3, 4}),
    (["--job", "101,"], {102, 103}, {2, 3, 4}),
    (["--account", "a", "--partition", "thin"], {101, 103}, {1, 3, 4}),
    (["--user", "somebody"], {101, 102, 103}, {1, 2, 3, 4}),
    (["--until", "1d"], {101, 102, 103}, {1, 2, 3, 4}),
    (["--since", "1d"], set(), set())])
def test_pruning_obeys_the_filters(original, tmp_path, options, jobs, runs):
    shutil.copytree(original[0], tmp_path, dirs_exist_ok=True)
    assert ranking(tmp_path, *options, "--prune", "0s").status == 0
    assert left(tmp_path, original[1]) == (jobs, runs)


def test_a_later_since_is_for_the_rankings_alone(original, tmp_path):
    shutil.copytree(original[0], tmp_path, dirs_exist_ok=True)
    assert ranking(tmp_path, "--prune", "0.002s", "--since", "0.001s").json["jobs"] == []
    assert left(tmp_path, original[1]) == (set(), set())


@pytest.mark.parametrize("options, cause", [
    (["--prune", "2999-01-01"], "in the future"), (["--prune", "0m"], "minutes or months"),
    (["--prune", "0s", "--since", "2999-01-01"], "in the future"),
    (["--prune", "0s", "--job", ""], "empty")])
def test_what_pruning_cannot_mean_is_refused(original, tmp_path, options, cause):
    shutil.copytree(original[0], tmp_path, dirs_exist_ok=True)
    result = harness.sounder("centre", "--spool", "spool", *options, cwd=tmp_path)
    assert result.status == 2 and cause in result.stderr
    assert left(tmp_path, original[1]) == (set(JOBS), {1, 2, 3, 4})


def test_pruning_makes_no_database(tmp_path):
    result = harness.sounder("centre", "--prune", "1d", cwd=tmp_path)
    assert result.status == 2 and "nothing to prune" in result.stderr
    assert not list(tmp_path.iterdir())
