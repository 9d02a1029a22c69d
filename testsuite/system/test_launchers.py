"""One planted wait, under each launcher, in a Slurm job of two nodes whose first is this host."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

import firewall
import harness
from checks import PROGRAMS, eventually, waited, with_json
from slurm import NODES

INTEL = Path(os.environ.get("SOUNDER_TEST_INTEL_MPI", harness.BUILD / "portable" / "impi"))
#: For each launcher, the MPI to build with and its words. Intel's MPI has the ABI of MPICH.
#: Over TCP, MPICH 4.0 may hang in MPI_Finalize, with or without Sounder.
LAUNCHERS = {
    "srun": ("openmpi", "srun"),
    "openmpi": ("openmpi", "mpirun --allow-run-as-root --timeout 15 --bind-to none"),
    "mpich": ("mpich", "env UCX_TLS=self,sm MPIEXEC_TIMEOUT=15 mpiexec.mpich"),
    "intel": ("mpich", f"env I_MPI_ROOT={INTEL} I_MPI_FABRICS=ofi FI_PROVIDER=tcp I_MPI_PIN=0 "
              f"FI_PROVIDER_PATH={INTEL}/lib I_MPI_JOB_TIMEOUT=15 "
              f"LD_LIBRARY_PATH={INTEL}/lib {INTEL}/bin/mpiexec"),
}
HYDRAS = ["mpich", "intel"]
KILLING = f"srun --task-epilog={PROGRAMS / 'end_of_step'}"


def launch(launcher, scenario="late_send", steps=25, words=None):
    mpi, usual = LAUNCHERS[launcher]
    if launcher == "intel" and not (INTEL / "bin/mpiexec").exists():
        pytest.skip("needs Intel MPI (make test-portable)")
    if obstacle := harness.mpi_obstacle(mpi):
        pytest.skip(obstacle)
    flags = [f"-L{INTEL}/lib", "-l:libmpi.so.12"] if launcher == "intel" else []
    program = harness.compile_program(PROGRAMS / "paced.c", ["-O2", "-g", *flags], mpi)
    return f"{words or usual} {program} {scenario} {steps}"


def run_job(slurm, folder, script, *options):
    """The job's id and output. The script sets its variables itself, as --export=NONE needs."""
    variables = "".join(f"export {name}={shlex.quote(value)}\n"
                        for name, value in {**slurm.env, "PATH": os.environ["PATH"]}.items())
    job = slurm.submit(folder, f"#!/bin/bash\n{variables}{script}\n", "--nodes=2",
                       "--ntasks-per-node=1", *options)
    slurm.drain()
    return job, (folder / job).read_text()


def search(slurm, folder, command, *options):
    with slurm.without_prolog():
        _, output = run_job(slurm, folder, f"{harness.SOUNDER} search --ports {firewall.PORTS} "
                            f"--json run.json -- {command}", *options)
    assert not list(folder.glob(".sounder*"))
    return json.loads((folder / "run.json").read_text()), output


def check_late_sender(folder, report, output):
    run, lost = report["run"], waited(output)
    assert (run["steps"], run["ranks"], run["nodes"], run["blind"]) == (1, 2, 2, False), output
    harness.check_plant(lost > 25 * 0.04 / 2, output)
    finding, = (one for one in report["findings"] if one["property"] == "LateSender")
    assert (finding["cause"]["function"], finding["cause"]["ranks"]) == ("assemble", [0]), output
    assert finding["seconds"] == pytest.approx(lost, rel=0.1)
    hosts = harness.must_run([harness.SOUNDER, "eval", "--print", "Process p: p.host"], folder)
    assert [row.split()[-1].strip('"') for row in hosts.splitlines()[-2:]] == list(NODES), hosts


@pytest.mark.long
@pytest.mark.timing
@pytest.mark.parametrize("export", ["ALL", "NONE"])
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_late_sender_is_found(slurm, tmp_path, launcher, export):
    words = LAUNCHERS[launcher][1]
    if export == "NONE" and launcher == "srun":  # the ranks need their settings as well
        words += " /usr/bin/env " + shlex.join(map("=".join, slurm.env.items()))
    if export == "NONE" and launcher == "openmpi":  # and its daemon has no search path
        words += f" --launch-agent {shutil.which('orted')}"
    check_late_sender(tmp_path, *search(slurm, tmp_path, launch(launcher, words=words),
                                        f"--export={export}"))


