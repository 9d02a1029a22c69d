"""Watching jobs, their spool files, and the rankings."""

import contextlib
import csv
import io
import lzma
import os
import random
import shutil
import signal
import sqlite3
import sys
import time
from pathlib import Path

import pytest

import harness
import spools
from checks import eventually, library, paced, processes_with, waited, with_json

PROBE = harness.BUILD / "lib/sounder/libsounder-probe.so"
BUSY = ["sh", "-c", "timeout 0.4 cksum /dev/zero; exit 0"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be two users")


def job(number, **more):
    return {"SLURM_JOB_ID": str(number), "SLURM_JOB_CPUS_PER_NODE": "8(x2)",
            **{f"SLURM_{name.upper()}": value for name, value in more.items()}}


def settle(spool):
    eventually(lambda: not processes_with("SOUNDER_SPOOL", str(spool)), "the end of the agents")


def watched(spool, command, env=None, prefix=(), probe=PROBE):
    """As under the prolog: by variables alone."""
    result = harness.run([*prefix, "env", f"LD_PRELOAD={probe}", f"SOUNDER_SPOOL={spool}",
                          *command],
                         env=env, cwd=Path("/"))
    settle(spool)
    return result


def ranking(folder, *options):
    return with_json("centre", "--spool", folder / "spool", *options, cwd=folder)


@pytest.fixture
def spool(tmp_path):
    (tmp_path / "spool").mkdir()
    return tmp_path / "spool"


@pytest.fixture(scope="module")
def centre():
    """The folder of a centre with four jobs, and the first one's own figure."""
    folder = harness.fresh_folder()
    (spool := folder / "spool").mkdir()
    uneven = watched(spool, harness.mpirun(2, *paced("last_is_late", 20)),
                     job(1, job_cpus_per_node="2", job_account="=cmd()", job_partition="batch"))
    assert uneven.stderr == ""
    watched(spool, BUSY, job(2, mem_per_cpu="1000", job_partition="fat"))
    watched(spool, BUSY, job(3, job_gpus="0"))
    watched(spool, ["sh", "-c", "SOUNDER_DISABLE=1 sleep 0.4; true"], job(4))
    return folder, waited(uneven.stdout)


@pytest.mark.timing
def test_the_ranking(centre):
    folder, lost = centre
    harness.check_plant(lost > 20 * 0.04 / 2, f"the ranks waited {lost} s")
    report = ranking(folder).json
    serial, uneven, *unjudged = report["jobs"]
    assert (serial["job"], serial["problem"], serial["cpus"]) == ("2", "IdleAllocation", 16)
    assert serial["core_hours"] == pytest.approx(16 * serial["wall_seconds"] / 3600)
    assert 0.85 < serial["wasted_core_hours"] / serial["core_hours"] < 0.95
    assert "`#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=1`" in serial["advice"]
    assert "`#SBATCH --mem-per-cpu=" in serial["problems"][1]["advice"]
    assert (uneven["problem"], Path(uneven["program"]).name) == ("LoadImbalance", "paced")
    assert uneven["wasted_core_hours"] * 3600 == pytest.approx(lost, rel=0.15)
    notes = {one["job"]: one["note"] for one in unjudged if not one["judged"]
             and not one["problems"]}
    assert "GPUs" in notes["3"] and "SOUNDER_DISABLE" in notes["4"]
    [user] = report["users"]
    assert (user["jobs"], user["not_judged"], user["problem"]) == (4, 2, "IdleAllocation")
    assert [Path(one["program"]).name for one in report["worth_a_search"]] == ["paced"]
    assert "#SBATCH --nodes=1" in \
        " ".join(harness.must_run([harness.SOUNDER, "center"], folder).split())


@pytest.mark.parametrize("options, expected", [
    (["--partition", "fat,batch"], "12"), (["--account", "=cmd()"], "1"), (["--job", 3], "3"),
    (["--user", "somebody"], ""), (["--since", "1h"], "1234"), (["--until", "2020-01-01"], "")])
def test_filters(centre, options, expected):
    assert sorted(one["job"] for one in ranking(centre[0], *options).json["jobs"]) == list(expected)


WORKER = ("import subprocess, sys, threading; "
          "threading.Thread(target=subprocess.run, args=(sys.argv[1:],)).start()")


@pytest.mark.long
def test_work_that_is_hard_to_see_is_not_idleness(spool):
    (source := spool.parent / "busy.c").write_text(
        "#include <time.h>\nint main(void) { while (clock() < CLOCKS_PER_SEC / 2); }\n")
    static = harness.compile_program(source, ["-static"], mpi=False)
    scripts = ["seq 40 | xargs -P2 -I{} timeout 0.03 cksum /dev/zero; true",
               "SOUNDER_DISABLE=yes sleep 0.4; true",
               f"{harness.SOUNDER} watch --db {spool.parent}/inner.db -- sleep 0.6; true",
               f"{sys.executable} -c '{WORKER}' {static}", f"({static} &); sleep 0.6"]
    for task, script in enumerate(scripts):
        watched(spool, ["sh", "-c", script],
                job(10 + task, job_cpus_per_node="2", array_job_id="9", array_task_id=str(task)))
    jobs = {one["job"]: one for one in ranking(spool.parent, "--job", 9).json["jobs"]}
    assert [jobs[f"9_{task}"]["note"] is None for task in range(5)] == [True] + 4 * [False]
    assert not any("IdleAllocation" in str(one["problems"]) for one in jobs.values())


def test_a_job_that_outlives_its_first_limit_was_not_ended_by_it(spool):
    watched(spool, ["sh", "-c", "sleep 0.2; exec sleep 0.1"],
            job(1, job_end_time=str(time.time() + 0.1)))
    assert [one["state"] for one in ranking(spool.parent).json["jobs"]] == ["complete"]


def test_csv_keeps_text_as_text(centre):
    text = harness.must_run([harness.SOUNDER, "centre", "--spool", "spool", "--format", "csv"],
                            centre[0])
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["account"] for row in rows if row["job"] == "1"] == ["'=cmd()"]
    assert {row["kind"] for row in rows} == {"job", "user", "program"}


