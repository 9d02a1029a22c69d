"""Signals and kills: the program comes first, findings are kept, and nothing is left behind."""

import contextlib
import os
import pty
import signal

import pytest

import harness
from checks import eventually, program, says_all_is_well, tally
from jobs import searching, uneven

PASSED_ON = [signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2]


@contextlib.contextmanager
def terminal():
    """A prefix that gives a session's leader a terminal, and a function that types on it."""
    master, slave = pty.openpty()
    try:
        # The first terminal that a session's leader opens becomes its controlling one.
        yield (["sh", "-c", 'exec "$@" <"$0"', os.ttyname(slave)],
               lambda keys: os.write(master, keys))
    finally:
        os.close(master)
        os.close(slave)


def assert_findings_kept(job):
    harness.finish(job.process, timeout=30)
    job.assert_nothing_left()
    assert job.late_sender()["ranks"] == [1]
    assert job.report()["run"]["complete"] is False


def test_report_reads_a_running_search():
    with searching(uneven()) as job:
        assert job.await_finding()["ranks"] == [1]
        text = harness.sounder("report", cwd=job.folder)
        assert job.report()["run"]["complete"] is False
        assert job.process.poll() is None
        assert text.status == 0 and "heavy_work" in text.stdout
        assert job.stop().status == 0
        assert job.report()["run"]["complete"] is True
        job.assert_nothing_left()


@pytest.mark.long_except("KILL")
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=lambda number: number.name)
def test_group_is_signalled(number):
    with searching(uneven()) as job:
        job.await_finding()
        os.killpg(job.process.pid, number)
        assert_findings_kept(job)


def test_every_process_is_killed():
    with searching(uneven()) as job:
        job.await_finding()
        harness.kill([job.process.pid, *job.processes()])
        assert_findings_kept(job)


def test_launcher_is_killed():
    with searching(uneven()) as job:
        job.await_finding()
        harness.kill(job.named("mpirun"))
        assert_findings_kept(job)
        assert job.report()["run"]["exit_status"] == 128 + signal.SIGKILL


def test_ctrl_c_on_a_terminal():
    with terminal() as (prefix, press), searching(uneven(), prefix) as job:
        job.await_finding()
        press(b"\x03")
        assert "heavy_work" in harness.finish(job.process, timeout=30).stderr
        job.assert_nothing_left()
        assert job.late_sender()["ranks"] == [1]
        assert job.report()["run"]["complete"] is False


def assert_arrives_once(job, number, send):
    """A second signal follows the first through Sounder, so a repeat would have come before it."""
    log = job.folder / "signals"
    marker = signal.SIGUSR2 if number == signal.SIGUSR1 else signal.SIGUSR1

    def arrived():
        return [int(line) for line in log.read_text().split()]

    eventually(log.exists, "the program's start")
    send()
    eventually(lambda: number in arrived(), f"the arrival of {number.name}")
    os.kill(job.process.pid, marker)
    eventually(lambda: marker in arrived(), f"the arrival of {marker.name}")
    result = job.stop()
    assert arrived() == [number, marker]
    assert (result.status, result.stdout) == (0, "stopped\n"), result.stderr
    job.assert_nothing_left()


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["alone", "group"])
@pytest.mark.parametrize("number", PASSED_ON, ids=lambda number: number.name)
def test_signal_reaches_the_program_once(number, kill):
    with searching([program("signal_log.c", mpi=False)]) as job:
        assert_arrives_once(job, number, lambda: kill(job.process.pid, number))


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["alone", "group"])
def test_signal_reaches_a_rank_once(kill):
    with searching(harness.mpirun(1, program("signal_log.c", mpi=False))) as job:
        assert_arrives_once(job, signal.SIGUSR1, lambda: kill(job.process.pid, signal.SIGUSR1))


def test_ctrl_c_reaches_the_program_once():
    logger = program("signal_log.c", mpi=False)
    with terminal() as (prefix, press), searching([logger], prefix) as job:
        assert_arrives_once(job, signal.SIGINT, lambda: press(b"\x03"))


def test_engine_is_killed():
    with searching(uneven()) as job:
        job.await_finding()
        harness.kill([job.process.pid])
        job.process.wait()
        assert tally(job.stop().stdout)
        job.assert_nothing_left()
        assert job.late_sender()


@pytest.mark.long_except("KILL")
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=lambda number: number.name)
def test_agent_fails(number):
    with searching(uneven()) as job:
        job.await_finding()
        agents = job.named("sounder-agent")
        for agent in agents:
            os.kill(agent, number)
        result = job.stop()
        assert result.status == 0 and tally(result.stdout), result.stderr
        assert job.report()["notes"] and not says_all_is_well(result.stderr)
        for agent in set(agents) & set(job.processes()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(agent, signal.SIGCONT)
        job.assert_nothing_left()


@pytest.mark.long_except("KILL")
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=lambda number: number.name)
def test_agent_fails_between_steps(number):
    script = 'touch started; until [ -e stop ]; do sleep 0.05; done; exec "$@"'
    first = harness.mpirun(2, program("ring.c"))
    with searching(["sh", "-c", f'"$@"; {script}', "sh", *first]) as job:
        eventually((job.folder / "started").exists, "the end of the first step")
        for agent in job.named("sounder-agent"):
            os.kill(agent, number)
        result = job.stop()
        assert result.status == 0, result.stderr
        assert tally(result.stdout) == {(0, 1): (400, 1600), (1, 0): (400, 1600)}
