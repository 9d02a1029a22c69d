"""The pages, driven in a browser."""

import contextlib
import csv
import io
import json
import os
import re
import shutil
import sqlite3
import xml.etree.ElementTree as xml

import pytest

import harness
import many_agents
import traces
from checks import eventually, paced, processes_with

if not shutil.which("chromedriver"):
    pytest.skip("needs Chromium (packages chromium and chromium-driver)", allow_module_level=True)
browsers = pytest.importorskip("browser", reason="needs Selenium (package python3-selenium)")

HEAT = harness.ROOT / "examples/heat.c"
LOOPS = harness.ROOT / "testsuite/programs/loops.c"
HOSTILE = "=</script><script>window.broken=1</script>\"'&<img src=x>\x1b[2J\x07\udcff"


@pytest.fixture(scope="module")
def session():
    with browsers.started() as running:
        yield running


@pytest.fixture
def browser(session):
    yield session
    assert session.complaints() == []
    assert not session.overflows()


def page(folder, *arguments, status=0):
    result = harness.sounder(*arguments, "--format", "html", "-o", "page.html", cwd=folder)
    assert result.status == status, result.stderr
    return folder / "page.html"


def rows(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "sounder.db")) as db:
        return db.execute(query).fetchall()


@pytest.fixture(scope="module")
def heat():
    """The folder of a search of the example, whose source has then been moved."""
    folder = harness.fresh_folder()
    (folder / "built").mkdir()
    (folder / "built/heat.c").write_text(re.sub(r"\bSTEPS = \d+", "STEPS = 80", HEAT.read_text()))
    result = harness.search(harness.mpirun(2, harness.compile_program(folder / "built/heat.c")),
                            "--events", "page-faults", cwd=folder)
    (folder / "built").rename(folder / "moved")
    return folder, harness.findings(result, "LateSender")[0]


def mapped(folder):
    return "report", "--source-map", f"{folder}/built/={folder}/moved"


@pytest.mark.parametrize("width, dark, script", [(1400, False, True), (400, True, True),
                                                 (1400, False, False)])
def test_a_finding_leads_to_its_lines(browser, heat, width, dark, script):
    folder, finding = heat
    browser.open(page(folder, *mapped(folder)), width, dark, script)
    assert re.fullmatch(r"\d+% of the core time is lost to LateSender, caused by burn .*",
                        browser.one("h1").text)
    assert "MPI" in browser.one("#core-time").text and "spread" in browser.one(".advice").text
    assert browser.is_in_view(browser.one(".card .advice"))
    assert bool(browser.all("figure.drawn")) == script
    for link, place in zip(browser.all(".card a"), (finding["where"], finding["cause"])):
        link.click()
        mark = browser.one(":target mark")
        assert browser.is_in_view(mark) and mark.get_attribute("data-line") == str(place["line"])
        assert mark.text.strip() == HEAT.read_text().splitlines()[place["line"] - 1].strip()
    assert "MpiSite.late_sender" in browser.one(f"#finding-{finding['id']}").text
    assert "LateSender" in browser.one(".tree .holds .holds").text
    assert browser.all(".tree .rejected") and browser.all(".tree .unmeasured")


def test_a_finding_is_reached_by_keyboard(browser, heat):
    folder, finding = heat
    browser.open(page(folder, *mapped(folder)), script=False)
    for _ in range(3):
        browser.driver.switch_to.active_element.send_keys("\t")
        if browser.driver.switch_to.active_element.tag_name == "a":
            break
    browser.driver.switch_to.active_element.send_keys("\n")
    assert browser.driver.switch_to.active_element.get_attribute("id") == f"finding-{finding['id']}"


def test_source_is_missed_or_left_out(heat):
    folder, _ = heat
    assert "--source-map" in page(folder, "report").read_text()
    assert "MPI_Waitall(" in page(folder, *mapped(folder)).read_text()
    assert "MPI_Waitall(" not in page(folder, *mapped(folder), "--no-source").read_text()