def test_nothing_counts_twice_and_pruning_keeps_the_ranking(centre, tmp_path):
    shutil.copytree(centre[0] / "spool", tmp_path / "spool")
    first = ranking(tmp_path).json
    assert ranking(tmp_path).json == first
    assert ranking(tmp_path, "--prune",
                   "1d").json == first and len(os.listdir(tmp_path / "spool")) == 4
    assert ranking(tmp_path, "--prune", "0s").json == first and not os.listdir(tmp_path / "spool")
    shutil.copytree(centre[0] / "spool", tmp_path / "spool", dirs_exist_ok=True)
    assert ranking(tmp_path).json == first


def test_damaged_files_are_set_aside_by_name(centre, spool):
    source = min((centre[0] / "spool").iterdir(), key=lambda path: path.stat().st_size)
    whole, cut, flipped, noise, copy, pipe, newer = (
        spools.copy_job(source, spools.chunks_of(source), spool, key) for key in range(7))
    cut.write_bytes(cut.read_bytes()[:40])
    flipped.write_bytes(flipped.read_bytes().replace(b"cpu_", b"CPU_"))
    noise.write_bytes(random.Random(1).randbytes(5000))
    shutil.copy(whole, copy)
    pipe.unlink()
    os.mkfifo(pipe)
    newer.write_bytes(b"Sounder spool 2\n")
    result = ranking(spool.parent)
    assert result.json["job_count"] == 1
    assert sorted(os.listdir(spool / "damaged")) == [one.name
                                                     for one in (cut, flipped, noise, copy, pipe)]
    assert all(one.name in result.stderr for one in (cut, flipped, noise, copy, pipe, newer))
    assert newer.exists() and "newer version" in result.stderr


