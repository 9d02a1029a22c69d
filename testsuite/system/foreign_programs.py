"""Programs that Debian ships, each with some real work and the inputs for it."""

import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional

import applications
import harness

PYTHON = "/usr/bin/python3"


@dataclass(frozen=True)
class Work:
    #: The Debian packages that it needs.
    packages: str
    command: list[str]
    #: Put into its folder, by name.
    files: dict[str, str] = field(default_factory=dict)
    #: Puts further inputs there.
    prepare: Optional[Callable[[Path], None]] = None
    status: int = 0
    #: Regular expressions for what the program reads from clocks, in its output and its files.
    timings: tuple[str, ...] = ()
    #: It has a loop that the lab holds and studies.
    studied: bool = False


def corpus(lines: int) -> Callable[[Path], None]:
    """Writes `text`: lines of words and a number."""
    def write(folder: Path) -> None:
        chance = random.Random(lines)
        words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9)))
                 for _ in range(5000)]
        (folder / "text").write_text("".join(
            f"{' '.join(chance.choices(words, k=6))} {chance.randrange(1000)}\n"
            for _ in range(lines)))
    return write


def sources(folder: Path) -> None:
    for part in ("base", "examples"):
        shutil.copytree(harness.ROOT / part, folder / part)
    for name in ("parser.y", "lexer.l"):
        shutil.copy(harness.ROOT / "asl" / name, folder)


def script(packages: str, text: str, prepare: Optional[Callable[[Path], None]] = None,
           files: Optional[dict[str, str]] = None) -> Work:
    return Work(packages, ["sh", "-ec", text], files or {}, prepare)


# Forks, pipes, traps, a child that is killed, every descriptor that a script may name.
SHELL_SCRIPT = """trap 'echo caught' USR1
trap 'echo leaving' EXIT
exec 3>three 4>four 5>five 6>six 7>seven 8>eight 9>nine
i=0 sum=0
while [ $i -lt 30000 ]; do sum=$(((sum * 31 + i) % 65521)); i=$((i + 1)); done
for fd in 3 4 5 6 7 8 9; do eval "echo $fd $sum >&$fd"; done
for word in one two three; do (echo "$word" | tr a-z A-Z >"$word") & done
wait
kill -USR1 $$
sh -c 'kill -PIPE $$'; echo "status $?"
yes 2>/dev/null | head -n 2
echo "$(cat one two three | sort)" >&2
exit 3
"""

SHELLS = {name: Work(name, [*command.split(), "job"], {"job": SHELL_SCRIPT}, status=3)
          for name, command in [("bash", "bash"), ("dash", "dash"), ("zsh", "zsh -f"),
                                ("ksh93u+m", "ksh93"), ("busybox", "busybox sh")]}

