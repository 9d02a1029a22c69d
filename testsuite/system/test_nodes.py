"""Nodes with clocks of their own, steps that are reduced to sums, and the engine's port."""

import contextlib
import os
import random
import re
import socket
import struct
from pathlib import Path

import pytest

import harness
import jobs
import many_agents
from checks import WAITS, check_waited, eventually, figures, paced, waited, with_json

POOLING = "OVERRIDE most_single_ranks = 4; OVERRIDE sampled_ranks = 3;"


def check_wait(result, name, late):
    assert result.json["totals"].get(name) == pytest.approx(check_waited(result), rel=0.1)
    cause = harness.findings(result, name)[0]["cause"]
    assert (cause["function"], cause["ranks"]) == ("assemble", [late])


@pytest.mark.timing
def test_a_wait_between_nodes_needs_aligned_clocks(three_nodes):
    command = three_nodes.mpirun(3, *paced("late_send", 25))
    result = three_nodes.search(command)
    check_wait(result, "LateSender", 0)
    assert result.json["run"]["nodes"] == 3
    assert 0 < figures(result, "clock_alignment")[0]["value"] < 0.01
    assert not harness.findings(result, "SlowNode")
    unaligned = three_nodes.search(command, env={"SOUNDER_ALIGN_CLOCKS": "0"})
    with pytest.raises(AssertionError):
        check_wait(unaligned, "LateSender", 0)


@pytest.mark.timing
def test_its_twin_raises_no_wait(three_nodes):
    result = three_nodes.search(three_nodes.mpirun(3, *paced("late_send", 50, 0)))
    harness.check_plant(waited(result.stdout) < 0.1, f"the twin waited:\n{result.stdout}")
    assert not [one for one in harness.findings(result) if one["property"] == "LateSender"]
    assert result.json["totals"]["LateSender"] < 0.1


@pytest.mark.parametrize("scenario, name, late", [
    ("last_is_late", "WaitAtCollective", 2),
    pytest.param("late_root", "LateRoot", 1, marks=pytest.mark.long)])
@pytest.mark.timing
def test_a_collective_over_nodes(three_nodes, scenario, name, late):
    check_wait(three_nodes.search(three_nodes.mpirun(3, *paced(scenario, 25))), name, late)


