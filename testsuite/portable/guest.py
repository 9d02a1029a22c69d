"""An emulated aarch64 machine with Debian's kernel, two cores and no network device.

Its clock counts instructions, so what a test measures there does not depend on this machine's load.
"""

import base64
import contextlib
import json
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Iterator, Sequence

import harness
from harness import Result, Word
from systems import PORTABLE

ROOT = PORTABLE / "arm64"
#: Where Sounder is in the machine.
PREFIX = Path("/opt/sounder")
#: Seconds after which the machine is ended, and after which a command in it is.
LIFETIME = 1800
COMMAND_LIMIT = 120


class Guest:
    def __init__(self, machine: "subprocess.Popen[str]") -> None:
        assert machine.stdin and machine.stdout
        self.keyboard, self.console = machine.stdin, machine.stdout
        self._answer()

    def _answer(self) -> str:
        said = ""
        for line in self.console:
            if line.startswith("@"):
                return line[1:].strip()
            said += line
        raise AssertionError(f"the machine has ended:\n{said}")

    def run(self, argv: Sequence[Word]) -> Result:
        command = harness.words(["timeout", "-s", "KILL", COMMAND_LIMIT, *argv])
        print(shlex.join(command), file=self.keyboard, flush=True)
        status, *outputs = self._answer().split(",")
        stdout, stderr = (base64.b64decode(text).decode(errors="replace") for text in outputs)
        return Result(int(status), stdout, stderr)

    def search(self, command: Sequence[Word], prefix: Sequence[Word] = ()) -> Result:
        result = self.run([*prefix, PREFIX / "bin" / "sounder", "search", "--json", "/tmp/run.json",
                           "--", *command])
        report = self.run(["sh", "-c", "cat /tmp/run.json && rm /tmp/run.json"]).stdout
        result.json = json.loads(report) if report else None
        return result


def _write_image(image: Path) -> None:
    """The kernel unpacks one archive after another. The programs keep their paths."""
    own = harness.fresh_folder()
    programs = [path for path in harness.scratch().glob("*/*") if path.is_file()]
    for program in programs:
        place = own / program.relative_to("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, place)
    for part in ("bin", "lib"):
        shutil.copytree(PORTABLE / "build-aarch64" / part, own / PREFIX.relative_to("/") / part)
    shutil.copy(Path(__file__).with_name("guest-init"), own / "init")
    (own / "usr" / "bin").mkdir(parents=True, exist_ok=True)
    (own / "usr" / "bin" / "sh").symlink_to("busybox")
    for folder in (ROOT, own):
        harness.must_run(["sh", "-c", "find . -name include -prune -o ! -name '*.a' -print | "
                          'cpio --quiet -o -H newc >> "$0"', image], folder)


@contextlib.contextmanager
def booted() -> Iterator[Guest]:
    """It has the programs that have been compiled so far."""
    image = harness.scratch() / "guest.cpio"
    _write_image(image)
    kernel = max((PORTABLE / "arm64-kernel" / "boot").glob("vmlinuz-*"))
    with harness.started([
            "timeout", LIFETIME, "qemu-system-aarch64", "-nodefaults", "-nic", "none",
            "-machine", "virt", "-cpu", "neoverse-n1", "-smp", 2, "-m", "2G", "-no-reboot",
            "-icount", "shift=2", "-display", "none",
            "-serial", "stdio", "-kernel", kernel, "-initrd", image,
            "-append", "console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests"]) as machine:
        yield Guest(machine)