INTERPRETERS = {
    "python": Work("python3", [PYTHON, "-c", """
import concurrent.futures, faulthandler, hashlib, multiprocessing, signal, subprocess, threading
faulthandler.enable()
threading.stack_size(32768)
def digest(n): return hashlib.pbkdf2_hmac("sha256", b"x" * n, b"salt", 60000).hex()
with multiprocessing.Pool(2) as pool: print(pool.map(digest, range(4)))
with concurrent.futures.ThreadPoolExecutor(4) as pool: print(list(pool.map(digest, range(8))))
ticks = []
signal.signal(signal.SIGPROF, lambda *_: ticks.append(1))
signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
while len(ticks) < 10: pass
signal.setitimer(signal.ITIMER_PROF, 0)
print(subprocess.run("echo child; exit 4", shell=True, capture_output=True))"""]),
    "numpy": Work("python3-numpy", [PYTHON, "-c", """
import numpy
a = numpy.random.default_rng(1).random(1 << 16)
for _ in range(5000): b = numpy.cumsum(a)
numpy.save("result", numpy.linalg.solve(a.reshape(256, 256), b[:256]))"""], studied=True),
    "perl": Work("perl", ["perl", "-Mthreads", "-e", r"""
sub count { my %n; open my $in, "<", "text"; while (<$in>) { $n{$_}++ for /\w+/g } scalar keys %n }
print $_->join, "\n" for map { threads->create(\&count) } 1 .. 2;
eval { local $SIG{ALRM} = sub { die "alarm\n" }; alarm 1; kill ALRM => $$; 1 while 1 }; alarm 0;
print $@, `echo child`, select(undef, undef, undef, 0.05) . "", "\n"; die "the end\n" if !($! = 0)
"""], prepare=corpus(40000), status=255),
    "ruby": Work("ruby", ["ruby", "-e", """
fibers = (1..300).map { |n| Fiber.new { x = n; loop { 500.times { x = x * 31 % 65521 }
                                                      Fiber.yield x } } }
p 30.times.sum { fibers.sum(&:resume) }
p 4.times.map { |n| Thread.new { (1..300_000).sum { |i| i * n % 7 } } }.map(&:value)
def deep(n) = [n].each { deep(n + 1) }
p Fiber.new { begin; deep(0); rescue SystemStackError; :overflow; end }.resume
Process.wait(fork { File.write("child", "written"); exit 2 }); p $?.exitstatus"""]),
    "guile": Work("guile-3.0", ["guile-3.0", "--no-auto-compile", "-c", """
(use-modules (ice-9 threads) (srfi srfi-1))
(define (work n) (fold (lambda (i sum) (+ sum (call/cc (lambda (k) (k (length (iota i))))))) n
                       (iota 2500)))
(display (map join-thread (map (lambda (n) (call-with-new-thread (lambda () (work n))))
                               (iota 3))))"""]),
    "lua": Work("lua5.4", ["lua5.4", "-e", """
local next_prime = coroutine.wrap(function() for n = 2, math.huge do local prime = true
  for d = 2, math.sqrt(n) // 1 do if n % d == 0 then prime = false break end end
  if prime then coroutine.yield(n) end end end)
for _ = 1, 25000 do io.write(next_prime(), "\\n") end"""]),
    "luajit": Work("luajit", ["luajit", "-e", """
local sum = 0 for i = 1, 2e8 do sum = sum + 1 / i end print(("%.17g"):format(sum))"""]),
    "php": Work("php-cli", ["php", "-d", "fiber.stack_size=16K", "-r", """
set_time_limit(60);
$fiber = new Fiber(function () { for ($x = 1;;) {
    for ($i = 0; $i < 20000; $i++) $x = ($x * 31 + $i) % 65521; Fiber::suspend($x); } });
for ($all = $fiber->start(), $n = 0; $n < 1500; $n++) $all = md5($all . $fiber->resume());
echo $all;"""]),
    "tcl": Work("tcl", ["tclsh", "job"], {"job": """
proc steps {n} {for {set s 0} {$n > 1} {incr s} {set n [expr {$n % 2 ? 3 * $n + 1 : $n / 2}]}
                return $s}
for {set n 1} {$n < 15000} {incr n} {incr all [steps $n]}
after 50 {set done [exec echo child]}; vwait done; puts "$all $done"
"""}),
    "node": Work("nodejs", ["node", "-e", """
const {Worker} = require("worker_threads"), zlib = require("zlib"), fs = require("fs");
new Worker(`let x = 1; for (let i = 0; i < 4e7; i++) x = (x * 31 + i) % 65521;
            require("worker_threads").parentPort.postMessage(x)`, {eval: true})
    .on("message", console.log);
fs.createReadStream("text").pipe(zlib.createGzip()).pipe(fs.createWriteStream("text.gz"));
try { (function deep() { deep(); })(); } catch (error) { console.log(error.name); }"""],
                 prepare=corpus(40000)),
    "java": Work("default-jdk-headless", ["java", "Job.java"], {"Job.java": """
public class Job {
    static int deep(int n) { return deep(n + 1) + 1; }
    public static void main(String[] arguments) throws Exception {
        System.out.println(java.util.stream.IntStream.range(0, 3000000).parallel()
            .mapToObj(Integer::toString).mapToLong(String::hashCode).sum());
        Thread small = new Thread(null, () -> {
            try { deep(0); } catch (StackOverflowError e) { System.out.println("overflow"); }
        }, "small", 1 << 17);
        small.start();
        small.join();
        try { arguments = null; System.out.println(arguments.length); }
        catch (NullPointerException e) { System.exit(5); }
    }
}"""}, status=5),
    "gawk": Work("gawk", ["gawk", '{ for (i = 1; i < NF; i++) n[$i] += $NF } '
                          'END { for (w in n) print n[w], w | "sort -n" }', "text"],
                 prepare=corpus(100000)),
    "bc": Work("bc", ["bc", "-lq", "job"], {"job": "scale = 1200; 4 * a(1)\nquit\n"}),
    "jq": Work("jq", ["jq", "-Rn", '[inputs | split(" ")[0]] | group_by(.) | map(length)', "text"],
               prepare=corpus(40000)),
    "sqlite": Work("sqlite3", ["sqlite3", "numbers.db", """
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 150000)
    SELECT i, i * 7919 % 10007 AS k FROM n;
CREATE INDEX by_k ON t(k); SELECT k, sum(i) FROM t GROUP BY k ORDER BY 2 DESC, 1 LIMIT 5"""]),
}

