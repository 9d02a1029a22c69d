"""What the end-to-end tests share: compiling programs, starting them, and searching them."""

import atexit
import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping, Optional, Sequence, Union

Word = Union[str, int, float, Path]
Variables = Optional[Mapping[str, str]]

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("SOUNDER_BUILD", "build")
SOUNDER = BUILD / "bin" / "sounder"

#: Seconds after which mpirun ends a job, and after which a command is killed.
JOB_LIMIT = 60
HARD_LIMIT = 90

#: The default of --threshold.
REPORTED_SHARE = 0.05

#: The MPI of the tests that name none.
DEFAULT_MPI = os.environ.get("SOUNDER_TEST_MPI", "openmpi")
OPEN_MPI_5 = BUILD / "openmpi5"
#: For each MPI, the path of one of its commands.
MPIS = {"openmpi": "{}", "mpich": "{}.mpich", "openmpi5": f"{OPEN_MPI_5}/bin/{{}}",
        **{name: f"{BUILD}/portable/{name}/bin/{{}}" for name in ("impi", "mvapich")}}
#: Those that have MPICH's ABI and its launcher.
LIKE_MPICH = ("mpich", "impi", "mvapich")
assert DEFAULT_MPI in MPIS, f"SOUNDER_TEST_MPI is {DEFAULT_MPI}, but must be one of {list(MPIS)}"

MPI_COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpif90", ".F90": "mpif90"}
PLAIN_COMPILERS = {".c": "cc", ".cpp": "c++", ".f90": "gfortran", ".F90": "gfortran"}


@dataclass
class Result:
    """How a command ended. `status` is minus the signal that killed it, if one did."""

    status: int
    stdout: str
    stderr: str
    #: What a search wrote with --json, or None.
    json: Any = None


def words(argv: Sequence[Word]) -> list[str]:
    return [str(word) for word in argv]