def test_the_timeline_zooms_to_a_wait(browser, heat):
    folder, _ = heat
    browser.open(page(folder, "report"))
    figure = browser.one("[data-chart=timeline]")
    canvas, output = browser.one("#timeline canvas"), browser.one("#timeline output")
    browser.press("timeline", "All")
    whole = canvas.screenshot_as_png
    browser.point(canvas, 0.7).double_click().perform()
    eventually(lambda: float(figure.get_attribute("data-zoom")) == 2, "the zoom")
    canvas.send_keys("++")
    assert float(figure.get_attribute("data-zoom")) == 8 and canvas.screenshot_as_png != whole
    said = []
    for across in range(1, 10):
        browser.point(canvas, across / 10, 0.75).perform()
        said.append(output.text)
    assert any(re.fullmatch(r"Rank 1: MPI_Waitall in exchange_edges \(heat.c:\d+\), .* before its "
                            r"last partner came; .*B from rank 0", text) for text in said), said


def test_the_other_charts_name_what_is_pointed_at(browser, heat):
    browser.open(page(heat[0], "report"))
    for chart, target, place, text in [("load", "rect[fill]", (0.8, 0.5), "Rank 1: outside MPI"),
                                       ("matrix", "canvas", (0.8, 0.2), "From rank 0 to rank 1"),
                                       ("readings", "rect[fill]", (0.8, 0.9), "(heat.c:")]:
        browser.point(browser.one(f"[data-chart={chart}] {target}"), *place).perform()
        assert text in browser.one(f"[data-chart={chart}] output").text
    browser.press("readings", "page-faults")
    assert "page-faults a second" in browser.one("#readings svg").text
    browser.press("flame", "burn")
    assert "MPI_Waitall" not in browser.one(".flame").text


def test_the_pictures_agree_with_the_findings(heat):
    folder, finding = heat
    [(waited,)] = rows(folder, "SELECT sum(until - start) FROM spans WHERE call = 'MPI_Waitall'")
    [(recorded,)] = rows(folder, "SELECT count(*) FROM windows")
    assert recorded == 1 and waited == pytest.approx(finding["seconds"], rel=0.1)
    assert rows(folder, "SELECT count(*) FROM arrows") == \
        rows(folder, "SELECT sum(count) FROM traffic")
    [(profiled,)], [(core,)] = (rows(folder, query) for query in (
        "SELECT sum(seconds) FROM profile", "SELECT core_seconds FROM runs"))
    assert profiled == pytest.approx(core, rel=0.1)


def test_threads_have_lanes(browser, tmp_path):
    cases = harness.ROOT / "testsuite/cases/programs"
    program = harness.compile_program([cases / "stopwatch.c", cases / "hybrid.c"],
                                      ["-O2", "-g", "-fopenmp"])
    harness.search(harness.mpirun(2, "--bind-to", "none", program, "planted", "funnel"),
                   cwd=tmp_path)
    browser.open(page(tmp_path, "report"))
    assert all(text in browser.one("#timeline").text for text in ("1 / 1", "in a parallel region"))
    assert rows(tmp_path, "SELECT 1 FROM spans WHERE thread = 1 AND kind = 3")


@pytest.mark.skipif(not (harness.BUILD / "lib/sounder/sounder-lab").exists(),
                    reason="the lab needs x86-64")
