"""`analyze` on made-up traces, whose waits are known, and on damaged ones."""

import csv
import io
import json
import os
import shutil

import pytest

import harness
from checks import with_json
from traces import WAIT, make_trace

pytestmark = pytest.mark.parallel

RANKS, STEPS = 4, 300


def top_problem(result):
    return harness.findings(result, kind="problem")[0]


@pytest.mark.parametrize("shape, messages", [("halo", 2 * RANKS), ("ring", RANKS - 1)])
def test_the_planted_wait_is_found_with_its_cause(shape, messages):
    anchor = make_trace(shape, RANKS, STEPS)
    result = with_json("analyze", anchor)
    printed = harness.must_run(["otf2-print", anchor]).splitlines()
    assert result.json["run"]["events"] == sum(line.startswith(("ENTER", "LEAVE", "MPI_"))
                                               for line in printed)
    assert sum(pair["count"] for pair in result.json["messages"]) == messages * STEPS
    totals = result.json["totals"]
    assert totals["LateSender"] + (totals.get("WaitAtCollective") or 0) == \
        pytest.approx((RANKS - 1) * STEPS * WAIT, rel=0.02)
    top = top_problem(result)
    assert (top["property"], top["cause"]["function"]) == ("LateSender", "extra")


def test_clocks_with_their_own_zeros_are_set_right():
    exact, skewed = (with_json("analyze", make_trace("ring", RANKS, STEPS, skew)).json["totals"]
                     for skew in (0, 300_000_000))
    assert skewed["LateSender"] == pytest.approx(exact["LateSender"], rel=0.02)


def test_more_ranks_than_files_that_may_be_open():
    anchor = make_trace("ring", 100, 20)
    output = harness.must_run(["sh", "-c", 'ulimit -n 64 && exec "$@"', "sh", harness.SOUNDER,
                               "analyze", anchor])
    assert "100 ranks" in output and "LateSender" in output


@pytest.mark.parametrize("name", ["traces/2.evt", "traces.def"])
@pytest.mark.parametrize("damage", ["missing", "cut"])
def test_a_damaged_archive_names_the_file(name, damage, tmp_path):
    anchor = make_trace("ring", RANKS, STEPS)
    file = anchor.parent / name
    if damage == "missing":
        file.unlink()
    else:
        os.truncate(file, file.stat().st_size // 2)
    result = harness.sounder("analyze", anchor, cwd=tmp_path)
    cause = "the archive lacks this file" if damage == "missing" else "cut short"
    assert result.status != 0 and not result.stdout
    assert f"{file}: " in result.stderr and cause in result.stderr


@pytest.fixture(scope="module")
def stored():
    folder = harness.fresh_folder()
    with_json("analyze", make_trace("halo", RANKS, STEPS), cwd=folder)
    return folder


def export(folder, form, *options):
    harness.must_run([harness.SOUNDER, "report", "--format", form, *options, "-o", form], folder)
    return folder / form


def test_other_programs_accept_the_exports(stored):
    assert harness.must_run(["dot", "-Tplain", export(stored, "dot")]).count("\nedge ") == 2 * RANKS
    harness.must_run(["xmllint", "--nonet", "--noout", export(stored, "xhtml")])
    harness.must_run(["gpmetis", export(stored, "metis"), 2])
    assert sorted((stored / "metis.part.2").read_text().split()) == ["0", "0", "1", "1"]


def test_the_tables_are_rectangular(stored):
    for options in ([], ["--statistics"]):
        text = export(stored, "csv", *options).read_text()
        rows = list(csv.reader(io.StringIO(text)))
        assert len(rows) > 1 and len({len(row) for row in rows}) == 1, text
        assert "MPI_Waitall" in text


# Archives of Score-P and VampirTrace, which are not ours to ship

PUBLIC = harness.ROOT.parent / os.environ.get("SOUNDER_TEST_TRACES", "shared/traces")
#: Scalasca's seconds differ from what its published definitions give.
DISPUTED = {("sstmacro", "LateReceiver")}


@pytest.fixture
def public():
    if not (PUBLIC / "expected.json").exists():
        pytest.skip("needs public archives with their expected.json (SOUNDER_TEST_TRACES)")
    return json.loads((PUBLIC / "expected.json").read_text())


def counts(report):
    pairs = report["messages"]
    return {"ranks": report["run"]["ranks"], "events": report["run"]["events"],
            "pairs": len(pairs), "messages": sum(pair["count"] for pair in pairs),
            "bytes": sum(pair["bytes"] for pair in pairs)}


def test_public_archives(public):
    for name, expected in public.items():
        report = with_json("analyze", PUBLIC / expected["anchor"]).json
        assert counts(report).items() <= expected.items(), name
        for wait, seconds in expected.get("scalasca_seconds", {}).items():
            if (name, wait) not in DISPUTED:
                assert report["totals"][wait] == pytest.approx(seconds, rel=1e-3), (name, wait)


@pytest.fixture
def otf(public, tmp_path):
    """A copy of a compressed OTF archive: its anchor, and what is expected of it."""
    expected = next(one for one in public.values() if one["anchor"].endswith(".otf"))
    anchor = PUBLIC / expected["anchor"]
    for file in anchor.parent.iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    return tmp_path / anchor.name, expected


def test_otf_plain_and_compressed_again(otf):
    anchor, expected = otf
    for command, pattern in (("otfdecompress", "*.z"), ("otfcompress", "*.events")):
        harness.must_run([command, *anchor.parent.glob(pattern)])
        assert not list(anchor.parent.glob(pattern))
        assert counts(with_json("analyze", anchor).json).items() <= expected.items()


@pytest.mark.parametrize("damage", ["missing", "cut"])
def test_a_damaged_otf_archive_names_the_file(otf, damage):
    file = otf[0].with_suffix(".2.events.z")
    if damage == "missing":
        file.unlink()
    else:
        os.truncate(file, file.stat().st_size // 2)
    result = harness.sounder("analyze", otf[0])
    assert result.status != 0 and file.stem in result.stderr, result.stderr
