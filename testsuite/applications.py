"""Inputs for LAMMPS, GROMACS, hpcc and pw.x, for the tests and the benchmark."""

import re
import shutil
from pathlib import Path

import harness

EXAMPLES = harness.ROOT / "examples"
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")

#: For pw.x: the ground state of two silicon atoms.
SILICON = """&control
 calculation='scf', pseudo_dir='/usr/share/espresso/pseudo', outdir='./tmp', prefix='si'
/
&system
 ibrav=2, celldm(1)=10.26, nat=2, ntyp=1, ecutwfc=40
/
&electrons
 conv_thr=1e-8
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
4 4 4 1 1 1
"""


def lammps_input(name: str, run: str = "run 500", cells: int = 20) -> str:
    """An example input, with other lines in place of its last. The box of in.melt has
    4 * cells ** 3 atoms."""
    return ((EXAMPLES / "lammps" / name).read_text().replace("run 500", run)
            .replace("0 20 0 20 0 20", f"0 {cells} 0 {cells} 0 {cells}"))


def lammps(name: str, run: str = "run 500", limit: int = harness.JOB_LIMIT,
           cells: int = 20) -> list[str]:
    """The command for such an input."""
    script = harness.fresh_folder() / name
    script.write_text(lammps_input(name, run, cells))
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