def test_records_that_are_wrong_under_a_right_checksum_stop_nothing(centre, spool):
    chance = random.Random(2)
    sources = [(path, spools.chunks_of(path)) for path in sorted((centre[0] / "spool").iterdir())]
    for key in range(1, 1000):
        source, chunks = chance.choice(sources)
        changed = [bytearray(chunk) for chunk in chunks]
        for chunk in chance.choices(changed, map(len, changed), k=chance.randint(1, 3)):
            chunk[chance.randrange(len(chunk))] = \
                chance.choice([0, 1, 127, 255, chance.randrange(256)])
        spools.copy_job(source, list(map(bytes, changed)), spool, key)
    assert ranking(spool.parent).json["job_count"] > 500


def test_a_spool_file_of_format_1_can_still_be_read(spool):
    """The file is never renewed. It has job 1 of the fixture `centre`."""
    source = Path(__file__).parent / "format1.spool.xz"
    (path := spool / "frozen").write_bytes(lzma.decompress(source.read_bytes()))
    chunks = spools.chunks_of(path)
    path.unlink()
    name = f"{os.geteuid()}-{1:016x}-{1:016x}.spool"
    spools.rename(chunks, name)
    (spool / name).write_bytes(spools.packed(chunks))
    [entry] = ranking(spool.parent).json["jobs"]
    assert (entry["job"], entry["problem"], entry["cpus"]) == ("1", "LoadImbalance", 2)


@pytest.mark.long
def test_two_hundred_jobs_end_at_once(spool):
    os.mkfifo(gate := spool.parent / "gate")
    script = f"""exec 3<>{gate}; mkdir ready
        for i in $(seq 200); do
            SLURM_JOB_ID=$i {harness.SOUNDER} watch -- bash -c ": >ready/$i; read" <{gate} 3>&- &
        done
        until [ $(ls ready | wc -l) = 200 ]; do sleep 0.1; done; exec 3>&-; wait"""
    result = harness.run(["bash", "-c", script], spool.parent, {"SOUNDER_SPOOL": str(spool)})
    assert (result.status, result.stderr) == (0, "")
    settle(spool)
    assert sorted(int(one["job"])
                  for one in ranking(spool.parent).json["jobs"]) == list(range(1, 201))