def on_two_cpus(three_nodes, *arguments):
    """The second node has the last CPU, and the others share the first."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    script = \
        f'case $(hostname) in *2) cpu={cpus[-1]};; *) cpu={cpus[0]};; esac; taskset -c $cpu "$@"'
    return three_nodes.mpirun(3, "sh", "-c", script, "sh", *paced("computing", *arguments))


@pytest.mark.long
@pytest.mark.timing
def test_a_node_that_other_processes_slow_down_is_named(three_nodes):
    command = on_two_cpus(three_nodes, 20)
    hog = ["taskset", "-c", max(os.sched_getaffinity(0)), "sh", "-c", "while :; do :; done"]
    with contextlib.ExitStack() as hogs:
        for _ in range(4):
            hogs.enter_context(harness.started(hog))
        result = three_nodes.search(command)
    check_waited(result)
    [finding] = harness.findings(result, "SlowNode")
    assert finding["ranks"] == [1] and f"--exclude={three_nodes.nodes[1]}" in finding["advice"]
    assert finding["where"]["label"] == three_nodes.nodes[1]


@pytest.mark.long
@pytest.mark.timing
def test_a_node_with_more_work_is_not(three_nodes):
    result = three_nodes.search(on_two_cpus(three_nodes, 15, 8))
    check_waited(result)
    assert harness.findings(result, "WaitAtCollective")[0]["cause"]["function"] == "forces"
    assert not harness.findings(result, "SlowNode")


def agent_on(node):
    for pid in harness.run(["ip", "netns", "pids", node]).stdout.split():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_text() == "sounder-agent\n":
                return int(pid)
    return None


@pytest.mark.long
@pytest.mark.timing
def test_a_lost_agent_costs_only_its_node(three_nodes):
    with jobs.searching(three_nodes.mpirun(3, *paced("late_send", 40)), three_nodes.prefix) as job:
        eventually(lambda: (job.report() or {"run": {}})["run"].get("nodes") == 3, "three nodes")
        harness.kill([agent_on(three_nodes.nodes[2])])
        result = harness.finish(job.process)
        report = job.report()
    assert result.status == 0 and len(result.stdout.splitlines()) == 3
    result.json = report
    check_waited(result)
    assert any(f"agent on {three_nodes.nodes[2]} was lost" in note for note in report["notes"])
    assert report["totals"]["LateSender"] > 0.45 * waited(result.stdout)
    assert next(one for one in report["findings"] if one["property"] == "LateSender")[
        "cause"]["function"] == "assemble"


@pytest.mark.long
@pytest.mark.timing
def test_pooled_ranks_give_the_same_diagnosis(three_nodes, tmp_path):
    (tmp_path / "pool.asl").write_text(POOLING)
    result = three_nodes.search(three_nodes.mpirun(12, *paced("last_is_late", 30)),
                                "--properties", "pool.asl", cwd=tmp_path)
    check_wait(result, "WaitAtCollective", 11)
    run = result.json["run"]
    assert (run["ranks"], run["nodes"], run["calls"], run["blind"]) == (12, 3, 12 * 32, False)
    assert int(re.match(r"(\d+) of the 12 ranks were followed", result.json["notes"][0])[1]) < 9
    assert with_json("eval", cwd=tmp_path).json["totals"]["WaitAtCollective"] == \
        pytest.approx(result.json["totals"]["WaitAtCollective"])
    counted = harness.must_run([harness.SOUNDER, "eval", "--print", "Step t: COUNT(t.processes)"],
                               tmp_path)
    assert counted.split()[-1] == "12"


def test_simulated_agents_are_summed_exactly():
    outcome = many_agents.search(agents=40, sites=20, rounds=3)
    run = outcome.report["run"]
    assert (run["ranks"], run["nodes"]) == (40 * many_agents.RANKS, 40)
    assert outcome.report["totals"]["MpiTime"] == pytest.approx(outcome.mpi_seconds, rel=1e-6)
    assert outcome.answered == outcome.asked > 0 and outcome.busiest_followed
    assert all(name in outcome.report["totals"] for name in WAITS)


def hello(secret):
    version = re.search(r"WIRE_VERSION = (\d+)", (harness.ROOT / "agents/wire/wire.h").read_text())
    fields = bytes([int(version[1])]) + b"".join(bytes([len(text) + 1]) + text + b"\0"
                                                 for text in (secret, b"x"))
    return struct.pack("<IB", len(fields), 0) + fields


def reply_to(port, data):
    with socket.create_connection(("127.0.0.1", port), timeout=20) as link:
        with contextlib.suppress(ConnectionError):
            link.sendall(data)
            with contextlib.suppress(OSError):  # it may have hung up already
                link.shutdown(socket.SHUT_WR)
            return link.recv(1)
    return b""


def test_strangers_are_refused_and_disturb_nothing():
    with jobs.searching(jobs.uneven()) as job, contextlib.ExitStack() as silent:
        variables = Path(f"/proc/{job.named('uneven')[0]}/environ").read_bytes()
        _, secret, _, port = re.search(rb"OMPI_SOUNDER_CONTACT=([^\0]*)",
                                       variables)[1].split(b",")[:4]
        for _ in range(600):
            silent.enter_context(socket.create_connection(("127.0.0.1", int(port))))
        noise = random.Random(1)
        for data in [hello(b"0" * 32), hello(b""), hello(secret[:-1]), b"GET / HTTP/1.0\r\n\r\n",
                     *(noise.randbytes(size) for size in (1, 5, 100, 1 << 20))]:
            assert reply_to(int(port), data) == b""
        assert reply_to(int(port), hello(secret)), "the test's own hello is wrong"
        job.await_finding()
        assert job.stop().status == 0
        assert job.late_sender() and job.report()["run"]["complete"]


def test_the_secret_is_on_no_command_line(three_nodes):
    with jobs.searching(three_nodes.mpirun(3, *paced("late_send", 15)), three_nodes.prefix) as job:
        agent = eventually(lambda: agent_on(three_nodes.nodes[2]), "an agent on the last node")
        secret = re.search(rb"OMPI_SOUNDER_CONTACT=\w+,(\w{32}),",
                           Path(f"/proc/{agent}/environ").read_bytes())[1]
        lines = []
        for namespace in three_nodes.made:
            for pid in harness.run(["ip", "netns", "pids", namespace]).stdout.split():
                with contextlib.suppress(OSError):
                    lines.append(Path(f"/proc/{pid}/cmdline").read_bytes())
        assert any(b"orted" in line or b"prted" in line or b"proxy" in line for line in lines)
        assert not [line for line in lines if secret in line]
        assert secret not in Path(f"/proc/{agent}/net/unix").read_bytes()
        assert harness.finish(job.process).status == 0
