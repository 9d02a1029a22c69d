"""Events: the kernel's own, PAPI's on a simulated CPU, and real ones where there are counters."""

import re
import shutil

import pytest

import harness
from checks import PROGRAMS, figures, library, program, without_perf

COUNTS = PROGRAMS.parent / "counts.asl"
FAMILY = {"LowIpc", "CacheMisses", "InstructionCacheMisses", "TlbMisses", "BranchMisprediction"}


def counted(scenario):
    return [program("counted.c", "-fopenmp", mpi=False), scenario]


def x86(vendor, family, model):
    return f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"


ZEN_3 = x86("AuthenticAMD", 25, 1)


def simulated(counters, cpu="amd64_fam19h_zen3", cpuinfo=ZEN_3, silent=""):
    return {"LD_PRELOAD": str(library("counter_shim.c")), "LIBPFM_FORCE_PMU": cpu,
            "FAKE_COUNTERS": str(counters), "FAKE_CPU": cpuinfo, "FAKE_SILENT": silent}


def has_counters():
    return "no hardware counters" not in " ".join(harness.sounder("doctor").stdout.split())


def total(result, event):
    return next(figure for figure in figures(result, event) if figure["step"] is None)


def turns(result):
    return [one for one in result.json["experiments"] if one["purpose"] == "counters"]


def own_nanoseconds(result):
    return float(result.stdout.split()[1]) * 1e9


def test_page_faults_have_a_total_and_a_hot_line():
    result = harness.search(counted("faults"), "--events", "Page-Faults, context-switches")
    faults = int(result.stdout.split()[1])
    assert faults <= total(result, "Page-Faults")["value"] <= faults + 1000
    lines = [one for one in figures(result, "Page-Faults") if (one["where"] or {}).get("line")]
    hottest = max(lines, key=lambda figure: figure["value"])
    assert [hottest["where"]["line"]] == harness.marked_lines(PROGRAMS / "counted.c", "touch")
    assert hottest["value"] > 0.9 * faults
    assert re.search(r"Page-Faults +total 100\d\d\d\n +touch_pages", result.stderr)


def test_a_misspelt_event_is_refused_before_the_start():
    result = harness.search(["echo", "started"], "--events", "cache-mises")
    assert (result.status, result.stdout) == (125, "")
    assert "did you mean 'cache-misses'" in result.stderr


def gaps(result):
    """Of a search with --lab 0, all but the loops'."""
    return {gap["property"]: gap["reason"] for gap in result.json["not_measured"]
            if gap["reason"] != "--lab is 0"}


def test_without_counters_the_report_and_doctor_say_why():
    if has_counters():
        pytest.skip("this machine has hardware counters")
    result = harness.search(counted("faults"), "--events", "cache-misses", "--lab", 0)
    reasons = gaps(result)
    assert set(reasons) == FAMILY and all("hardware counters" in why for why in reasons.values())
    assert not FAMILY & set(result.json["totals"])
    assert total(result, "cache-misses")["value"] is None
    assert "hardware counters" in total(result, "cache-misses")["note"]
    assert re.search(r"Events +page-faults", harness.sounder("doctor").stdout)


def test_events_where_perf_is_denied():
    result = harness.search(counted("faults"), "--events", "page-faults", prefix=without_perf())
    assert result.status == 0
    assert total(result, "page-faults")["value"] is None
    assert "forbidden" in total(result, "page-faults")["note"]


def test_papi_spreads_events_over_experiments():
    result = harness.search(counted("threads"), "--properties", COUNTS, "--events", "PAPI_TOT_CYC",
                            env=simulated(counters=3))
    groups = {frozenset(turn["measured"]) for turn in turns(result)}
    assert len(groups) >= 3 and sum(map(len, groups)) == len(frozenset().union(*groups)), groups
    cpu = own_nanoseconds(result)
    for name in ("branches_of_rank", "uops_of_rank", "cycles_of_region"):
        assert [figure["value"] for figure in figures(result, name)] == \
            [pytest.approx(cpu, rel=0.15)], name
    assert [figure["value"] for figure in figures(result, "cycles_of_thread")] == \
        [pytest.approx(cpu / 2, rel=0.15)] * 2
    by_function = {figure["where"]["function"]: figure["value"]
                   for figure in figures(result, "instructions_of_function")}
    assert by_function["kernel"] == pytest.approx(float(result.stdout.split()[3]) * 1e9, rel=0.2)
    assert total(result, "PAPI_TOT_CYC")["value"] == pytest.approx(cpu, rel=0.15)
    assert "scaled" in total(result, "PAPI_TOT_CYC")["note"]


