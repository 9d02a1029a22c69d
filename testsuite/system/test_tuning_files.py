"""`sounder tune` leaves the user's files as they are, as root and as an ordinary user."""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import time
from pathlib import Path

import pytest

import harness
from checks import EXAMPLES
from tunings import checksums

THREE = "parameters: [{name: x, values: [4, 2, 8]}]\n"
COST = ("--minimize", "cost")
NOBODY, PROJECT = 65534, 4321


class Site:
    """A user's folders: `run`, where the tuning starts, and `linked`, to which run/link leads."""

    def __init__(self, folder, as_user):
        self.sounder, self.temporary = folder / "bin" / "sounder", folder / "tmp"
        self.top = folder / "files, of: mine"
        self.run, self.linked = self.top / "run", self.top / "linked"
        self.database = folder / "sounder.db"
        for each in (self.run / "old", self.linked, self.temporary):
            each.mkdir(parents=True)
        (self.run / "link").symlink_to("../linked")
        for name in ("run/results.csv", "run/gone", "run/old/kept", "linked/state", "beside"):
            (self.top / name).write_text("1000\n")
        self.env = {"TMPDIR": str(self.temporary), "HOME": str(folder),
                    "XDG_CONFIG_HOME": str(folder), "TOP": str(self.top)}
        self.prefix = []
        if as_user and os.geteuid() == 0:
            self.prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}",
                           f"--groups={PROJECT}"]
            harness.must_run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.top, self.temporary])

    def command(self, space, words, *options):
        if space:
            (self.temporary.parent / "space.yaml").write_text(space)
            options = ("--space", self.temporary.parent / "space.yaml", *options)
        return [*self.prefix, self.sounder, "tune", "--db", self.database, "--json", "-",
                *options, "--", *words]

    def tune(self, space, words, *options, status=0, **keywords):
        """Also checks that nothing has changed or is left."""
        before = checksums(self.top)
        result = harness.run(self.command(space, words, *options), self.run, self.env, **keywords)
        assert checksums(self.top) == before
        assert result.status == status, result.stderr
        assert not list(self.temporary.iterdir())
        result.json = json.loads(result.stdout or "null")
        return result

    def with_mounts(self, script):
        """Tunings run in a mount namespace of their own, after the script."""
        if os.geteuid() != 0 or harness.run(["unshare", "--mount", "true"]).status:
            pytest.skip("needs the privilege to mount")
        self.prefix = ["unshare", "--mount", "sh", "-ec", f'{script}\nexec "$@"', "-", *self.prefix]


@pytest.fixture(params=["root", "user"])
def site(request, public_folder):
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root")
    return Site(public_folder, request.param == "user")


def values(result):
    return {trial["value"] for trial in result.json["trials"]}


# Each file holds 1000, and has grown by 1 when the figure is printed.
ADVANCE = """set -e; sum=0
for file in results.csv link/state ../beside "$TOP/run/old/kept"; do
    echo $(($(cat "$file") + 1)) > "$file"; sum=$((sum + $(cat "$file")))
done
rm gone; mkdir new; mv old new/; chmod 600 results.csv; ln -s results.csv latest
echo cost $sum {x}"""


def test_no_path_leads_to_a_change(site):
    assert values(site.tune(THREE, ["sh", "-c", ADVANCE], *COST, "--runs", 4)) == {4004}


def test_a_static_program_is_no_exception(site):
    source = site.temporary.parent / "append.c"
    source.write_text('#include <stdio.h>\nint main(void) { FILE *f = fopen("link/state", "a");'
                      'fputs("1", f); printf("cost %ld\\n", ftell(f)); return fclose(f); }')
    harness.must_run(["cc", "-static", source, "-o", site.run / "append"])
    assert values(site.tune(THREE, ["./append", "{x}"], *COST, "--runs", 3)) == {6}


