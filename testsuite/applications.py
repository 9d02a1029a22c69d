"""Inputs for LAMMPS, GROMACS and hpcc, for the tests and the benchmark."""

import re
import shutil
from pathlib import Path

import harness

EXAMPLES = harness.ROOT / "examples"
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


def lammps(name: str, run: str = "run 500", limit: int = harness.JOB_LIMIT,
           cells: int = 20) -> list[str]:
    """The command for an example input, with other lines in place of its last. The box of in.melt
    has 4 * cells ** 3 atoms."""
    script = harness.fresh_folder() / name
    script.write_text((EXAMPLES / "lammps" / name).read_text().replace("run 500", run)
                      .replace("0 20 0 20 0 20", f"0 {cells} 0 {cells} 0 {cells}"))
    return harness.mpirun(2, "lmp", "-log", "none", "-in", script, limit=limit)


def prepare_water(folder: Path) -> None:
    shutil.copytree(EXAMPLES / "gromacs", folder, dirs_exist_ok=True)
    harness.must_run("gmx solvate -cs spc216.gro -box 4 4 4 -o conf.gro -p water.top".split(),
                     folder)
    harness.must_run("gmx grompp -f water.mdp -c conf.gro -p water.top -o water.tpr".split(),
                     folder)


def prepare_hpcc(folder: Path, size: int = 2000) -> None:
    settings = re.sub(r"(?m)^\d+(\s+Ps)$", r"1\1", HPCC_INPUT.read_text())
    (folder / "hpccinf.txt").write_text(re.sub(r"(?m)^\d+(\s+Ns)$", rf"{size}\1", settings))
