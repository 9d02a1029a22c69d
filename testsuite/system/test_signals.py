"""Every signal reaches the program once, and the program starts with the signals it would have."""

import os
import random
import signal
import sys
from pathlib import Path

import pytest

import harness
from checks import eventually, program
from jobs import MARK, Job, searching, shared_memory

SUSPENDING = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})
SCALING = ["--strategy", "scaling", "--sizes", "1,2"]


def arrived(job):
    return [int(line) for line in (job.folder / "signals").read_text().split()]


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.mark.parametrize("kill, options", [(os.kill, []), (os.killpg, []), (os.kill, SCALING)],
                         ids=["alone", "group", "scaling"])
def test_each_arrives_once(kill, options):
    numbers = random.Random(1).sample(CATCHABLE, 12 if options else len(CATCHABLE))
    with searching([program("every_signal.c", mpi=False), "{size}"], options=options) as job:
        eventually((job.folder / "signals").exists, "the program's start")
        for number in numbers:
            kill(job.process.pid, number)
            eventually(lambda: number in arrived(job), f"the arrival of signal {number}")
        assert job.stop().status == 7
        assert arrived(job) == numbers
        job.assert_nothing_left()


def test_real_time_signals_are_not_merged():
    with searching([program("every_signal.c", mpi=False)]) as job:
        eventually((job.folder / "signals").exists, "the program's start")
        for kill in [os.killpg] * 20 + [os.kill] * 20:
            kill(job.process.pid, signal.SIGRTMIN)
        os.kill(job.process.pid, signal.SIGRTMAX)
        eventually(lambda: signal.SIGRTMAX in arrived(job), "the last signal")
        job.stop()
        assert arrived(job).count(signal.SIGRTMIN) == 40


@pytest.mark.parametrize("options", [[], SCALING], ids=["search", "scaling"])
@pytest.mark.parametrize("number", [signal.SIGXCPU, signal.SIGALRM, signal.SIGRTMIN])
def test_a_fatal_one_leaves_a_run_and_no_orphan(number, options):
    with searching(["sh", "-c", "ulimit -c 0; exec sleep 6{size}0" if options else
                    "ulimit -c 0; exec sleep 60"], options=options) as job:
        job.named("sleep")
        os.kill(job.process.pid, number)
        assert harness.finish(job.process, timeout=30).status == 128 + number
        job.assert_nothing_left()
        assert job.report()["run"]["exit_status"] == 128 + number


@pytest.mark.parametrize("command", ["tune", "nightly"])
def test_tune_and_nightly_leave_no_orphan(tmp_path, command):
    (tmp_path / "campaign.yaml").write_text("applications:\n- {name: a, command: sleep 60}\n")
    words = ["--", "sleep", "60"] if command == "tune" else ["campaign.yaml"]
    with harness.started([harness.SOUNDER, command, *words], tmp_path,
                         {MARK: str(tmp_path)}) as process:
        job = Job(tmp_path, process, shared_memory())
        job.named("sleep")
        os.kill(process.pid, signal.SIGALRM)
        assert harness.finish(process, timeout=30).status in (-14, 128 + 14)
        job.assert_nothing_left()


def test_signals_after_the_end_leave_the_status_alone():
    with searching(["sh", "-c", "trap '' USR1; echo $$; exit 3"]) as job:
        job.process.stdout.readline()
        while job.process.poll() is None:
            os.kill(job.process.pid, signal.SIGUSR1)
        assert job.process.returncode == 3


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["alone", "group"])
def test_suspending_and_continuing(kill):
    """The kernel discards SIGTSTP in a group that has no parent in its session."""
    leader = [sys.executable, "-c", "import os, subprocess, sys\n"
              "child = subprocess.Popen(sys.argv[1:], preexec_fn=os.setpgrp)\n"
              "print(child.pid, flush=True)\nsys.exit(child.wait())"]
    with searching(["sleep", "60"], leader) as job:
        engine, [sleep] = int(job.process.stdout.readline()), job.named("sleep")
        for number in sorted(SUSPENDING):
            kill(engine, number)
            eventually(lambda: (state(engine), state(sleep)) == ("T", "T"), "the suspension")
            kill(engine, signal.SIGCONT)
            eventually(lambda: "T" not in (state(engine), state(sleep)), "its end")
        kill(engine, signal.SIGTSTP)
        kill(engine, signal.SIGCONT)
        kill(engine, signal.SIGTERM)
        assert harness.finish(job.process, timeout=30).status == 128 + signal.SIGTERM


@pytest.mark.parametrize("words", [["search"], ["watch"], ["watch", "--spool", "."]], ids=" ".join)
def test_mask_dispositions_and_timers_are_inherited(words):
    start = [sys.executable, "-c", "import os, signal as s, sys\n"
             "s.pthread_sigmask(s.SIG_BLOCK, [s.SIGUSR1, s.SIGCHLD, s.SIGRTMAX])\n"
             "for number in s.SIGXCPU, s.SIGCHLD, s.SIGHUP: s.signal(number, s.SIG_IGN)\n"
             "s.alarm(1000)\nos.execvp(sys.argv[1], sys.argv[1:])"]
    show = [sys.executable, "-c", "import signal\nprint(signal.alarm(0) > 0, [line for line in "
            "open('/proc/self/status') if line[:6] in ('SigBlk', 'SigIgn', 'ShdPnd')])"]
    assert harness.must_run([*start, harness.SOUNDER, *words, "--", *show]) == \
        harness.must_run([*start, *show])