@pytest.mark.timing  # which columns it shows depends on the moment of the capture
def test_the_cache_picture_zooms_to_one_access(browser, tmp_path):
    harness.search([harness.compile_program(LOOPS, mpi=False), "multiply", 2, 512],
                   "--lab", "1s", "--caches", "48K:12", cwd=tmp_path)
    browser.open(page(tmp_path, "report"))
    assert "all data in L1" in browser.one("#loops").text
    assert browser.all("#readings .drawn")
    for _ in range(7):
        browser.press("accesses", "Zoom in")

    def said():
        for across, down in ((x / 8, y / 10) for x in range(1, 8) for y in (1, 9)):
            browser.point(browser.one("#loops canvas"), across, down).perform()
            yield re.sub(r"Access \d+| at 0x\w+", "", browser.one("#loops output").text)

    [line], [block] = (harness.marked_lines(LOOPS, marker) for marker in ("multiply", "b"))
    of_b = f" miss: the block from loops.c:{block}, line {line}: sum"
    assert any(of_b in text for text in said())
    # One column in eight begins new cache lines, and so has no conflicts. This shows two columns.
    for _ in range(4):
        browser.press("accesses", "Zoom out")
    assert any(text.startswith(f", a conflict{of_b}") for text in said()), list(said())
    assert "sum += a[" not in page(tmp_path, "report", "--no-source").read_text()


def test_a_tuning(browser, tmp_path):
    (tmp_path / "space.yaml").write_text("parameters: [{name: a, values: [3, 1, 2]},\n"
                                         "             {name: b, values: [x, '<b>']}]\n")
    harness.must_run([harness.SOUNDER, "tune", "--space", "space.yaml", "--minimize", r"cost (\d+)",
                      "--", "echo", "cost", "{a}", "{b}"], tmp_path)
    browser.open(page(tmp_path, "report", "--tuning"), 400)
    assert browser.one("h1").text.startswith("3.00 times better with a=1")
    effect, other = (article.text for article in browser.all("#parameters article"))
    assert "matters" in effect and "1 best" in effect and "no clear" in other and "<b>" in other
    browser.point(browser.one("#progress rect[fill]"), 0.01).perform()
    assert browser.one("#progress output").text == "Trial 1, the baseline: 3"


def test_a_failed_tuning_recommends_nothing(tmp_path):
    (tmp_path / "space.yaml").write_text("parameters: [{name: a, values: [3, 1]}]")
    assert harness.sounder("tune", "--space", "space.yaml", "--", "false", "{a}",
                           cwd=tmp_path).status == 1
    text = page(tmp_path, "report", "--tuning").read_text()
    assert "Go on with" not in text and ">best<" not in text


def test_relative_paths_are_mapped_by_a_dot(heat, tmp_path):
    shutil.copy(heat[0] / "sounder.db", tmp_path)
    with contextlib.closing(sqlite3.connect(tmp_path / "sounder.db")) as db, db:
        db.execute("UPDATE places SET path = 'moved/heat.c' WHERE path LIKE '%heat.c'")
    assert "MPI_Waitall(" in page(tmp_path, "report", "--source-map", f".={heat[0]}").read_text()


def test_a_comparison(browser, tmp_path):
    for factor in (1, 3):
        harness.search(harness.mpirun(2, *paced("two_phases", 8, factor)), cwd=tmp_path)
    browser.open(page(tmp_path, "compare", 1, 2, status=1), 400)
    assert "times as long" in browser.one("h1").text and "solve" in browser.one(".card").text
    browser.driver.execute_script(
        "document.querySelector('th[scope=row]').textContent = 'Long'.repeat(20)")


def test_a_nightly_history(browser, tmp_path):
    (tmp_path / "campaign.yaml").write_text("""applications:
      - {name: <i>rate, repeats: 1, maximize: 'is (\\S+)', command: echo is $(cat rate)}""")
    for rate in (100, 101, 99, 100, 102, 100, 70):
        (tmp_path / "rate").write_text(str(rate))
        written = page(tmp_path, "nightly", "campaign.yaml", status=int(rate == 70)).read_text()
    assert page(tmp_path, "report", "--nightly").read_text() == written
    browser.open(tmp_path / "page.html", 400)
    assert browser.one("h1").text.startswith("1 regression in 1 application")
    assert browser.one("h2").text == "<i>rate regression"
    assert [mark.text for mark in browser.all("text.change")] == ["slower"]


