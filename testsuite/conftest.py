"""Fixtures, markers and the closing line of the end-to-end tests."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

import harness
from slurm import Slurm

APPLICATIONS = {"lmp": "lammps", "gmx_mpi": "gromacs", "hpcc": "hpcc"}


def make_cluster(count):
    if obstacle := harness.Cluster.obstacle():
        pytest.skip(obstacle)
    nodes = harness.Cluster(count)
    try:
        nodes.create()
        yield nodes
    finally:
        nodes.destroy()


@pytest.fixture
def cluster():
    """Two nodes and a head in network namespaces: cluster.search(cluster.mpirun(2, program))."""
    yield from make_cluster(2)


@pytest.fixture(scope="module")
def three_nodes():
    yield from make_cluster(3)


@pytest.fixture(scope="module")
def slurm():
    if obstacle := Slurm.obstacle():
        pytest.skip(obstacle)
    cluster = Slurm()
    try:
        cluster.create()
        yield cluster
    finally:
        cluster.destroy()


@pytest.fixture
def public_folder():
    """One that anybody may use, with a copy of Sounder."""
    with tempfile.TemporaryDirectory(prefix="sounder-public-") as name:
        for part in ("bin", "lib"):
            shutil.copytree(harness.BUILD / part, Path(name) / part)
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.user_properties.append(("timing", bool(item.get_closest_marker("timing"))))
        for marker in item.iter_markers("long_except"):
            if not re.search(marker.args[0], item.callspec.id):
                item.add_marker(pytest.mark.long)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("applications"):
        for command in marker.args or APPLICATIONS:
            if not shutil.which(command):
                pytest.skip(f"needs {command} (package {APPLICATIONS.get(command, command)})")


def outcome_of(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    return {"outcome": report.outcome,
            "reason": (crash.message if crash else report.longreprtext).partition("\n")[0],
            "timing": ("timing", True) in getattr(report, "user_properties", ())}


def pytest_unconfigure(config):
    """Prints the closing line, or leaves that to run_tests.py."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    # A test whose teardown fails is listed twice, and the later kinds here prevail.
    outcomes = {report.nodeid: outcome_of(report)
                for kind in ("passed", "skipped", "error", "failed")
                for report in reporter.stats.get(kind, [])}
    if record := os.environ.get("SOUNDER_TEST_OUTCOMES"):
        Path(record).write_text(json.dumps(outcomes))
    else:
        kinds = [test["outcome"] for test in outcomes.values()]
        reporter.write_line(", ".join(f"{kinds.count(kind)} {kind}"
                                      for kind in ("passed", "failed", "skipped")))