def test_the_scripts_see_each_others_files(site):
    space = THREE + ("build: echo {x} > ../built; rm -f gone\n"
                     "prepare: cat ../built >> link/staged\n"
                     "validate: test $(cat out) = {x} -a ! -e gone; echo >> results.csv\n")
    result = site.tune(space, ["sh", "-c", "cp link/staged out; echo cost $(cat link/staged)"],
                       *COST)
    assert result.json["best"] == {"x": "2"} and values(result) == {2, 4, 8}


def test_the_search_changes_only_the_database(site):
    result = site.tune(None, ["sh", "-c", ADVANCE])
    assert result.json["search"] == 1
    assert "sh -c" in harness.must_run([site.sounder, "runs", "--db", site.database])


def test_temporary_folders_are_covered_too(site):
    names = [Path(folder, site.temporary.parent.name + "-mine") for folder in ("/tmp", "/dev/shm")]
    try:
        for name in names:
            harness.must_run([*site.prefix, "sh", "-c", f"echo 1 > {name}"], site.run)
        script = "; ".join(f"echo 2 >> {name}" for name in names)
        result = site.tune(THREE, ["sh", "-c", f"{script}; echo cost $(cat \"$@\" | wc -l)", "{x}",
                                   *names], *COST, "--runs", 3)
        assert values(result) == {4} and [name.read_text() for name in names] == ["1\n"] * 2
    finally:
        for name in names:
            name.unlink(missing_ok=True)


def test_a_groups_folder_with_other_owners(site):
    if os.geteuid() != 0:
        pytest.skip("needs root to give files away")
    harness.must_run(["chown", "-hR", f"1234:{PROJECT}", site.top])
    harness.must_run(["chmod", "-R", "g+w", site.top])
    assert values(site.tune(THREE, ["sh", "-c", ADVANCE], *COST, "--runs", 3)) == {4004}


def test_a_folder_with_a_mount_in_it(site):
    """For a user, its subfolders are mount points in the view, and cannot be moved."""
    (site.run / "mounted").mkdir()
    site.with_mounts("mount -t tmpfs tmpfs mounted; echo 7 > mounted/a; chmod 666 mounted/a")
    script = f'test "$(cat mounted/a)" = 7 || exit; echo 8 > mounted/a || exit\n{ADVANCE}'
    script = script.replace("mv old", "mv old/kept") if "setpriv" in site.prefix else script
    assert values(site.tune(THREE, ["sh", "-c", script], *COST, "--runs", 3)) == {4004}


def test_a_file_system_that_cannot_be_overlaid(site):
    """The kernel stacks no third overlay. The current folder is copied; the rest is read-only."""
    stack = site.temporary.parent / "stack"
    stack.mkdir()
    site.with_mounts(f"""mount -t tmpfs tmpfs {stack}; cd {stack}; mkdir 0 1 2 u1 u2 w1 w2
        cp -a "$TOP/." 0; chown --reference "$TOP" u1 u2
        mount -t overlay -o lowerdir=0,upperdir=u1,workdir=w1 overlay 1
        mount -t overlay -o lowerdir=1,upperdir=u2,workdir=w2 overlay 2; cd 2/run""")
    result = site.tune(THREE, ["sh", "-c", "echo >> old/kept && echo cost $(wc -l < old/kept) {x}"],
                       *COST, "--runs", 3)
    assert values(result) == {2}
    result = site.tune(THREE, ["sh", "-c", "echo {x} > ../beside"], status=1)
    assert "Read-only" in result.stderr and "--in-place" in result.stderr


def test_without_namespaces_nothing_runs(site):
    script = ("echo 0 > /proc/sys/user/max_user_namespaces; "
              'echo 0 > /proc/sys/user/max_mnt_namespaces; exec "$@"')
    site.prefix += ["unshare", "--map-root-user", "sh", "-ec", script, "-"]
    result = site.tune(THREE, ["sh", "-c", ADVANCE], status=2)
    assert "namespace" in result.stderr and "--in-place" in result.stderr
    result = harness.run(site.command(THREE, ["sh", "-c", "echo {x} > results.csv"], "--in-place",
                                      "--runs", 1), site.run, site.env)
    assert (result.status, (site.run / "results.csv").read_text()) == (0, "4\n")


