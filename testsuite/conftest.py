"""Fixtures, markers and the closing line of the end-to-end tests."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest

import harness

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
        for marker in item.iter_markers("long_except"):
            if not re.search(marker.args[0], item.callspec.id):
                item.add_marker(pytest.mark.long)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("applications"):
        for command in marker.args or APPLICATIONS:
            if not shutil.which(command):
                pytest.skip(f"needs {command} (package {APPLICATIONS.get(command, command)})")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None:
        return
    outcomes = ("passed", "failed", "error", "skipped")
    passed, failed, errors, skipped = (len(reporter.stats.get(name, [])) for name in outcomes)
    reporter.write_line(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