GO_PROGRAM = """package main
import "fmt"
func deep(n int) int { if n == 0 { return 0 }; return deep(n - 1) + 1 }
func main() {
    results := make(chan int)
    for n := 0; n < 200; n++ { go func(x int) {
        for i := 0; i < 1000000; i++ { x = (x * 31 + i) % 65521 }; results <- x + deep(5000) }(n) }
    sum := 0
    for n := 0; n < 200; n++ { sum += <-results }
    defer func() { fmt.Println(sum, recover()) }()
    var nowhere *int
    sum += *nowhere
}
"""
COMPILE = "-D_GNU_SOURCE -I. -O2"

BUILD_TOOLS = {
    "gcc": script("gcc", f"gcc {COMPILE} -g -c base/process.c base/hostlist.c", sources),
    "g++": script("g++", "g++ -O1 job.cpp -pthread -o job; ./job", files={"job.cpp": """
#include <cstdio>
#include <future>
int main() { try { std::async([] { throw 7; }).get(); } catch (int n) { std::printf("%d", n); } }
"""}),
    "clang": script("clang", f"clang {COMPILE} -c base/process.c base/hostlist.c", sources),
    "gfortran": script("gfortran", "gfortran -O2 -fopenmp job.f90 -o job; ./job", files={
        "job.f90": "integer(8) :: i, s = 0\n!$omp parallel do reduction(+:s) num_threads(2)\n"
                   "do i = 1, 300000000\ns = s + mod(i, 7_8)\nend do\nwrite (10, *) s\nend\n"}),
    # Without the external linker the program would be static, and the probe not in it.
    "go": script("golang-go", "GOPROXY=off go build -ldflags=-linkmode=external job.go; ./job",
                 files={"job.go": GO_PROGRAM}),
    "make": Work("make gcc", ["make", "-s", "-j3"], {"Makefile": f"""CFLAGS = {COMPILE}
base.a: base/hostlist.o base/statistics.o base/keeper.o; ar rcsD $@ $^; nm $@; $(MAKE) broken
broken: ; false
"""}, sources, status=2),
    "cmake": script("cmake ninja-build gcc", """cmake -G Ninja -B "$HOME/build" --install-prefix \
        "$PWD/installed"; ninja -C "$HOME/build" install; installed/bin/job""", files={
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(job C)\n"
                          "add_executable(job job.c)\ninstall(TARGETS job)\n",
        "job.c": '#include <stdio.h>\nint main(void) { puts("built"); }\n'}),
    "bison": Work("bison", ["bison", "--defines", "--report=all", "parser.y"], prepare=sources),
    "flex": Work("flex", ["flex", "-Cf", "lexer.l"], prepare=sources),
    "git": script("git", """export GIT_DIR="$HOME/git" GIT_WORK_TREE=. GIT_CONFIG_NOSYSTEM=1
        export GIT_AUTHOR_DATE='2020-01-01T00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00Z'
        git init -q; git config user.name A; git config user.email a@example.org
        git add base examples; git commit -m first; git gc -q --aggressive; git fsck
        git grep -c --threads 3 include; git archive -o all.tar.gz HEAD""", sources),
}

