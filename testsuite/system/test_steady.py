"""A long, steady run costs little: few calls become events, and no process keeps growing."""

import re
import subprocess
from pathlib import Path

import pytest

import harness
from checks import MEMORY_LIMIT_KIB, assert_exact_messages, assert_memory_bounded, check_waited
from jobs import searching, uneven


def peak_kib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.long
@pytest.mark.timing
def test_a_minute_of_a_small_program():
    plain = harness.run(uneven(1))
    with searching(uneven(120)) as job:
        job.await_finding()
        own = [job.process.pid, *job.named("sounder-agent")]
        early = [peak_kib(pid) for pid in own]
        with pytest.raises(subprocess.TimeoutExpired):
            job.process.wait(60)
        growth = [peak_kib(pid) - before for pid, before in zip(own, early)]
        result = job.stop()
        result.json = job.report()
        check_waited(result)
        assert (job.late_sender() or {}).get("ranks") == [1], result.stderr
    assert_exact_messages(result)
    assert_memory_bounded(plain, result)
    assert max(growth) <= MEMORY_LIMIT_KIB
    assert 0 < result.json["run"]["calls_examined"] < result.json["run"]["calls"] / 10