def test_a_daemons_socket_can_be_reached(site):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path := site.temporary.parent / "socket"))
        path.chmod(0o777)
        server.listen(9)
        site.tune(THREE, ["/usr/bin/python3", "-Sc", "import socket; "
                          f"socket.socket(socket.AF_UNIX).connect('{path}')", "{x}"], "--runs", 1)


def test_only_what_is_written_is_copied(site):
    """The figure is 1 if the timed command finds the large file copied already, and else 2."""
    for name in ("input", "link/checkpoint"):
        harness.must_run([*site.prefix, "dd", "if=/dev/zero", f"of={name}", "bs=2M", "count=1"],
                         site.run)
    script = """born=$(stat -c %.9W link/checkpoint); cat input > /dev/null
        printf {x} | dd of=link/checkpoint conv=notrunc oflag=append
        test $(stat -c %s link/checkpoint) = 2097153 || exit
        [ $born = $(stat -c %.9W link/checkpoint) ] && echo cost 1 || echo cost 2"""
    site.env["CHANGED"] = harness.must_run(["stat", "-c", "%.9Z", site.run / "input"]).strip()
    result = site.tune(THREE + 'validate: test $(stat -c %.9Z input) = "$CHANGED"\n',
                       ["sh", "-c", script], *COST, "--runs", 3)
    assert [trial["value"] for trial in result.json["trials"]] == [2, 1, 1]


OPERATIONS = ["echo {n} >> {a}", "echo {n} > {a}", "rm -rf {a}", "mkdir -p {a}/d", "mv {a} {b}",
              "ln -s {n} {a}", "chmod 750 {a}", "cp -R {a} {b}", "truncate -s {n} {a}"]
PLACES = ["results.csv", "old", "old/kept", "link/state", "link/d", "../beside", "new", "new/d"]
STATE = ("{ find .. -mindepth 1 -printf '%P %y %m %l\\n' | sort; "
         "find .. -type f | sort | xargs cat; } | cksum | cut -c1-8")


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_act_as_they_do_outside(site, seed):
    """A build, a preparation and the command leave the same state in each trial as for real."""
    generator = random.Random(seed)
    build, prepare, command = ("; ".join(generator.choice(OPERATIONS).format(
        n=generator.randrange(99), a=generator.choice(PLACES), b=generator.choice(PLACES))
        for _ in range(12)) + "; true" for _ in range(3))
    space = json.dumps({"parameters": [{"env": "X", "values": [1, 2, 3]}], "build": build,
                        "prepare": prepare})
    result = site.tune(space, ["sh", "-c", f"{command}; printf 'cost '; {STATE}"], *COST,
                       "--runs", 3)
    real = harness.run([*site.prefix, "sh", "-c", f"{build}; {prepare}; {command}; {STATE}"],
                       site.run)
    assert values(result) == {int(real.stdout.split()[0])}


# The user's own edits


@pytest.mark.parametrize("options", [(), ("--in-place",)])
@pytest.mark.parametrize("build", ["cc -DN={x} solver.c -o app",
                                   "echo 'cat input; echo cost {x}' > app; chmod +x app"])