TOOLS = {
    "xz": Work("xz-utils", ["xz", "-k", "-T2", "--block-size=256KiB", "text"],
               prepare=corpus(30000)),
    "bzip2": Work("bzip2", ["bzip2", "-k", "text"], prepare=corpus(80000)),
    "gzip": Work("gzip", ["gzip", "-9nk", "text"], prepare=corpus(300000), studied=True),
    "zstd": Work("zstd", ["zstd", "-q", "-9", "-T2", "text"], prepare=corpus(80000)),
    "pigz": Work("pigz", ["pigz", "-9nk", "-p3", "text"], prepare=corpus(150000)),
    "sort": Work("coreutils", ["sort", "--parallel=2", "-S8M", "-k2", "-o", "sorted", "text"],
                 prepare=corpus(300000)),
    "tar": script("tar gzip", "tar --sort=name --mtime=@0 -czf all.tgz base examples; mkdir out; "
                  "tar -C out -xvzf all.tgz", sources),
    "imagemagick": Work("imagemagick", ["env", "OMP_NUM_THREADS=2", "convert", "rose:", "-resize",
                                        "1200%", "-gaussian-blur", "0x4", "-swirl", "90",
                                        "rose.ppm"]),
    "graphviz": Work("graphviz", ["neato", "-Tplain", "-O", "job"], {"job": "graph {%s}" % " ".join(
        f"{n} -- {n * 7 % 300}; {n} -- {n // 2};" for n in range(300))}),
}

MPI4PY_PROGRAM = """from mpi4py import MPI
import numpy
world = MPI.COMM_WORLD
field = numpy.random.default_rng(world.rank).random(200000)
for step in range(300):
    world.Sendrecv_replace(field[:1000], 1 - world.rank)
    field = numpy.sqrt(field + world.allreduce(field.mean()))
file = MPI.File.Open(world, "field", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(world.rank * field.nbytes, field)
file.Close()
"""


LAMMPS_TIMINGS = (r"CPU = \S+", r"^Loop time of \S+", r"^Performance:.*", r"^\S+% CPU use",
                  r"^(Pair|Neigh|Comm|Output|Modify|Other) +\|.*", r"^Total wall time:.*")
# Its closing tables of times come with notes that depend on them.
GROMACS_TIMINGS = (r"^Process ID:.*", r"^Started mdrun on .*", r"load imb\.: force.*",
                   r"^Dynamic load balancing report:(?s:.*)")
PW_TIMINGS = (r"starts on .*", r"up to now is .*", r":.* CPU .* WALL", r"terminated on:[^<\n]*",
              r'DATE=".*?" TIME=".*?"', r"<(cpu|wall)>[^<]*", r"\d+ MiB available memory")
# The time also seeds its choice of a rank and the matrices of DGEMM, and sets its repeats.
HPCC_TIMINGS = (
    r"^CPU +\d+ .* PASSED .*\n",  # repeats the row WALL, but only if the CPU clock has advanced
    r"(?i)^.*(time|GUP|flop|GB|MB/s|latency|bandwidth|sec|tick|ping).*\n",
    r"^(Copy|Scale|Add|Triad|Tuning|Computing|Inverse FFT):.*", r"^S\w+STREAM_.*",
    r" +[\d.]+(?= PASSED)|(?<=PASSED) +\S+", r"(?<=^WR11C2R4 {9}600).*", r"^Node selected.*",
    r"^Scaled residual.*")


def on_two_ranks(*words: str) -> list[str]:
    return harness.mpirun(2, *words, mpi="openmpi")


def copy_of(path: Path) -> Callable[[Path], None]:
    def copy(folder: Path) -> None:
        shutil.copy(path, folder)
    return copy


MPI_APPLICATIONS = {
    "lammps": Work("lammps", on_two_ranks("lmp", "-in", "job"), {"job": applications.lammps_input(
        "in.melt", "run 250\nwrite_restart restart\nwrite_dump all atom dump", cells=12)},
        timings=LAMMPS_TIMINGS, studied=True),
    "gromacs": Work("gromacs", on_two_ranks(*"gmx_mpi -quiet mdrun -s water.tpr -ntomp 1 -nsteps "
                                            "150 -reprod -cpt -1".split()),
                    prepare=applications.prepare_water, timings=GROMACS_TIMINGS),
    "hpcc": Work("hpcc", on_two_ranks("hpcc"),
                 prepare=lambda folder: applications.prepare_hpcc(folder, 600),
                 timings=HPCC_TIMINGS),
    "pw.x": Work("quantum-espresso quantum-espresso-data", on_two_ranks("pw.x", "-in", "job"),
                 {"job": applications.SILICON}, timings=PW_TIMINGS),
    "mpi4py": Work("python3-mpi4py python3-numpy", on_two_ranks(PYTHON, "-c", MPI4PY_PROGRAM)),
}

SERIAL_AND_THREADED = {**SHELLS, **INTERPRETERS, **BUILD_TOOLS, **TOOLS}
