"""Input past a stated limit is refused with a second of CPU time and 512 MiB of address space."""

import os

import pytest

import harness

pytestmark = pytest.mark.parallel

CAPPED = ["prlimit", "--cpu=1", f"--as={512 << 20}", harness.SOUNDER]


def rule(severity):
    return f"PROPERTY P(Program p) {{ CONDITION: true; CONFIDENCE: 1; SEVERITY: {severity}; }}"


def chain(first, further, count):
    return first + "".join(further.format(new=i + 1, old=i) for i in range(count))


def functions(body, count):
    return chain("FUNCTION NUMBER f0(NUMBER x) = x;",
                 f"FUNCTION NUMBER f{{new}}(NUMBER x) = {body};", count)


PROPERTIES = {
    "brackets": (rule("(" * 400000 + "1" + ")" * 400000), "deep"),
    "operators": (rule("1" + "+1" * 400000), "deep"),
    "signs": (rule("- " * 400000 + "1"), "deep"),
    "calls": (functions("f{old}(x)", 20000), "deep"),
    "doubling": (functions("f{old}(x) + f{old}(x)", 200), "operations"),
    "errors": (rule("".join(f"unknown{i} + " for i in range(400)) + "1") * 100, "errors"),
}
LAUGHS = chain("a0: &a0 [x, x]\n", "a{new}: &a{new} [*a{old}, *a{old}]\n", 60)
SPACES = {
    "brackets": ("parameters: " + "[" * 500000, "space.yaml:1:76: lists and mappings are nested"),
    "aliases": (LAUGHS, "space.yaml:1"),
    "range": ("parameters: [{name: n, range: [1, 1000000000000]}]", "10,000"),
    "parameters": (chain("parameters:\n", "- {{name: p{new}, values: [1]}}\n", 30000), "at most"),
}


def assert_refused(folder, words, status, expected):
    result = harness.run([*CAPPED, *words], folder)
    assert result.status == status, result.stderr[:2000]
    assert expected in result.stderr, result.stderr[:2000]


@pytest.mark.parametrize("name", PROPERTIES)
def test_properties(tmp_path, name):
    (tmp_path / "big.asl").write_text(PROPERTIES[name][0])
    assert_refused(tmp_path, ["check", "big.asl"], 1, PROPERTIES[name][1])


def test_imports(tmp_path):
    for i in range(300):
        (tmp_path / f"{i}.asl").write_text(f'IMPORT "{i + 1}.asl";')
    assert_refused(tmp_path, ["check", "0.asl"], 1, "200")


@pytest.mark.parametrize("name", SPACES)
def test_spaces(tmp_path, name):
    (tmp_path / "space.yaml").write_text(SPACES[name][0])
    assert_refused(tmp_path, ["tune", "--space", "space.yaml", "--", "true"], 2, SPACES[name][1])


@pytest.mark.parametrize("words", ["check /dev/zero", "nightly /dev/zero",
                                   "tune --space /dev/zero -- true"])
def test_a_file_without_an_end(tmp_path, words):
    assert_refused(tmp_path, words.split(), 2, "1 MiB")


def test_a_spool_file(tmp_path):
    with open(tmp_path / f"{os.getuid()}-{1:016x}-{1:016x}.spool", "wb") as file:
        file.truncate(1 << 36)
    assert_refused(tmp_path, ["centre", "--spool", "."], 0, "larger than 256 MiB")