@pytest.mark.long
@pytest.mark.timing
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_late_sender_is_found_behind_a_firewall(slurm, tmp_path, launcher):
    command = launch(launcher, words=KILLING if launcher == "srun" else None)
    with firewall.dropping(slurm.prefix):
        check_late_sender(tmp_path, *search(slurm, tmp_path, command))


def test_srun_exports_the_probe_and_nothing_else(slurm, tmp_path):
    show = "/bin/sh -c 'echo $LD_PRELOAD/${OMPI_SOUNDER_CONTACT:+contact}/$KEPT/$OTHER/$1' sh"
    probe = harness.BUILD.resolve() / "lib/sounder/libsounder-probe.so"
    cases = {
        f"srun -N1 -n 1 --export=NONE {show} --export=NONE": f"{probe}/contact///--export=NONE",
        f"srun -lN 1 -J sh --ntasks 1 --export KEPT {show} x": f"0: {probe}/contact/a//x",
        f"srun -N1 -n1 --export=LD_PRELOAD=libm.so.6 {show}": f"{probe}:libm.so.6/contact///",
        f"SLURM_EXPORT_ENV=KEPT=c srun -N1 -n1 {show}": f"{probe}/contact/c//",
        f"srun -N1 -n1 --export=ALL {show}": f"{probe}/contact/a/b/",
        f"srun -N1 -n1 --export=ALL,LD_PRELOAD=libm.so.6 {show}": f"{probe}:libm.so.6/contact/a/b/",
    }
    (tmp_path / "steps.sh").write_text("export KEPT=a OTHER=b SLURM_MPI_TYPE=none\n{\n"
                                       + "\n".join(cases) + "\n} > shown")
    _, output = search(slurm, tmp_path, "sh steps.sh")
    assert (tmp_path / "shown").read_text().splitlines() == list(cases.values()), output


@pytest.mark.long
@pytest.mark.parametrize("launcher", ["openmpi", *HYDRAS])
def test_launches_in_one_job_stay_apart(slurm, tmp_path, launcher):
    one = launch(launcher, steps=5)
    (tmp_path / "steps.sh").write_text(f"export SLURM_OVERLAP=1\n{one}\n{one} &\n{one}\nwait\n")
    report, output = search(slurm, tmp_path, "sh steps.sh", "--mem=0")
    run = report["run"]
    assert (run["steps"], run["ranks"], run["nodes"], run["blind"]) == (3, 2, 2, False), output


@pytest.mark.long
@pytest.mark.timing
def test_the_end_of_a_step_leaves_another_its_agent(slurm, tmp_path):
    (tmp_path / "steps.sh").write_text(f"""export SLURM_OVERLAP=1
{KILLING} sh -c 'touch begun; sleep 1' &
until [ -e begun ]; do sleep 0.05; done
{launch("srun", steps=25)}
wait""")
    check_late_sender(tmp_path, *search(slurm, tmp_path, "sh steps.sh", "--mem=0"))
    assert set((tmp_path / "killed").read_text().splitlines()) == {f"0 {node}" for node in NODES}


@pytest.mark.long
@pytest.mark.parametrize("launcher", ["openmpi", *HYDRAS])
def test_the_watch_tells_the_nodes_apart(slurm, tmp_path, launcher):
    earlier = set(slurm.spool.iterdir())
    job, output = run_job(slurm, tmp_path, launch(launcher))

    def entry():
        found = with_json("centre", "--spool", slurm.spool, "--job", job, cwd=tmp_path).json["jobs"]
        return found and found[0]["state"] != "running" and found[0]
    watched = eventually(entry, f"job {job} in the ranking")
    assert watched["judged"], output
    assert "IdleAllocation" not in [problem["property"] for problem in watched["problems"]]
    files = [path.read_bytes() for path in set(slurm.spool.iterdir()) - earlier]
    assert sorted(re.search(rb"\.spool\0.([^\0]+)", file)[1].decode()
                  for file in files if b"MPI_Finalize" in file) == sorted(NODES)