def test_a_centre(browser, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    harness.run([harness.SOUNDER, "watch", "--spool", spool, "--", "sh", "-c",
                 "timeout 0.4 cksum /dev/zero"],
                env={"SLURM_JOB_ID": "7", "SLURM_JOB_CPUS_PER_NODE": "8(x2)"})
    eventually(lambda: not processes_with("SOUNDER_SPOOL", str(spool)), "the end of the agent")
    harness.must_run([harness.SOUNDER, "centre", "--spool", spool], tmp_path)
    with contextlib.closing(sqlite3.connect(tmp_path / "sounder.db")) as db, db:
        db.execute("UPDATE jobs SET user = CAST(? AS TEXT)", [os.fsencode(HOSTILE)])
    browser.open(page(tmp_path, "centre"), 400)
    browser.one("#users summary").click()
    assert "#SBATCH" in browser.one("#users .advice").text
    assert HOSTILE[:40] in browser.one("#users summary").text
    assert "job 7" in browser.one("#jobs").text
    for form in ("text", "json", "csv"):
        assert_is_text(harness.must_run([harness.SOUNDER, "centre", "--format", form], tmp_path),
                       form)


@pytest.mark.long
def test_4096_ranks(browser, tmp_path):
    harness.must_run([harness.SOUNDER, "analyze", traces.make_trace("halo", 4096, 3)], tmp_path)
    for folder in (tmp_path, many_agents.search(agents=32, sites=50, rounds=2).folder):
        assert page(folder, "report").stat().st_size < 10e6
        browser.open(folder / "page.html")
        assert "4096 ranks" in browser.one("header").text and browser.all("#load .drawn")
    assert rows(tmp_path, "SELECT count(DISTINCT rank) FROM spans WHERE until") == [(31,)]


def assert_is_text(output, form):
    assert not re.search("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]", output), form
    if form == "csv":
        cells = [cell for row in csv.reader(io.StringIO(output)) for cell in row]
        assert any(cell.startswith("'=") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
    elif form in ("json", "sarif"):
        assert HOSTILE[:40] in json.dumps(json.loads(output))
    elif form == "xhtml":
        assert HOSTILE[:40] in "".join(xml.fromstring(output).itertext())
    elif form == "dot":
        assert harness.run(["dot", "-Tplain"], stdin=output).status == 0
    else:
        assert HOSTILE[:9] in output


def test_names_stay_text(browser, heat, tmp_path):
    """The command, the file and its text really are so; the functions are renamed afterwards."""
    name = HOSTILE.replace("/", "|")
    source = tmp_path / f"{name}.c"
    source.write_bytes((heat[0] / "moved/heat.c").read_bytes().replace(
        b";\n", b"; // " + os.fsencode(HOSTILE) + b"\n"))
    harness.must_run(["mpicc", "-O2", "-g", source, "-lm", "-o", tmp_path / name])
    result = harness.search(harness.mpirun(2, tmp_path / name, HOSTILE), cwd=tmp_path)
    assert_is_text(result.stderr.replace("|", "/"), "text")
    with contextlib.closing(sqlite3.connect(tmp_path / "sounder.db")) as db, db:
        db.execute("UPDATE places SET function = CAST(? AS TEXT)", [os.fsencode(HOSTILE)])
    for form in ("text", "json", "csv", "xhtml", "dot", "gcc", "sarif"):
        assert_is_text(harness.must_run([harness.SOUNDER, "report", "--all", "--format", form],
                                        tmp_path), form)
    browser.open(page(tmp_path, "report", "--all"))
    assert not browser.driver.execute_script("return window.broken") and not browser.all("img")
    for selector in ("h1", ".command", ".card a", "mark", ".flame", "#readings .legend"):
        assert HOSTILE[:40] in browser.one(selector).get_attribute("textContent"), selector
