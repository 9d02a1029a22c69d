"""New properties on stored runs, a site's own rules, and what the database shows of the model."""

import contextlib
import lzma
import re
import sqlite3
from pathlib import Path

import pytest

import harness
from checks import program, with_json
from traces import WAIT, make_trace

pytestmark = pytest.mark.parallel

RANKS, STEPS = 4, 200
LIBRARY = sorted((harness.ROOT / "asl/library").glob("*.asl"))


@pytest.fixture
def stored(tmp_path):
    with_json("analyze", make_trace("ring", RANKS, STEPS), cwd=tmp_path)
    return tmp_path


def evaluate(folder, source, *options):
    (folder / "own.asl").write_text(source)
    return with_json("eval", "--properties", "own.asl", *options, cwd=folder)


def query(folder, sql):
    with contextlib.closing(sqlite3.connect(folder / "sounder.db")) as database:
        return database.execute(sql).fetchall()


def site_property(name, seconds):
    return f"""PROPERTY {name}(MpiSite s) {{
        CONDITION: {seconds} > 0 s; CONFIDENCE: 1; SEVERITY: ({seconds}) / run.core_time; }}"""


HEAD_START = """PATTERN head_start(Message m) AT m.recv {
    CONDITION: m.send.enter > m.recv.enter; VALUE: m.send.enter - m.recv.enter; }
    """ + site_property("Own", "s.head_start")


def test_eval_repeats_the_findings_and_changes_nothing(stored):
    before = (stored / "sounder.db").read_bytes()
    first, again = (with_json(command, cwd=stored).json for command in ("report", "eval"))
    assert again["totals"] == pytest.approx(first["totals"]) and first["findings"]
    assert (stored / "sounder.db").read_bytes() == before


def test_a_new_pattern_is_estimated_from_the_calls_that_were_kept(stored):
    result = evaluate(stored, HEAD_START)
    assert result.json["totals"]["Own"] == pytest.approx((RANKS - 1) * STEPS * WAIT, rel=0.05)


@pytest.mark.parametrize("seconds", ["s.time / (s.calls - s.calls)",
                                     "MAX(r.time WHERE r IN s.ranks AND r.calls < 0)"])
def test_an_unknown_value_gives_no_finding(stored, seconds):
    assert not harness.findings(evaluate(stored, site_property("Own", seconds)), "Own")


def test_missing_evidence_is_named_with_the_command_that_collects_it(stored):
    text = " ".join(evaluate(stored, """PROPERTY Own(Function f) {
        CONDITION: f.perf_time > 0 s; CONFIDENCE: 1; SEVERITY: 1; }""").stdout.split())
    assert "perf_time" in text and "sounder search" in text, text


def test_print_and_why(stored):
    printed = harness.must_run([harness.SOUNDER, "eval", "--print", "MpiSite s: s.calls"], stored)
    assert re.search(rf"(?m)^(?=.*MPI_Barrier).*\b{RANKS * STEPS}\b", printed), printed
    why = harness.must_run([harness.SOUNDER, "eval", "--why", "LateReceiver"], stored)
    assert "late_receiver" in why and "MPI_Send" in why, why


def test_the_messages_of_an_exchange_have_their_own_size(tmp_path):
    with_json("analyze", make_trace("halo", RANKS, STEPS), cwd=tmp_path)
    printed = harness.must_run([harness.SOUNDER, "eval", "--print", "MpiSite s: piece_size(s)"],
                               tmp_path)
    assert re.search(r"(?m)^(?=.*MPI_Waitall).*\b4.0 KiB", printed), printed


def test_a_site_switches_a_property_off_in_an_imported_file(stored):
    (stored / "site.asl").write_text("DISABLE LateSender;")
    assert harness.findings(with_json("eval", cwd=stored), "LateSender")
    assert not harness.findings(evaluate(stored, 'IMPORT "site.asl";'), "LateSender")


