"""Commands as Sounder prints them, and campaigns as people write them."""

import os

import pytest

import harness
from test_nightly import campaign, night
from tunings import tune


def test_the_printed_command_is_the_one_that_ran(tmp_path):
    word = os.fsdecode(b"caf\xe9\t\xc3\xa9\n")
    script = 'printf %s "$1" | od -An -tx1; echo cost {n}'
    result = tune(tmp_path, "parameters: [{name: n, values: [2, 1]}]",
                  ["sh", "-c", script, "sh", word], "--minimize", "cost", "--runs", 8)
    for shell in ("sh", "bash"):
        for recipe in (result.stdout.splitlines()[-1], result.json["recipe"]):
            assert harness.must_run([shell, "-c", recipe]) == " 63 61 66 e9 09 c3 a9 0a\ncost 1\n"
    assert "caf?" not in result.stdout + result.stderr + result.json["command"]


@pytest.mark.parametrize("value", ["", "~", '""', "[]", "' '", "[null]", "off"])
def test_an_empty_slurm_submits_nothing(tmp_path, value):
    (tmp_path / "sbatch").write_text(f"#!/bin/sh\ntouch {tmp_path}/submitted; exit 1\n")
    (tmp_path / "sbatch").chmod(0o755)
    campaign(tmp_path, f"""slurm: {value}
common: &common
  command: touch ran
  slurm: {value}
applications:
  - <<: *common
    name: a""")
    result = night(tmp_path, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert result.status == 0, result.stderr
    assert (tmp_path / "apps/ran").exists() and not (tmp_path / "submitted").exists()
