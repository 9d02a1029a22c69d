"""`sounder tune` keeps the user's files from processes that a daemon starts."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

import harness
from tunings import checksums

SPACE = """parameters: [{name: x, values: [4, 2]}]
build: echo 'n=$(cat ../state); echo $((n + {x})) | tee ../state out.$1' > app
validate: test $(cat out.0) = 100{x} -a $(cat out.1) = 100{x}
"""
OPTIONS = ("--space", "../../space.yaml", "--db", "../../db", "--runs", 2, "--json", "-",
           "--minimize", r"(\d{4})")


def tune(folder, run, words, *options, space=SPACE, sounder=(harness.SOUNDER,)):
    """Returns the result of a tuning that has changed nothing."""
    here = folder / "files" / "run"
    here.mkdir(parents=True, exist_ok=True)
    (folder / "space.yaml").write_text(space)
    for name in ("../state", "out.0", "out.1"):
        (here / name).write_text("1000\n")
    harness.must_run(["chown", "-R", "--reference", folder, folder / "files"])
    before = checksums(folder / "files")
    result = run([*sounder, "tune", *OPTIONS, *options, "--", *words], here)
    assert checksums(folder / "files") == before
    return result


def assert_tuned(result):
    assert result.status == 0, result.stderr
    assert [(trial["status"], trial["value"]) for trial in json.loads(result.stdout)["trials"]] == \
        [("ok", 1004), ("ok", 1002)]


def assert_refused(result, words):
    assert result.status == 2 and words in result.stderr and "--in-place" in result.stderr


TASK = "sh app $SLURM_PROCID"


@pytest.mark.parametrize("words, options", [
    (["srun", "-N", 2, "--job-n", "a", "-lu", "sh", "-c", TASK], ()),
    (["sh", "-c", f"/usr/bin/srun -N2 -o log%s sh -c '{TASK}'; cat log0"], ()),
    pytest.param(["srun", "sh", "-c", TASK], ("--sbatch", "--nodes=2"), marks=pytest.mark.long),
], ids=["srun", "script", "sbatch"])
def test_the_tasks_of_slurm(slurm, tmp_path, words, options):
    assert_tuned(tune(tmp_path, slurm.run, words, *options))


@pytest.mark.long
@pytest.mark.parametrize("launcher", [["srun", "-N2", "-n4"],
                                      ["mpirun", "--allow-run-as-root", "--bind-to", "none"]])
def test_a_search_of_mpi_ranks_in_a_job(slurm, tmp_path, launcher):
    (tmp_path / "ranks.c").write_text("""#include <mpi.h>
        #include <stdio.h>
        int main(void) {
            MPI_Init(0, 0); fputs("1", fopen("out.0", "a")); MPI_Barrier(MPI_COMM_WORLD);
            return MPI_Finalize();
        }""")
    program = harness.compile_program(tmp_path / "ranks.c")

    def in_job(words, here):
        return slurm.run(["salloc", "-N2", "-n4", *words], here)
    result = tune(tmp_path, in_job, [*launcher, program], "--runs", 1,
                  space="validate: grep -qx '11' out.0")
    assert result.status == 0, result.stderr
    assert json.loads(result.stdout)["trials"][0]["status"] == "ok"
    stored = harness.sounder("report", "--db", tmp_path / "db", "--format", "json")
    assert json.loads(stored.stdout)["run"]["ranks"] == 4


@pytest.mark.parametrize("script, words", [
    ("sbatch --wait --wrap 'echo {x} > out.0'; true", "calls sbatch"),
    ("srun -o out.%t true", "daemon writes"),
    ("srun --multi-prog table", "--multi-prog"),
    ("srun --novel true", "--novel"),
])
def test_what_slurm_would_write_is_refused(slurm, tmp_path, script, words):
    assert_refused(tune(tmp_path, slurm.run, ["sh", "-c", script]), words)


def test_an_srun_outside_the_search_path(slurm, tmp_path):
    """One that a script names is followed. One whose name is computed cannot start anything."""
    (tmp_path / "bin").mkdir()
    shutil.copy(shutil.which("srun"), tmp_path / "bin")
    (tmp_path / "job").write_text(f"PATH={tmp_path}/bin:$PATH\nsrun -N2 sh -c '{TASK}'")
    assert_tuned(tune(tmp_path, slurm.run, ["sh", "../../job"]))
    result = tune(tmp_path, slurm.run, ["sh", "-c", f"../../b*/s* -N2 sh -c '{TASK}'"])
    assert result.status == 1 and "--in-place" in result.stderr


class Shell:
    """An ssh in PATH. Its server, which is no part of any trial, runs commands on this machine."""

    def __init__(self, folder, prefix):
        self.folder, self.prefix = folder, prefix
        self.env = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "HOME": str(folder),
                    "XDG_CONFIG_HOME": str(folder), "SHELL": "/bin/sh"}
        self.program = folder / "bin" / "remote_shell.py"
        self.program.write_text((Path(__file__).parent / "remote_shell.py").read_text())
        (folder / "bin" / "ssh").write_text(
            f'#!/bin/sh\nexec /usr/bin/python3 -S {self.program} {folder}/socket "$@"\n')
        (folder / "bin" / "ssh").chmod(0o755)

    def tune(self, words, *restriction):
        server = [*self.prefix, *restriction, "/usr/bin/python3", "-S", self.program,
                  self.folder / "socket"]
        with harness.started(server, self.folder, self.env) as process:
            assert process.stdout.readline() == "listening\n"
            return tune(self.folder, lambda words, here: harness.run(words, here, self.env), words,
                        sounder=[*self.prefix, self.folder / "bin" / "sounder"])


@pytest.fixture(params=["root", "user"])
def shell(request, public_folder):
    if os.geteuid() != 0 and request.param == "root":
        pytest.skip("needs root")
    if os.geteuid() != 0 or request.param == "root":
        return Shell(public_folder, [])
    os.chown(public_folder, 65534, 65534)
    return Shell(public_folder, ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"])


def test_commands_through_ssh(shell):
    script = 'ssh -x -o A=b node cd "$PWD;" sh app 0 && ssh node "cd $PWD; cp out.0 out.1"'
    assert_tuned(shell.tune(["sh", "-c", script]))


@pytest.mark.parametrize("name", ["ssh", "other-shell"])
def test_an_mpirun_that_uses_ssh(shell, cluster, name):
    if harness.DEFAULT_MPI != "openmpi":
        pytest.skip("the options are those of Open MPI 4")
    (shell.folder / "bin" / "ssh").rename(shell.folder / "bin" / name)
    job = ["mpirun", "--allow-run-as-root", "--timeout", 30, "--host", "elsewhere:2", "--bind-to",
           "none", *harness.mca(if_base_do_not_resolve=1, plm_rsh_agent=name), "sh", "-c",
           "test $OMPI_COMM_WORLD_RANK = 1 || { sh app 0; cp out.0 out.1; }"]
    shell.prefix = [*cluster.prefix, *shell.prefix]
    assert_tuned(shell.tune(job))


def test_a_node_without_namespaces_runs_nothing(shell):
    script = ("echo 0 > /proc/sys/user/max_user_namespaces; "
              'echo 0 > /proc/sys/user/max_mnt_namespaces; exec "$@"')
    result = shell.tune(["sh", "-c", 'ssh node "cd $PWD; sh app 0"'],
                        "unshare", "--map-root-user", "sh", "-ec", script, "-")
    assert_refused(result, "no user namespace")


def test_a_shell_that_reads_its_commands_is_refused(shell):
    script = 'echo "echo > $PWD/out.0" | ssh node'
    assert_refused(shell.tune(["sh", "-c", script]), "without a command")


def test_the_ranks_of_a_cluster(tmp_path, cluster):
    job = cluster.mpirun(2, "sh", "-c", "case $(hostname) in *1) sh app 0; cp out.0 out.1;; esac")
    assert_tuned(tune(tmp_path, harness.run, job, sounder=[*cluster.prefix, harness.SOUNDER]))


def test_a_launcher_that_needs_no_daemon(tmp_path):
    (tmp_path / "srun").write_text('#!/bin/sh\nshift; exec "$@"\n')
    (tmp_path / "srun").chmod(0o755)
    words = [tmp_path / "srun", "-n1", *shlex.split("sh -c 'sh app 0; cp out.0 out.1'")]
    assert_tuned(tune(tmp_path, harness.run, words))
