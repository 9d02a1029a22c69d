"""A Slurm of two nodes, each in a network namespace of its own. No packet can leave.

As on a real cluster, the first node has this host's name, and the second a name and a clock of its
own.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Iterator, Optional, Sequence

import harness
from harness import Result, Variables, Word

HOST = socket.gethostname().split(".")[0]
NODES = (HOST, "zz2")  # Slurm sorts them, and runs a script on the first
SUBNET = "10.78.0"

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}({subnet}.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog={home}/task-prolog
MpiDefault=pmix
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
KillWait=2
MailProg=/bin/true
StateSaveLocation={home}/state
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
SlurmdSpoolDir={home}/%n
TmpFS={home}/%n
NodeName={host} NodeAddr={subnet}.1 Port=7001 CPUs=2 RealMemory=4000
NodeName=zz2 NodeAddr={subnet}.2 Port=7002 CPUs=2 RealMemory=4000
PartitionName=batch Nodes={host},zz2 Default=YES
PartitionName=short Nodes={host},zz2
PartitionName=closed Nodes={host},zz2 State=DOWN
"""


class Slurm:
    """Its nodes run the shipped prolog, which spools to `spool`, unless SOUNDER_DISABLE is set."""

    def __init__(self) -> None:
        self.namespaces = [f"sounder{os.getpid()}-slurm{number}" for number in (1, 2)]
        self.home = harness.fresh_folder()
        self.spool = self.home / "spool"
        # `ip netns exec` would hide the control groups, without which slurmd does not start.
        self.prefix, self.second = (["nsenter", f"--net=/run/netns/{namespace}"]
                                    for namespace in self.namespaces)
        self.env = {"SLURM_CONF": str(self.home / "slurm.conf"), "OMPI_MCA_pml": "ob1",
                    "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": f"{SUBNET}.0/24",
                    "OMPI_MCA_mpi_yield_when_idle": "1", "PMIX_MCA_gds": "hash"}
        self.daemons = contextlib.ExitStack()

    @staticmethod
    def obstacle() -> Optional[str]:
        """Why it cannot run here, or None."""
        if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])):
            return "needs Slurm and MUNGE (make setup)"
        return harness.Cluster.obstacle()

    def create(self) -> None:
        for namespace in self.namespaces:
            harness.must_run(["ip", "netns", "add", namespace])
        harness.must_run([*self.prefix, "ip", "link", "add", "eth0", "type", "veth", "peer", "name",
                          "eth0", "netns", self.namespaces[1]])
        for number, namespace in enumerate(self.namespaces, 1):
            for command in ["link set lo up", f"address add {SUBNET}.{number}/24 dev eth0",
                            "link set eth0 up"]:
                harness.must_run(["ip", "-n", namespace, *command.split()])
        home = self.home
        for name in ("state", *NODES, "spool"):
            (home / name).mkdir()
        (home / "slurm.conf").write_text(CONFIGURATION.format(host=HOST, home=home, subnet=SUBNET))
        (home / "hosts").write_text(
            f"127.0.0.1 localhost\n{SUBNET}.1 {socket.gethostname()} {HOST}\n"
            f"{SUBNET}.2 {NODES[1]}\n")
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        prolog = (harness.ROOT / "examples/centre/task-prolog").read_text()
        (home / "task-prolog").write_text(prolog.replace("/usr/local", str(harness.BUILD))
                                          .replace("/var/spool/sounder", str(self.spool)))
        (home / "task-prolog").chmod(0o755)
        self._start(*self.prefix, "munged", "--foreground", "--force",
                    f"--key-file={home}/munge.key", f"--socket={home}/munge.socket",
                    f"--pid-file={home}/munge.pid", f"--seed-file={home}/munge.seed")
        while not (home / "munge.socket").exists():
            time.sleep(0.02)
        self._start(*self.prefix, "slurmctld", "-D")
        for node, prefix, ahead in zip(NODES, (self.prefix, self.second), ("0", "1000")):
            self._start(*prefix, "unshare", "--uts", "--mount", "--time", "--monotonic", ahead,
                        "--fork", "sh", "-c", 'mount --bind "$1" /etc/hosts && hostname "$2" && '
                        'exec slurmd -D -N "$2"', "sh", str(home / "hosts"), node)
        deadline = time.monotonic() + 30
        while self.run(["sinfo", "-h", "-p", "batch", "-o", "%t %D"]).stdout != "idle 2\n":
            assert time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.1)

    def destroy(self) -> None:
        for namespace in self.namespaces:
            harness.kill([int(pid) for pid in
                          harness.run(["ip", "netns", "pids", namespace]).stdout.split()])
            harness.run(["ip", "netns", "delete", namespace])
        self.daemons.close()

    def run(self, argv: Sequence[Word], cwd: Optional[Path] = None,
            env: Variables = None) -> Result:
        return harness.run([*self.prefix, *argv], cwd, {**self.env, **(env or {})})

    def submit(self, folder: Path, script: str, *options: str, env: Variables = None) -> str:
        """Returns the job's id. Its output goes to the file of that name in the folder."""
        path = harness.fresh_folder() / "job.sh"
        path.write_text(script)
        result = self.run(["sbatch", "--parsable", "--output=%j", *options, path], folder, env)
        assert result.status == 0, result.stderr
        return result.stdout.strip()

    @contextlib.contextmanager
    def without_prolog(self) -> Iterator[None]:
        """As at a centre that does not watch its jobs."""
        prolog = self.home / "task-prolog"
        text = prolog.read_text()
        prolog.write_text("#!/bin/sh\n")
        try:
            yield
        finally:
            prolog.write_text(text)

    def drain(self, limit: float = 60) -> None:
        """Waits until no job is left."""
        deadline = time.monotonic() + limit
        while (queue := self.run(["squeue", "-h"]).stdout):
            assert time.monotonic() < deadline, queue
            time.sleep(0.1)

    def _start(self, *argv: str) -> None:
        log = self.daemons.enter_context((self.home / "log").open("a"))
        self.daemons.enter_context(subprocess.Popen(
            argv, env=harness.environment(self.env), stdin=subprocess.DEVNULL,
            stdout=log, stderr=log, start_new_session=True))