@functools.cache
def scratch() -> Path:
    """A folder that lasts as long as the test session."""
    folder = Path(tempfile.mkdtemp(prefix="sounder-tests-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def fresh_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=scratch()))


# Processes


def environment(extra: Variables = None) -> dict[str, str]:
    """Our environment, without the developer's own settings for Sounder, plus `extra`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("SOUNDER_")}
    return {**kept, "XDG_CONFIG_HOME": str(scratch()), **(extra or {})}


def family(leader: int) -> set[int]:
    """The living processes of the session that `leader` began, and their descendants."""
    parents, members = {}, set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent, _, session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if state != b"Z":
                parents[int(stat.parent.name)] = int(parent)
                if int(session) == leader:
                    members.add(int(stat.parent.name))
    while children := {pid for pid, parent in parents.items() if parent in members} - members:
        members |= children
    return members


def kill(pids: Union[set[int], list[int]]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def started(argv: Sequence[Word], cwd: Optional[Path] = None,
            env: Variables = None) -> Iterator["subprocess.Popen[str]"]:
    """Starts a command in a session of its own, and kills what is left of that on leaving."""
    with subprocess.Popen(words(argv), cwd=cwd or fresh_folder(), env=environment(env),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          encoding="utf-8", errors="replace", start_new_session=True) as process:
        try:
            yield process
        finally:
            kill(family(process.pid))


def finish(process: "subprocess.Popen[str]", stdin: str = "",
           timeout: float = HARD_LIMIT) -> Result:
    """Waits for a command from `started` to end and close its output. A hang fails the test."""
    try:
        stdout, stderr = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired as hang:
        said = (hang.stderr or b"").decode(errors="replace")
        raise AssertionError(f"{hang}; its standard error:\n{said}") from None
    return Result(process.returncode, stdout, stderr)


def run(argv: Sequence[Word], cwd: Optional[Path] = None, env: Variables = None, stdin: str = "",
        timeout: float = HARD_LIMIT) -> Result:
    """Runs a command, in an empty folder unless `cwd` is given. `env` adds variables."""
    with started(argv, cwd, env) as process:
        return finish(process, stdin, timeout)


def must_run(argv: Sequence[Word], cwd: Optional[Path] = None, env: Variables = None) -> str:
    """Runs a command that a test needs for its preparation, and returns its output."""
    result = run(argv, cwd, env)
    assert result.status == 0, f"{' '.join(words(argv))} failed:\n{result.stderr}"
    return result.stdout


# Programs


def mpi_obstacle(mpi: str) -> Optional[str]:
    """Why programs cannot be run with that MPI here, or None."""
    if not shutil.which(MPIS[mpi].format("mpicc")):
        target = {"openmpi": "setup", "mpich": "setup", "openmpi5": "openmpi5"}
        return f"needs {mpi} (make {target.get(mpi, 'portable-inputs')})"
    if run([*confinement(mpi), "true"]).status != 0:
        return f"{mpi} needs the privilege to make a network namespace"
    return None


def confinement(mpi: str) -> list[str]:
    """Goes before a search on one node. Open MPI 5 uses loopback only if there is nothing else."""
    if mpi != "openmpi5":
        return []
    return ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def compile_program(source: Union[Path, Sequence[Path]], flags: Sequence[Word] = ("-O2", "-g"),
                    mpi: Union[bool, str] = True, compiler: Optional[str] = None) -> Path:
    """Builds C, C++ or Fortran sources, once a session. The last one names the program.

    The flags follow the sources, so they can name libraries. `mpi` may name one of MPIS, and
    `compiler`, such as "clang", replaces GCC, also behind mpicc.
    """
    sources = [source] if isinstance(source, Path) else source
    return _compile(tuple(path.resolve() for path in sources), tuple(words(flags)),
                    DEFAULT_MPI if mpi is True else mpi or None,
                    compiler or PLAIN_COMPILERS[sources[-1].suffix])


@functools.cache
def _compile(sources: tuple[Path, ...], flags: tuple[str, ...], mpi: Optional[str],
             compiler: str) -> Path:
    command = MPIS[mpi].format(MPI_COMPILERS[sources[-1].suffix]) if mpi else compiler
    choice = {f"{family}_{language}": compiler
              for family in ("OMPI", "MPICH") for language in ("CC", "CXX", "FC")}
    program = fresh_folder() / sources[-1].stem
    must_run([command, "-D_GNU_SOURCE", f"-I{ROOT}", *sources, *flags, "-lm", "-o", program],
             program.parent, choice)
    return program


def marked_lines(source: Path, marker: str) -> list[int]:
    """The numbers of the lines that end in the comment `// @marker`, or `! @marker` in Fortran."""
    lines = source.read_text().splitlines()
    found = [n for n, line in enumerate(lines, 1) if f"@{marker}" in line.split()]
    assert found, f"{source} has no marker @{marker}"
    return found


# Launching


@functools.cache
def cores() -> int:
    """The cores that we may use, counted as Open MPI does: without their hardware threads."""
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({Path(siblings.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)})


def mca(**parameters: Word) -> list[str]:
    return [word for name, value in parameters.items() for word in ("--mca", name, str(value))]


def _launcher(mpi: str, ranks: int, limit: int, wdir: Optional[Path], env: Variables) -> list[str]:
    variables = (env or {}).items()
    if mpi in LIKE_MPICH:
        command = ["env", f"MPIEXEC_TIMEOUT={limit}", MPIS[mpi].format("mpiexec"),
                   *(word for name, value in variables for word in ("-genv", name, value))]
    else:
        command = [MPIS[mpi].format("mpirun"), "--allow-run-as-root", "--timeout", str(limit),
                   *(word for name, value in variables for word in ("-x", f"{name}={value}")),
                   *mca(pml="ob1")]
    return [*command, "-np", str(ranks), *(["-wdir", str(wdir)] if wdir else [])]


def _sharing_cores(mpi: str) -> list[str]:
    if mpi in LIKE_MPICH:
        return []
    return ["--oversubscribe", "--bind-to", "none", *mca(mpi_yield_when_idle=1)]


SHARING_CORES = _sharing_cores(DEFAULT_MPI)

ON_ONE_NODE = {
    "openmpi": mca(btl="self,vader", oob_tcp_if_include="lo"),
    "openmpi5": mca(btl="self,sm"),
    "mpich": ["-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1",
              "-genv", "UCX_TLS", "self,sm"],
    "impi": ["-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1",
             "-genv", "I_MPI_FABRICS", "shm"],
}
ON_ONE_NODE["mvapich"] = [*ON_ONE_NODE["mpich"], "-genv", "FI_PROVIDER", "shm"]


def mpirun(ranks: int, *rest: Word, limit: int = JOB_LIMIT, wdir: Optional[Path] = None,
           env: Variables = None, mpi: str = DEFAULT_MPI) -> list[str]:
    """The command for a quick job on one node, over loopback: mpirun(2, program, "argument").

    The ranks run in `wdir` and get the variables `env`. While there are enough cores, each is
    bound to its own, as Open MPI does by itself.
    """
    binding = ["-bind-to", "core"] if mpi in LIKE_MPICH and "--bind-to" not in rest else []
    if mpi == "impi" and ("--bind-to" in rest or ranks > cores()):
        env = {**(env or {}), "I_MPI_PIN": "0"}  # it binds unless told this
    return [*_launcher(mpi, ranks, limit, wdir, env), *ON_ONE_NODE[mpi],
            *(_sharing_cores(mpi) if ranks > cores() else binding), *words(rest)]


def sounder(*arguments: Word, cwd: Optional[Path] = None, env: Variables = None) -> Result:
    """Runs any command of Sounder's."""
    return run([SOUNDER, *arguments], cwd, env)


def search(command: Sequence[Word], *options: Word, cwd: Optional[Path] = None,
           env: Variables = None, stdin: str = "", timeout: float = HARD_LIMIT,
           prefix: Sequence[Word] = ()) -> Result:
    """Searches a command. The database is `cwd`/sounder.db; `prefix` goes before `sounder`."""
    report = fresh_folder() / "run.json"
    result = run([*prefix, SOUNDER, "search", "--json", report, *options, "--", *command],
                 cwd, env, stdin, timeout)
    if report.exists() and report.stat().st_size > 0:
        result.json = json.loads(report.read_text())
    return result


def findings(result: Result, name: Optional[str] = None, kind: Optional[str] = None) -> list[Any]:
    """A search's findings in the report's order, all or those of one property or kind."""
    assert result.json is not None, f"the search wrote no JSON:\n{result.stderr}"
    return [finding for finding in result.json["findings"]
            if name in (None, finding["property"]) and kind in (None, finding["kind"])]


def check_plant(took_effect: bool, stopwatch: str) -> None:
    """Fails a test whose program, by its own stopwatch, did not have the planted problem."""
    assert took_effect, f"the plant did not take effect: {stopwatch}"


def check_loss(lost: float, result: Result, what: str = "the wait") -> None:
    """The same, for seconds that must be a large enough share of a search to be reported."""
    assert result.json is not None, f"the search wrote no JSON:\n{result.stderr}"
    whole = result.json["run"]["core_seconds"]
    check_plant(lost >= REPORTED_SHARE * whole, f"{what} took {lost:.3g} s of {whole:.3g} s")


# Several nodes


class Cluster:
    """Nodes in network namespaces, joined by a bridge in a further one, the head.

    Each node has its own host name, monotonic clock and /dev/shm. No packet can leave.
    """

    SUBNET = "10.77.0"
    REMOTE_SHELL = ROOT / "testsuite" / "remote-shell"

    def __init__(self, nodes: int) -> None:
        stem = f"sounder{os.getpid()}-{nodes}"
        self.head = f"{stem}-head"
        self.nodes = [f"{stem}-node{number}" for number in range(1, nodes + 1)]
        self.made: list[str] = []
        #: Put before a command, runs it on the head.
        self.prefix = ["ip", "netns", "exec", self.head]

    @staticmethod
    def obstacle() -> Optional[str]:
        """Why there can be no cluster here, or None."""
        if not shutil.which("ip"):
            return "several nodes need the ip command (iproute2)"
        trial = run(["unshare", "--net", "--uts", "--mount", "--time", "--fork",
                     "ip", "link", "add", "type", "veth"])
        if trial.status != 0:
            return f"several nodes need the privilege to make namespaces: {trial.stderr.strip()}"
        return None

    def create(self) -> None:
        for namespace in [self.head, *self.nodes]:
            must_run(["ip", "netns", "add", namespace])
            self.made.append(namespace)
            self._ip(namespace, "link set lo up")
        self._ip(self.head, "link add switch type bridge", "link set switch up",
                 f"address add {self.SUBNET}.254/24 dev switch")
        for number, node in enumerate(self.nodes, 1):
            self._ip(self.head, f"link add port{number} type veth peer name eth0 netns {node}",
                     f"link set port{number} master switch up")
            self._ip(node, f"address add {self.SUBNET}.{number}/24 dev eth0", "link set eth0 up")

    def destroy(self) -> None:
        for namespace in self.made:
            kill([int(pid) for pid in run(["ip", "netns", "pids", namespace]).stdout.split()])
            run(["ip", "netns", "delete", namespace])

    def mpirun(self, ranks: int, *rest: Word, limit: int = JOB_LIMIT, wdir: Optional[Path] = None,
               env: Variables = None) -> list[str]:
        """The command, to be run on the head, that deals the ranks out to the nodes in turn."""
        network = f"{self.SUBNET}.0/24"
        hosts = ",".join(f"{node}:{ranks}" for node in self.nodes)
        spread = ["--host", hosts, "--map-by", "node", *SHARING_CORES]
        choices: dict[str, list[Word]] = {
            "openmpi": [*spread, *mca(
                plm_rsh_agent=self.REMOTE_SHELL, plm_rsh_no_tree_spawn=1, if_base_do_not_resolve=1,
                btl="self,vader,tcp", btl_tcp_if_include=network, oob_tcp_if_include=network)],
            "openmpi5": [*spread, *mca(btl="self,sm,tcp", btl_tcp_if_include=network),
                         "--prtemca", "plm_ssh_agent", self.REMOTE_SHELL,
                         "--prtemca", "plm_ssh_no_tree_spawn", 1,
                         "--prtemca", "prte_do_not_resolve", 1,
                         "--prtemca", "prte_if_include", network],
            "mpich": ["-launcher", "rsh", "-launcher-exec", self.REMOTE_SHELL,
                      "-hosts", ",".join(self.nodes), "-localhost", f"{self.SUBNET}.254",
                      "-genv", "UCX_TLS", "self,tcp"],
        }
        return words([*_launcher(DEFAULT_MPI, ranks, limit, wdir, env), *choices[DEFAULT_MPI],
                      *rest])

    def search(self, command: Sequence[Word], *options: Word, **keywords: Any) -> Result:
        """Like `search`, with Sounder on the head."""
        return search(command, *options, prefix=self.prefix, **keywords)

    @staticmethod
    def _ip(namespace: str, *commands: str) -> None:
        for command in commands:
            must_run(["ip", "-n", namespace, *command.split()])
