"""`make install` and what it ships beside the programs."""

import os
import re
import shutil
from pathlib import Path

import pytest

import harness
from checks import waited
from jobs import uneven

pytestmark = pytest.mark.parallel


def make(*words):
    build = os.path.relpath(harness.BUILD, harness.ROOT)
    harness.must_run(["make", "-s", f"BUILD={build}", *words], harness.ROOT, {"MAKEFLAGS": ""})


@pytest.fixture(scope="module")
def prefix():
    """Installed under one name with a space, and moved to another."""
    folder = harness.fresh_folder()
    make("install", f"PREFIX={folder}/my tools")
    return (folder / "my tools").rename(folder / "moved again")


@pytest.mark.timing
def test_a_moved_installation_searches(prefix):
    result = harness.run([prefix / "bin/sounder", "search", "--", *uneven(0.7)])
    harness.check_plant(waited(result.stderr) > 0.7 / 2, result.stderr)
    assert result.status == 0 and re.search(r"cause +heavy_work", result.stderr), result.stderr


def test_the_links_of_the_manual_hold(prefix):
    targets = [page.parent / link for page in prefix.glob("share/doc/**/*.md")
               for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert targets and [target for target in targets if not target.exists()] == []


def test_destdir_and_uninstall(tmp_path):
    places = [f"DESTDIR={tmp_path}", "PREFIX=/opt/sounder"]
    make("install", *places)
    examples = "".join(file.read_text() for file in tmp_path.glob("opt/**/examples/centre/*"))
    assert "/opt/sounder/" in examples and "/usr/local" not in examples
    assert str(tmp_path) not in examples
    make("uninstall", *places)
    assert [file for file in tmp_path.rglob("*") if not file.is_dir()] == []


def test_the_man_page_has_every_command_and_option(prefix):
    if not shutil.which("groff"):
        pytest.skip("needs groff (package groff-base)")
    page = harness.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou",
                        prefix / "share/man/man1/sounder.1"])
    assert (page.status, page.stderr) == (0, "")
    commands = re.findall(r"(?m)^  ([a-z]+) ", harness.sounder("--help").stdout)
    assert "search" in commands
    for command in commands:
        options = set(re.findall(r"--[a-z-]+", harness.sounder(command, "--help").stdout))
        assert f"sounder {command}" in page.stdout
        assert options <= set(re.findall(r"--[a-z-]+", page.stdout))


@pytest.mark.parametrize("typed, offered", [
    ("se", "search"), ("search --over", "--overhead"), ("search --strategy mp", "mpi"),
    ("report --format sa", "sarif"), ("search -- mpiru", "mpirun"), ("analyze tra", None)])
def test_completion(prefix, typed, offered):
    script = '''. "$0/share/bash-completion/completions/sounder"
        COMP_WORDS=("$0/bin/sounder" "$@") COMP_CWORD=$#
        _sounder "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"'''
    words = harness.must_run(["bash", "-c", script, prefix, *typed.split()]).split()
    assert min(words, key=len, default=None) == offered


def test_the_module_file_finds_its_prefix(prefix):
    start = "/usr/share/modules/init/bash"
    if not Path(start).exists():
        pytest.skip("needs the module command (package environment-modules)")
    script = f'. {start}; module use "$0/share/modulefiles"; module load sounder; type -p sounder'
    assert harness.must_run(["bash", "-c", script, prefix]) == f"{prefix}/bin/sounder\n"


def test_the_package_has_the_version_of_the_command():
    version = re.match(r"sounder \((.*)\)", (harness.ROOT / "debian/changelog").read_text())[1]
    assert harness.sounder("--version").stdout.split()[-1] == version
