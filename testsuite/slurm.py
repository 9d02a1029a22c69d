"""A Slurm of two nodes in a network namespace of its own. No packet can leave."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Optional, Sequence

import harness
from harness import Result, Variables, Word

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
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
NodeName=n1 NodeAddr=127.0.0.1 Port=7001 CPUs=2 RealMemory=4000
NodeName=n2 NodeAddr=127.0.0.1 Port=7002 CPUs=2 RealMemory=4000
PartitionName=batch Nodes=n1,n2 Default=YES
PartitionName=short Nodes=n1,n2
PartitionName=closed Nodes=n1,n2 State=DOWN
"""


class Slurm:
    """Its nodes run the shipped prolog, which spools to `spool`, unless SOUNDER_DISABLE is set."""

    def __init__(self) -> None:
        self.namespace = f"sounder{os.getpid()}-slurm"
        self.home = harness.fresh_folder()
        self.spool = self.home / "spool"
        # `ip netns exec` would hide the control groups, without which slurmd does not start.
        self.prefix = ["nsenter", f"--net=/run/netns/{self.namespace}"]
        self.env = {"SLURM_CONF": str(self.home / "slurm.conf"), "OMPI_MCA_pml": "ob1",
                    "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
                    "OMPI_MCA_mpi_yield_when_idle": "1", "PMIX_MCA_gds": "hash"}
        self.daemons = contextlib.ExitStack()

    @staticmethod
    def obstacle() -> Optional[str]:
        """Why it cannot run here, or None."""
        if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])):
            return "needs Slurm and MUNGE (make setup)"
        return harness.Cluster.obstacle()

    def create(self) -> None:
        harness.must_run(["ip", "netns", "add", self.namespace])
        # Slurm resolves no name on a machine that has only loopback.
        for command in ["link set lo up", "link add one type veth peer name two",
                        "address add 10.78.0.1/24 dev one", "link set one up", "link set two up"]:
            harness.must_run(["ip", "-n", self.namespace, *command.split()])
        home = self.home
        for name in ("state", "n1", "n2", "spool"):
            (home / name).mkdir()
        (home / "slurm.conf").write_text(
            CONFIGURATION.format(host=socket.gethostname().split(".")[0], home=home))
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        prolog = (harness.ROOT / "examples/centre/task-prolog").read_text()
        (home / "task-prolog").write_text(prolog.replace("/usr/local", str(harness.BUILD))
                                          .replace("/var/spool/sounder", str(self.spool)))
        (home / "task-prolog").chmod(0o755)
        self._start("munged", "--foreground", "--force", f"--key-file={home}/munge.key",
                    f"--socket={home}/munge.socket", f"--pid-file={home}/munge.pid",
                    f"--seed-file={home}/munge.seed")
        while not (home / "munge.socket").exists():
            time.sleep(0.02)
        self._start("slurmctld", "-D")
        for node in ("n1", "n2"):
            self._start("slurmd", "-D", "-N", node)
        deadline = time.monotonic() + 30
        while self.run(["sinfo", "-h", "-p", "batch", "-o", "%t %D"]).stdout != "idle 2\n":
            assert time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.1)

    def destroy(self) -> None:
        harness.kill([int(pid) for pid in
                      harness.run(["ip", "netns", "pids", self.namespace]).stdout.split()])
        self.daemons.close()
        harness.run(["ip", "netns", "delete", self.namespace])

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

    def drain(self, limit: float = 60) -> None:
        """Waits until no job is left."""
        deadline = time.monotonic() + limit
        while (queue := self.run(["squeue", "-h"]).stdout):
            assert time.monotonic() < deadline, queue
            time.sleep(0.1)

    def _start(self, *argv: str) -> None:
        log = self.daemons.enter_context((self.home / "log").open("a"))
        self.daemons.enter_context(subprocess.Popen(
            [*self.prefix, *argv], env=harness.environment(self.env), stdin=subprocess.DEVNULL,
            stdout=log, stderr=log, start_new_session=True))
