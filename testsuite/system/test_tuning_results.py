"""A suggested setting wins only with the baseline's results."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import harness
from tunings import outcomes, tune

FEWER_THREADS = """PROPERTY Always(Step s) {
    CONDITION: TRUE; SEVERITY: 0.5; TUNE: OMP_NUM_THREADS IN {2}; }"""


def tuned(folder, script, *options):
    """Two threads always have the better figure."""
    (folder / "own.asl").write_text(FEWER_THREADS)
    return tune(folder, None, ["sh", "-c", f'T=$OMP_NUM_THREADS; echo "cost 1$T.5"; {script}'],
                "--properties", "own.asl", "--minimize", "cost", *options,
                env={"OMP_NUM_THREADS": "8"})


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("script, cause", [
    ("echo samples $((T * 25)); echo took 0.$$ s", "it has 50 where the baseline has 200"),
    ("echo samples $((T * 25)) >result.txt", "in result.txt, it has 50"),
    ("echo samples $((T * 25)) >&2", "in the standard error, it has 50"),
    ("echo n 100; [ $T = 2 ] || echo energy 1.25 >result.txt", "did not write result.txt"),
    ("echo n 100; head -c ${T}000 /dev/zero >field", "field has 2000 bytes"),
    ("cat <>input >/dev/null", "no result could be compared"),
    ("echo using $T threads; echo took 0.$$ s", "no result could be compared")])
def test_other_work_never_wins(tmp_path, script, cause):
    (tmp_path / "input").write_text("steps 1000\n")
    result = tuned(tmp_path, script)
    assert result.status == 0 and not result.json["improved"], result.stderr
    assert outcomes(result, "OMP_NUM_THREADS")["2"] == {"invalid"}
    assert cause in words(result.stdout)
    assert result.json["compared"] in words(result.stdout)
    page = harness.sounder("report", "--tuning", "--format", "html", cwd=tmp_path).stdout
    assert cause in page and "With --validate you decide" in page


def test_the_same_work_wins(tmp_path):
    result = tuned(tmp_path, """date; echo pid $$ uses $T threads; seq -f 'thread %g is up' $T
                   echo energy -12.3456789$T | tee run-$$.log; echo took 0.$T s""")
    assert result.json["best"] == {"OMP_NUM_THREADS": "2"}, result.stdout
    assert "2 numbers in the standard output and run-#.log" in result.json["compared"]
    assert "1e-06" in result.json["compared"]


def test_validate_decides_alone(tmp_path):
    result = tuned(tmp_path, "echo samples $((T * 25))", "--validate", "grep -q samples")
    assert result.json["improved"] and "`validate` alone" in result.json["compared"]


COUNTED = ["--in-place", "--harmless", "count"]
COUNT = "echo >>count; RUN=$(wc -l <count); "


def test_a_late_baseline_takes_a_rejection_back(tmp_path):
    result = tuned(tmp_path, COUNT + "echo energy 1.25; echo x $((RUN < 4 ? 70 : 100 * RUN))",
                   *COUNTED)
    assert "OMP_NUM_THREADS=2: invalid" in result.stderr
    assert result.json["improved"] and outcomes(result, "OMP_NUM_THREADS")["2"] == {"ok"}
    with closing(sqlite3.connect(tmp_path / "sounder.db")) as db:
        assert db.execute("SELECT DISTINCT status FROM trials").fetchall() == [("ok",)]


def test_a_resumed_tuning_remembers_the_baseline(tmp_path):
    script = COUNT + """echo samples $((T * 25)) --password=hunter2
        [ $RUN != 4 ] || { kill -INT $(/usr/bin/python3 pid.py); sleep 20; }"""
    (tmp_path / "pid.py").write_text(
        "import sqlite3\n"
        "print(sqlite3.connect('sounder.db').execute('SELECT pid FROM tunings').fetchone()[0])")
    assert not tuned(tmp_path, script, *COUNTED).json["complete"]
    assert b"hunter2" not in (tmp_path / "sounder.db").read_bytes()
    result = tuned(tmp_path, script, *COUNTED)
    assert [trial["status"] for trial in result.json["trials"][:5]] == \
        ["ok", "ok", "ok", "interrupted", "invalid"]
    assert "it has 50 where the baseline has 200" in result.json["trials"][4]["note"]
    with closing(sqlite3.connect(tmp_path / "sounder.db")) as db:
        assert db.execute("SELECT count(*) FROM trial_outputs").fetchone() == (0,)


def test_a_database_of_format_7_opens_whole(tmp_path):
    """The file is never renewed. It has a watch, and a tuning with its search."""
    path = tmp_path / "sounder.db"
    path.write_bytes(lzma.decompress((Path(__file__).parent / "format7.db.xz").read_bytes()))
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (7,)
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' "
                            "AND name NOT LIKE 'sqlite%'").fetchall()
        before = {name: db.execute(f"SELECT * FROM {name}").fetchall() for name, in tables}
    report = harness.sounder("report", "--tuning", cwd=tmp_path).stdout
    assert "times better with WIDTH=2" in report
    assert harness.sounder("centre", "--prune", "2001-01-01", cwd=tmp_path).status == 0
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone()[0] > 7
        for name, rows in before.items():
            after = db.execute(f"SELECT * FROM {name}").fetchall()
            assert [row[:len(rows[0])] for row in after] == rows
    assert before["trials"] and before["jobs"]
    assert harness.sounder("report", "--tuning", cwd=tmp_path).stdout == report