@pytest.mark.long_except("5-")
@pytest.mark.parametrize("searches, env", [(50, {}), (5, {"REFUSE_LOCKS": "1"})])
def test_searches_share_a_database_without_locks(tmp_path, searches, env):
    script = \
        f"for i in $(seq {searches}); do {harness.SOUNDER} search -q -- sleep 0.2$i & done; wait"
    result = harness.run(["sh", "-c", script], tmp_path,
                         {"LD_PRELOAD": str(library("no_locks.c")), **env})
    assert result.stderr == ""
    runs = with_json("runs", cwd=tmp_path).json["runs"]
    assert len({run["command"][1] for run in runs if run["complete"]}) == len(runs) == searches
    with contextlib.closing(sqlite3.connect(tmp_path / "sounder.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert os.listdir(tmp_path / "sounder.db-turns") == []


def test_a_job_is_ranked_while_it_runs_and_after_it_is_killed_with_its_agent(spool):
    """The signals are Slurm's at a time limit, with control groups."""
    env = {**job(5), "SOUNDER_SPOOL": str(spool), "SLURM_JOB_END_TIME": str(time.time() + 1)}
    with harness.started([harness.SOUNDER, "watch", "--", "cksum", "/dev/zero"],
                         env=env) as process:
        [early] = eventually(lambda: ranking(spool.parent).json["jobs"], "the first report")
        for pid in processes_with("SOUNDER_SPOOL", str(spool)):
            os.kill(pid, signal.SIGTERM)
        assert harness.finish(process).status == -signal.SIGTERM
        harness.kill(list(processes_with("SOUNDER_SPOOL", str(spool))))
    [late] = ranking(spool.parent).json["jobs"]
    assert late["state"] == "time limit" and late["wall_seconds"] >= early["wall_seconds"]


def test_nothing_is_lost_if_the_agent_is_killed_as_the_job_ends(spool):
    harness.run([harness.SOUNDER, "watch", "--", "sleep", 0.3], env={"SOUNDER_SPOOL": str(spool)})
    harness.kill(list(processes_with("SOUNDER_SPOOL", str(spool))))
    [entry] = ranking(spool.parent).json["jobs"]
    assert entry["state"] == "complete" and entry["wall_seconds"] >= 0.3


@pytest.mark.long
@pytest.mark.timing
def test_many_ranks_are_pooled_in_the_spool(spool):
    result = watched(spool, harness.mpirun(36, *paced("last_is_late", 20, 2)),
                     job(6, job_cpus_per_node="36"))
    harness.check_plant(waited(result.stdout) == pytest.approx(35 * 20 * 0.08, rel=0.3),
                        f"the ranks waited {waited(result.stdout)} s")
    [entry] = ranking(spool.parent).json["jobs"]
    problems = {one["property"]: one["core_hours"] * 3600 for one in entry["problems"]}
    assert problems["LoadImbalance"] == pytest.approx(35 * 20 * 0.08, rel=0.2), result.stdout
    assert "IdleAllocation" not in problems and next(spool.iterdir()).stat().st_size < 200_000


@pytest.mark.parametrize("trouble", ["missing", "full", "disabled"])
def test_the_spool_never_fails_the_job(tmp_path, trouble):
    prefix, env = [], {"SOUNDER_DISABLE": "1"} if trouble == "disabled" else {}
    if trouble != "missing":
        (tmp_path / "spool").mkdir()
    if trouble == "full":
        if obstacle := harness.Cluster.obstacle():
            pytest.skip(obstacle)
        prefix = ["unshare", "--mount", "sh", "-c",
                  f"""mount -t tmpfs -o size=4k none {tmp_path}/spool
                  head -c 4k /dev/zero >{tmp_path}/spool/filler; exec "$@" """, "sh"]
    result = watched(tmp_path / "spool", ["bash", "-c", "echo said; exit 7"], env, prefix)
    assert (result.status, result.stdout, result.stderr) == (7, "said\n", "")
    assert not list(tmp_path.rglob("*.spool"))


def test_a_watch_without_a_spool_stores_a_run_and_a_job(tmp_path):
    result = harness.sounder("watch", "--json", "run.json", "--", *BUSY, cwd=tmp_path, env=job(8))
    assert result.status == 0 and "IdleAllocation" in result.stderr
    [entry] = with_json("centre", cwd=tmp_path).json["jobs"]
    assert (entry["job"], entry["run"], entry["problem"]) == ("8", 1, "IdleAllocation")
    assert harness.sounder("centre", "--prune", "0s", cwd=tmp_path).status == 0
    assert "pruned" in harness.sounder("eval", cwd=tmp_path).stderr
    assert "IdleAllocation" in harness.sounder("report", cwd=tmp_path).stdout


@pytest.mark.parametrize("command, options, env, status", [
    ("search", ["--db", "/nowhere/x.db"], {}, 125), ("search", ["--db", "/nowhere/x.db"], job(9),
                                                     7),
    ("search", ["--properties", "none.asl"], job(9), 7), ("search", ["--treshold", "1%"], job(9),
                                                          7),
    ("search", [], {**job(9), "SOUNDER_OVERHEAD": "much"}, 7), ("watch", ["--db", "/nowhere/x.db"],
                                                                {}, 7),
    ("watch", ["--spool", "/nowhere"], {}, 7)])
def test_our_own_failure_is_a_warning_in_a_batch_job(command, options, env, status):
    result = harness.sounder(command, *options, "--", "sh", "-c", "exit 7", env=env)
    assert result.status == status and ("without being measured" in result.stderr) == (status == 7)


@pytest.mark.parametrize("preloaded, counted", [([], True), (["libpapi.so"], False)])
def test_counters_on_a_simulated_cpu_unless_the_program_has_papi(spool, preloaded, counted):
    """Every simulated counter counts nanoseconds, so the IPC is 1."""
    probe = ":".join(map(str, [PROBE, library("counter_shim.c"), *preloaded]))
    watched(spool, ["sh", "-c", "timeout 0.8 cksum /dev/zero; exit 0"], probe=probe,
            env={"LIBPFM_FORCE_PMU": "amd64_fam19h_zen3", "FAKE_COUNTERS": "6"})
    [entry] = ranking(spool.parent).json["jobs"]
    assert entry["ipc"] == (pytest.approx(1, rel=0.05) if counted else None)
    assert (entry["flops"] is not None, entry["cache_miss_rate"] is not None) == (counted, counted)


@as_root
def test_a_user_can_neither_read_nor_pose_as_another(public_folder):
    (spool := public_folder / "spool").mkdir()
    spool.chmod(0o1733)
    probe = public_folder / "lib/sounder/libsounder-probe.so"
    watched(spool, ["true"], job(1), probe=probe)
    [ours] = spool.iterdir()
    watched(spool, ["true"], {**job(1), "USER": "root", "SLURM_JOB_USER": "root"}, NOBODY, probe)
    for attempt in (["cat", ours], ["ls", spool], ["rm", "-f", ours], ["tee", "-a", ours]):
        assert harness.run([*NOBODY, *attempt], Path("/")).status != 0
    forged = spools.copy_job(ours, spools.chunks_of(ours), spool, 2)
    os.chown(forged, 65534, 65534)
    result = ranking(public_folder)
    assert sorted(one["user"] for one in result.json["jobs"]) == ["nobody", "root"]
    assert f"{forged.name}: it belongs to another user" in result.stderr
    assert harness.run([*NOBODY, "cat", public_folder / "sounder.db"], Path("/")).status != 0


@as_root
def test_an_agent_takes_no_memory_from_another_user_and_shows_them_none(spool):
    env = {"SOUNDER_SPOOL": str(spool)}
    with harness.started([harness.SOUNDER, "watch", "--", "sleep", 30], env=env) as process:
        [agent] = eventually(lambda: [pid for pid, name in processes_with(*env, str(spool)).items()
                                      if name == "sounder-agent"], "the agent")
        own = {os.readlink(path) for path in Path(f"/proc/{agent}/fd").iterdir()}
        address = next(fields[7][1:] for line in Path("/proc/net/unix").read_text().splitlines()
                       if len(fields := line.split()) > 7 and f"socket:[{fields[6]}]" in own)
        size, version = eventually(lambda: shared_memory_of(process.pid), "the probe's memory")
        greeting = f"""import os, socket
memory = os.memfd_create("sounder"); os.write(memory, {version}); os.ftruncate(memory, {size})
link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET); link.connect("\\0{address}")
try:
    socket.send_fds(link, [b"x"], [memory]); print(len(link.recv(4)))
except ConnectionError:
    print(0)"""
        answers = [harness.must_run([*user, "/usr/bin/python3", "-c", greeting], Path("/"))
                   for user in (NOBODY, [])]
        assert answers == ["0\n", "4\n"]
        for pid in (agent, process.pid):
            assert harness.run([*NOBODY, "ls", f"/proc/{pid}/map_files"], Path("/")).status != 0
    settle(spool)


def shared_memory_of(pid):
    for path in Path(f"/proc/{pid}/map_files").iterdir():
        if "memfd:sounder" in os.readlink(path):
            with path.open("rb") as memory:
                return path.stat().st_size, memory.read(4)
    return None
