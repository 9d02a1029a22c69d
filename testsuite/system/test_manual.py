"""The manual's examples work as printed, and its links lead somewhere."""

import contextlib
import re
import shlex
import shutil
import sqlite3

import pytest

import harness

DOCS = harness.ROOT / "docs"
PAGES = [harness.ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
VIM = harness.ROOT / "editors" / "vim"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)


def section(page, heading):
    return (DOCS / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def save_files(page, folder):
    """Each block goes into the file that the paragraph before it names last."""
    saved = re.findall(r"`(\w+\.(?:asl|yaml))`[^`]*?\n\n```\w+\n(.*?)^```",
                       (DOCS / page).read_text(), re.S | re.M)
    for name, text in saved:
        (folder / name).write_text(text)


def run_commands(text, folder):
    """Runs the indented lines that start Sounder, and returns what each has printed."""
    printed = {}
    for line in re.findall(r"^    (?:\$ )?sounder ([a-z]+ .*)", text, re.M):
        own, _, job = line.partition(" -- mpirun -np 2 ")
        command = ["--", *harness.mpirun(2, *job.split())] if job else []
        result = harness.sounder(*shlex.split(own), *command, cwd=folder)
        assert result.status == 0, f"sounder {line}\n{result.stderr}"
        printed[line] = result.stdout
    assert printed
    return printed


@pytest.fixture(scope="module")
def heat():
    """The manual's program, with fewer steps."""
    text, count = re.subn(r"\bSTEPS = \d+", "STEPS = 20",
                          (harness.ROOT / "examples" / "heat.c").read_text())
    assert count == 1
    source = harness.fresh_folder() / "heat.c"
    source.write_text(text)
    return harness.compile_program(source)


@pytest.fixture(scope="module")
def tutorial(heat):
    """The folder of somebody who has followed it, and what the commands have printed."""
    folder = harness.fresh_folder()
    shutil.copy(heat, folder)
    save_files("tutorial.md", folder)
    return folder, run_commands((DOCS / "tutorial.md").read_text(), folder)


@pytest.mark.parametrize("page", [page.name for page in PAGES[1:] if blocks(page.name, "asl")])
def test_properties_compile_and_pass_their_tests(page, tmp_path):
    source = "\n".join(blocks(page, "asl"))
    (tmp_path / "page.asl").write_text(source)
    adapters = []
    for number, text in enumerate(blocks(page, "yaml")):
        (tmp_path / f"{number}.yaml").write_text(text)
        adapters += ["--adapter", f"{number}.yaml"]
    result = harness.sounder("check", *adapters, "page.asl", cwd=tmp_path)
    assert result.status == 0, result.stderr
    tests = len(re.findall(r"^TEST ", source, re.M))
    assert not tests or re.search(rf"^{tests} tests? passed", result.stdout, re.M)


def test_tutorial_prints_what_it_shows(tutorial):
    _, printed = tutorial
    text = (DOCS / "tutorial.md").read_text()
    for line, output in printed.items():
        if line.startswith("check"):
            assert "    ".join([f"$ sounder {line}\n", *output.splitlines(True)]) in text
        elif "--print" in line or "--why" in line:
            assert "MPI_Waitall in exchange_edges (heat.c:24)" in output
        elif line.startswith("eval"):
            assert re.search(r"^\w+ +holds at \d+ of \d+ places", output, re.M), output


def test_tutorial_shows_the_real_error(tmp_path):
    (tmp_path / "lopsided.asl").write_text(
        blocks("tutorial.md", "asl")[0].replace("r.time", "r.tiem", 1))
    result = harness.sounder("check", "lopsided.asl", cwd=tmp_path)
    assert result.status == 1
    assert "    ".join(result.stderr.splitlines(True)) in (DOCS / "tutorial.md").read_text()


@pytest.mark.parametrize("query", blocks("database.md", "sql"), ids=lambda query: query.split()[1])
def test_queries_give_rows(query, tutorial):
    with contextlib.closing(sqlite3.connect(tutorial[0] / "sounder.db")) as db:
        assert db.execute(query).fetchall()


def test_every_table_and_view_is_described(tutorial):
    with contextlib.closing(sqlite3.connect(tutorial[0] / "sounder.db")) as db:
        names = db.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
                           "AND name NOT LIKE 'sqlite%'").fetchall()
    text = (DOCS / "database.md").read_text()
    assert [name for name, in names if f"`{name.removesuffix('_ranks')}`" not in text] == []


def test_exports_are_written(tutorial):
    folder, _ = tutorial
    for line, output in run_commands(section("traces.md", "Statistics and exports"),
                                     folder).items():
        assert (folder / line.split()[-1]).read_text() if " -o " in line else output


@pytest.mark.skipif(not shutil.which("time"), reason="needs GNU time (package time)")
def test_adapter_yields_its_attribute(heat, tmp_path):
    shutil.copy(heat, tmp_path)
    save_files("traces.md", tmp_path)
    printed = run_commands(section("traces.md", "Adapters"), tmp_path)
    assert re.fullmatch(r"the run +[\d.]+ m?s\n", printed["eval --print run.system_time"])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("source, pattern", [
    ("words.c", r"KEYWORD\(([A-Z]+)\)"),
    ("builtin.c", r'\{"([A-Z]+)", OP_'),
    ("define.c", r'\{"([A-Z]+)", [A-Z_]+, (?:true|false)'),
], ids=["keywords", "functions", "clauses"])
def test_vim_and_the_reference_know_every_word(source, pattern):
    words = set(re.findall(pattern, (harness.ROOT / "asl" / source).read_text()))
    assert len(words) > 10
    rules = re.findall(r"^syntax .*", (VIM / "syntax" / "sounder.vim").read_text(), re.M)
    for text in ("\n".join(rules), (DOCS / "language.md").read_text()):
        assert words - set(re.findall(r"\b[A-Z]+\b", text)) == set()
