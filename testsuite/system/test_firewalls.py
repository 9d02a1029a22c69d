"""How agents reach the engine: its ports, IPv6, shared folders, or not at all."""

import contextlib
import re
import shlex
import socket
import tempfile
from pathlib import Path

import pytest

import firewall
import harness
from checks import check_waited, paced

PORTS = ("--ports", firewall.PORTS)
STARTS = 20
#: Prints by its own stopwatch how long so many processes take.
STARTING = (f'began=$(date +%s%N); for i in $(seq {STARTS}); do /bin/true; done; '
            'echo took $(($(date +%s%N) - began))')


@pytest.fixture
def unshared():
    """A folder that only the head has, for each node has a /dev/shm of its own."""
    with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="sounder-test-") as name:
        yield Path(name)


def check_measured(result, ranks):
    run = result.json["run"]
    assert (run["ranks"], run["nodes"], run["blind"]) == (ranks, ranks, False), result.stderr


@pytest.mark.timing
def test_a_collective_is_matched_through_the_database_s_folder(three_nodes, unshared, tmp_path):
    shared = tmp_path / "a, b %41"
    shared.mkdir()
    with firewall.dropping(three_nodes.prefix):
        result = three_nodes.search(three_nodes.mpirun(3, *paced("last_is_late", 25), wdir="/"),
                                    *PORTS, "--db", shared / "runs.db", cwd=unshared)
    check_measured(result, 3)
    finding = harness.findings(result, "WaitAtCollective")[0]
    assert (finding["cause"]["function"], finding["cause"]["ranks"]) == ("assemble", [2])
    assert finding["seconds"] == pytest.approx(check_waited(result), rel=0.1)
    assert not list(shared.glob(".sounder*"))


def test_ipv6_is_enough(three_nodes, unshared):
    if not Path("/proc/net/if_inet6").exists():
        pytest.skip("needs a kernel with IPv6")
    with contextlib.ExitStack() as stack:
        for number, namespace in enumerate(three_nodes.made, 1):
            ip = ["ip", "-n", namespace, "address"]
            address = [f"fd77::{number}/64", "dev", "eth0" if number > 1 else "switch"]
            harness.must_run([*ip, "add", *address, "nodad"])
            stack.callback(harness.must_run, [*ip, "delete", *address])
        with firewall.dropping(three_nodes.prefix, f"meta nfproto ipv4 tcp dport {firewall.PORTS}"):
            check_measured(three_nodes.search(
                three_nodes.mpirun(3, *paced("late_send", 5), wdir="/"), *PORTS, cwd=unshared), 3)


@pytest.mark.parametrize("wait", [0, pytest.param(11, marks=pytest.mark.long)],
                         ids=["while trying", "after giving up"])
def test_nodes_out_of_reach_are_named_as_such_and_not_delayed(three_nodes, unshared, wait):
    """The nodes have a folder of the same name, but it is another."""
    rank = (f"mkdir -p {unshared}; sleep {wait}; {STARTING}; "
            f"exec {shlex.join(harness.words(paced('late_send', 10)))}")
    (unshared / "job.sh").write_text(shlex.join(three_nodes.mpirun(3, "sh", "-c", rank, wdir="/")))
    with firewall.dropping(three_nodes.prefix):
        result = three_nodes.search(["sh", "job.sh"], *PORTS, cwd=unshared)
    assert result.status == 0 and result.json["run"]["blind"], result.stderr
    assert any("neither over the network nor through a folder" in note
               for note in result.json["notes"]), result.stderr
    assert "No problem found" not in result.stderr and "asleep" not in result.stderr
    seconds = [int(took) / 1e9 for took in re.findall(r"took (\d+)", result.stdout)]
    assert len(seconds) == 3 and max(seconds) < 0.1 * STARTS


def test_the_engine_keeps_to_its_ports():
    def port_of(ports):
        result = harness.search(["printenv", "OMPI_SOUNDER_CONTACT"], "--ports", ports)
        return int(result.stdout.split(",")[3]) if result.status == 0 else result

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = port_of(port)
        assert refused.status == 125 and f"on any of --ports {port}-{port}: " in refused.stderr
        assert port < port_of(f"{port}-{port + 9}") <= port + 9
    assert [port_of(port) for _ in range(3)] == 3 * [port]


@pytest.mark.parametrize("ports", ["", "0-9", "9-8", "1-65536", "5-", "-5", "1-2-3", "http"])
def test_what_is_no_range_of_ports(ports):
    result = harness.search(["true"], f"--ports={ports}")
    assert result.status == 125 and "is not a range of ports" in result.stderr