def test_a_run_keeps_the_source_of_its_properties(tmp_path):
    (tmp_path / "own.asl").write_text(site_property("Own", "s.time"))
    with_json("analyze", "--properties", "own.asl", make_trace("ring", 2, STEPS), cwd=tmp_path)
    (tmp_path / "own.asl").unlink()
    assert harness.findings(with_json("eval", cwd=tmp_path), "Own")


def test_earlier_is_the_run_before(tmp_path):
    anchor = make_trace("ring", 2, STEPS)
    source = site_property("Own", "EARLIER(s.time)")
    with_json("analyze", anchor, cwd=tmp_path)
    assert not harness.findings(evaluate(tmp_path, source), "Own")
    with_json("analyze", anchor, cwd=tmp_path)
    totals = evaluate(tmp_path, source).json["totals"]
    assert totals["Own"] == pytest.approx(totals["MpiTime"])


@pytest.mark.timing
def test_a_pattern_on_locks(tmp_path):
    (tmp_path / "own.asl").write_text("""
        PATTERN queued(Lock l) AT l { CONDITION: l.leave > l.enter; VALUE: l.leave - l.enter; }
        PROPERTY Own(ThreadSite s) {
            CONDITION: s.queued > 0 s; CONFIDENCE: 1; SEVERITY: s.queued / run.core_time; }""")
    result = harness.search([program("held_mutex.c", "-pthread", mpi=False)],
                            "--properties", tmp_path / "own.asl")
    harness.check_loss(float(result.stdout), result)
    assert harness.findings(result, "Own")[0]["seconds"] == \
        pytest.approx(float(result.stdout), rel=0.25)


def test_the_views_show_the_model(stored):
    assert query(stored, "SELECT calls FROM MpiSite WHERE call = 'MPI_Barrier'") == \
        [(RANKS * STEPS,)]
    assert query(stored, "SELECT rank FROM Process ORDER BY rank") == [(r,) for r in range(RANKS)]
    for kind, name in query(stored, "SELECT DISTINCT class, j.key "
                                    "FROM objects, json_each(attributes) j"):
        assert query(stored, f"SELECT 1 FROM pragma_table_info('{kind}') WHERE name = '{name}'"), \
            f"the view {kind} lacks {name}"


def test_every_property_of_the_library_has_a_test_that_passes():
    source = "".join(path.read_text() for path in LIBRARY)
    tests = re.findall(r"(?ms)^TEST .*?^}", source)
    assert f"{len(tests)} tests passed" in harness.must_run([harness.SOUNDER, "check", *LIBRARY])
    assert [name for name in re.findall(r"(?m)^PROPERTY (\w+)", source)
            if not any(f"{name}(" in test for test in tests)] == []


def test_the_example_properties_pass_their_tests():
    examples = sorted((harness.ROOT / "examples/properties").glob("*.asl"))
    tests = sum(len(re.findall(r"(?m)^TEST ", path.read_text())) for path in examples)
    assert tests >= 2 * len(examples) > 0
    assert f"{tests} tests passed" in harness.must_run([harness.SOUNDER, "check", *examples])


def test_the_catalogue_is_that_of_the_library():
    assert (harness.ROOT / "docs/catalogue.md").read_text() == \
        harness.must_run([harness.SOUNDER, "properties", "--markdown"]), "run `make docs`"


def test_the_evidence_of_format_3_can_still_be_evaluated(tmp_path):
    """The file is never renewed. It has `analyze` of make_trace("ring", RANKS, STEPS)."""
    frozen = Path(__file__).parent / "format3.db.xz"
    (tmp_path / "sounder.db").write_bytes(lzma.decompress(frozen.read_bytes()))
    totals = evaluate(tmp_path, HEAD_START).json["totals"]
    for name in ("LateSender", "Own"):
        assert totals[name] == pytest.approx((RANKS - 1) * STEPS * WAIT, rel=0.05)
