"""The probe asks for no more than glibc 2.17 has. testsuite/portable runs it there."""

import re

import pytest

import harness

OLDEST = (2, 17)
LIBRARIES = sorted((harness.BUILD / "lib" / "sounder").glob("*.so"))
#: The probe defines these itself, so its own calls would get no version. glibc 2.17 lacks them.
LATER_WRAPPED = r"\b(l?stat(?:64)?|__isoc23_\w+) \+ 0$"

pytestmark = pytest.mark.parallel


def too_new(library):
    needs = harness.must_run(["readelf", "--wide", "--dynamic", "--relocs", "-V", library])
    versions = re.findall(r"Name: GLIBC_(\S+)", needs)
    assert versions, needs
    late = [version for version in versions
            if not version[0].isdigit() or tuple(map(int, version.split("."))) > OLDEST]
    return [*(symbol for version in late
              for symbol in re.findall(rf"\w+@GLIBC_{re.escape(version)}\b", needs) or [version]),
            *re.findall(r"\((RELR)\)", needs), *re.findall(LATER_WRAPPED, needs, re.MULTILINE)]


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda path: path.name)
def test_library_needs_nothing_newer(library):
    assert too_new(library) == [], "make a system call instead, or see agents/probe/old_glibc.mk"


def test_the_check_sees_what_the_agent_needs():
    agent = harness.BUILD / "lib" / "sounder" / "sounder-agent"
    assert any(need.startswith("getrandom@") for need in too_new(agent))