def test_a_derived_preset_is_the_sum_of_its_parts():
    result = harness.search(counted("threads"), "--strategy", "threads", "--events", "PAPI_TLB_IM",
                            env=simulated(counters=4))
    assert len(turns(result)) == 1
    assert total(result, "PAPI_TLB_IM")["value"] == \
        pytest.approx(parts_of("PAPI_TLB_IM") * own_nanoseconds(result), rel=0.1)


def parts_of(preset):
    if not shutil.which("papi_avail"):
        pytest.skip("needs papi_avail (package papi-tools)")
    text = harness.must_run(["papi_avail", "-e", preset], env=simulated(counters=4))
    assert "DERIVED_ADD" in text
    return int(re.search(r"Number of Native Events:\s*(\d+)", text)[1])


def test_generic_events_stand_in_where_papi_does_not_know_the_cpu():
    env = simulated(counters=8, cpu="no_such_cpu")
    result = harness.search(counted("threads"), "--events", "PAPI_TOT_INS,branch-misses",
                            "--lab", 0, env=env)
    assert not gaps(result)
    for event in ("PAPI_TOT_INS", "branch-misses"):
        assert total(result, event)["value"] == pytest.approx(own_nanoseconds(result), rel=0.1)
    assert "generic events stand in" in " ".join(harness.sounder("doctor", env=env).stdout.split())


def holding(result):
    return {name for name in FAMILY if harness.findings(result, name)}


def test_hits_in_the_last_cache_and_tlb_of_amd_are_no_misses():
    """All else counts, also the kernel's cache-misses and PAPI_TLB_DM, which include such hits."""
    misses = {"CacheMisses", "TlbMisses"}
    hitting = harness.search(counted("threads"), env=simulated(8, silent="r5c43 rf045"))
    assert not gaps(hitting) and not misses & holding(hitting)
    assert misses <= holding(harness.search(counted("threads"), env=simulated(8)))


@pytest.mark.parametrize("cpuinfo, name, unknown", [
    (x86("AuthenticAMD", 27, 0), "AuthenticAMD family 27 model 0",
     {"CacheMisses", "TlbMisses", "InstructionCacheMisses"}),
    ("CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n", "Neoverse N2 or V2", {"CacheMisses"})],
    ids=["unknown", "neoverse"])
def test_an_event_of_unknown_meaning_supports_no_finding(cpuinfo, name, unknown):
    env = simulated(8, cpu="no_such_cpu", cpuinfo=cpuinfo)
    result = harness.search(counted("threads"), "--events", "PAPI_L3_TCM", env=env)
    assert set(gaps(result)) == unknown and all(name in why for why in gaps(result).values())
    assert holding(result) == FAMILY - unknown - {"LowIpc"}
    assert total(result, "PAPI_L3_TCM")["value"] is None
    assert re.search(f"Counters limited on .*{name}, no event is known to count misses of the last",
                     " ".join(harness.sounder("doctor", env=env).stdout.split()))


def test_intel_counts_single_precision():
    """Only instructions on sixteen floats happen."""
    env = simulated(8, "no_such_cpu", x86("GenuineIntel", 6, 85), "r03c7 r04c7 r18c7 r60c7")
    result = harness.search(counted("threads"), "--strategy", "threads", "--events", "flops",
                            env=env)
    assert total(result, "flops")["value"] == pytest.approx(16 * own_nanoseconds(result), rel=0.15)


def test_each_node_counts_by_its_own_cpu(cluster):
    shim = program("counter_shim.c", "-shared", "-fPIC", "-DMIXED", mpi=False)
    job = cluster.mpirun(2, program("workers.c", "-pthread", "-DWITH_MPI"), 0, 2)
    result = cluster.search(job, "--events", "last-level-misses,cycles",
                            env={"LD_PRELOAD": str(shim)})
    assert "Other family 7" in gaps(result)["CacheMisses"]
    assert total(result, "last-level-misses")["value"] == \
        pytest.approx(total(result, "cycles")["value"] / 2, rel=0.25)
    assert [finding["ranks"] for finding in harness.findings(result, "CacheMisses")] == [[0]]


def test_doctor_lists_the_presets_that_work():
    listed = harness.sounder("doctor", env=simulated(counters=4)).stdout
    assert "PAPI_BR_MSP" in listed and "PAPI_BR_TKN" in listed and "PAPI_MEM_RCY" not in listed


def test_real_counters_agree_with_perf_stat():
    if not has_counters():
        pytest.skip("this machine has no hardware counters")
    if not shutil.which("perf"):
        pytest.skip("needs perf (package linux-perf)")
    result = harness.search(counted("steady"), "--events", "instructions,branches")
    for event in ("instructions", "branches"):
        said = harness.run(["perf", "stat", "-x,", "-e", f"{event}:u", *counted("steady")]).stderr
        assert total(result, event)["value"] == pytest.approx(float(said.split(",")[0]), rel=0.05)