def test_saves_during_builds_survive(tmp_path, options, build):
    """Each build waits until the user has saved the input once more."""
    (tmp_path / "solver.c").write_text(
        '#include <stdio.h>\nint main(void) { fgetc(fopen("input", "r")); printf("cost %d", N); }')
    (tmp_path / "input").write_text("")
    with socket.socket(socket.AF_UNIX) as editor:
        editor.bind(str(address := harness.fresh_folder() / "editor"))
        editor.listen()
        editor.settimeout(0.02)
        wait = f"from socket import *; s = socket(AF_UNIX); s.connect('{address}'); s.recv(1)"
        (tmp_path / "space.yaml").write_text(
            THREE + "build: " + json.dumps(f'{build}; /usr/bin/python3 -Sc "{wait}"'))
        saves = ""
        with harness.started([harness.SOUNDER, "tune", "--space", "space.yaml", *COST, "--runs", 9,
                              *options, "--", "sh", "-c", "./app"], tmp_path) as process:
            while process.poll() is None:
                try:
                    with editor.accept()[0], (tmp_path / "input").open("a") as file:
                        saves += "saved\n"
                        file.write("saved\n")
                except TimeoutError:
                    continue
            assert harness.finish(process).status == 0
    assert (tmp_path / "input").read_text() == saves and saves.count("\n") >= 3


# Endings


def kill_all(leader):
    """Stops them first, so that none can start another or clean up."""
    stopped = set()
    while running := harness.family(leader) - stopped:
        for pid in running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
        stopped |= running
    harness.kill(stopped)


@pytest.mark.parametrize("count", [4, pytest.param(50, marks=pytest.mark.long)])
def test_a_tuning_that_is_ended_at_any_moment(site, count):
    """Half get SIGINT. Of the others, every second loses all its processes at once."""
    generator, before, trials = random.Random(count), checksums(site.top), 0
    space = THREE + "build: echo {x} > ../beside\nprepare: echo 5 >> link/log\n"
    for turn in range(count):
        command = site.command(space, ["sh", "-c", ADVANCE + "; sleep 0.02"], *COST, "--restart")
        with harness.started(command, site.run, site.env) as process:
            process.stdin.close()
            for _ in range(turn % 3):
                next(line for line in process.stderr if line.startswith("["))
                trials += 1
            time.sleep(generator.uniform(0, 0.2))
            assert process.poll() is None
            if turn % 4 == 3:
                kill_all(process.pid)
            else:
                process.send_signal(signal.SIGKILL if turn % 2 else signal.SIGINT)
            assert process.wait(30) != 0
            deadline = time.monotonic() + 30
            while turn % 4 != 3 and list(site.temporary.iterdir()):
                assert time.monotonic() < deadline, "scratch folders are left"
                time.sleep(0.01)
        assert checksums(site.top) == before, f"after ending number {turn}"
        if turn % 4 == 3:  # the next tuning removes what is left, once it is a minute old
            for folder in site.temporary.iterdir():
                os.utime(folder, (0, 0))
            site.tune(THREE, ["true", "{x}"], "--runs", 1)
    assert trials >= count // 2


# Real applications


def assert_needs_no_option(site, job):
    """--runs only keeps the test short."""
    result = site.tune(None, job, "--runs", 3, timeout=300)
    assert result.json["search"]
    assert {trial["status"] for trial in result.json["trials"]} <= {"ok", "hopeless"}


@pytest.mark.long
@pytest.mark.applications("lmp")
def test_lammps_needs_no_option(site):
    shutil.copy(EXAMPLES / "lammps" / "in.slab", site.run)
    harness.must_run([*site.prefix, "cp", "results.csv", "log.lammps"], site.run)
    assert_needs_no_option(site, harness.mpirun(2, "lmp", "-in", "in.slab"))


SILICON = """&control
 calculation='scf', pseudo_dir='/usr/share/espresso/pseudo', outdir='../linked/tmp', prefix='si'
/
&system
 ibrav=2, celldm(1)=10.26, nat=2, ntyp=1, ecutwfc=24
/
&electrons
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
6 6 6 1 1 1
"""


@pytest.mark.long
@pytest.mark.applications("pw.x")
def test_quantum_espresso_needs_no_option(site):
    (site.top / "si.in").write_text(SILICON)
    job = harness.mpirun(2, "pw.x", "-in", "../si.in")
    harness.must_run([*site.prefix, *job], site.run, site.env)
    assert_needs_no_option(site, job)
