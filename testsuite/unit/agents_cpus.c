#include "agents/node/events_cpus.h"

#include "testsuite/unit/fixtures/workshop.h"

#include <perfmon/pfmlib.h>

static struct cpu identify(char *text)
{
    FILE *file = fmemopen(text, strlen(text), "r");
    struct cpu cpu = cpu_identify(file);
    fclose(file);
    free(text);
    return cpu;
}

static struct cpu x86(const char *vendor, int family, int model)
{
    return identify(xprintf("processor\t: 0\nvendor_id\t: %s\ncpu family\t: %d\nmodel name\t: 7\n"
                            "model\t\t: %d\n\nprocessor\t: 1\nmodel\t\t: 0\n",
                            vendor, family, model));
}

static void cpus_are_told_apart(void **state)
{
    (void)state;
    static const struct {
        int family, model;
        const char *name;
    } AMD[] = {{23, 1, "AMD Zen 1"},
               {23, 49, "AMD Zen 2"},
               {25, 1, "AMD Zen 3"},
               {25, 17, "AMD Zen 4"},
               {25, 160, "AMD Zen 4"},
               {26, 2, "AMD Zen 5"},
               {26, 80, "AuthenticAMD family 26 model 80"},
               {6, 85, "AuthenticAMD family 6 model 85"}};
    for (size_t i = 0; i < COUNT_OF(AMD); i++) {
        struct cpu cpu = x86("AuthenticAMD", AMD[i].family, AMD[i].model);
        assert_string_equal(cpu.name, AMD[i].name);
    }
    assert_string_equal(
        identify(xstrdup("CPU implementer\t: 0x46\nCPU part\t: 0x001\n")).family->name,
        "Fujitsu A64FX");
    assert_null(identify(xstrdup("CPU implementer\t: 0x41\nCPU part\t: 0x001\n")).family);
    assert_null(identify(xstrdup("model\n:\n")).family);
    assert_null(cpu_identify(NULL).family);
}

#define WIDTHS(event)                                                                              \
    event ":SCALAR_DOUBLE:SCALAR_SINGLE", event ":128B_PACKED_DOUBLE",                             \
        event ":128B_PACKED_SINGLE:256B_PACKED_DOUBLE"
#define WIDTHS_512(event)                                                                          \
    WIDTHS(event), event ":256B_PACKED_SINGLE:512B_PACKED_DOUBLE", event ":512B_PACKED_SINGLE"
#define INTEL_WALKS "DTLB_LOAD_MISSES:WALK_COMPLETED", "DTLB_STORE_MISSES:WALK_COMPLETED"
#define ZEN_WALKS                                                                                  \
    "L1_DTLB_MISS:TLB_RELOAD_1G_L2_MISS:TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_COALESCED_PAGE_MISS:TLB_" \
    "RELOAD_4K_L2_MISS"

static const struct named {
    const char *pmu;
    int family, model;
    enum meaning meaning;
    const char *names[MOST_CODES];
} NAMED[] = {
    {"hsw_ep", 6, 63, PAGE_WALKS, {INTEL_WALKS}},
    {"hsw_ep", 6, 63, FLOPS, {NULL}},
    {"bdw_ep", 6, 79, FLOPS, {WIDTHS("FP_ARITH"), "FP_ARITH:256B_PACKED_SINGLE"}},
    {"skx", 6, 85, FLOPS, {WIDTHS_512("FP_ARITH")}},
    {"skx", 6, 85, LAST_LEVEL_MISSES, {"LONGEST_LAT_CACHE:MISS"}},
    {"icx", 6, 106, PAGE_WALKS, {INTEL_WALKS}},
    {"icx", 6, 106, CODE_MISSES, {"L2_RQSTS:ALL_CODE_RD"}},
    {"spr", 6, 143, PAGE_WALKS, {INTEL_WALKS}},
    {"amd64_fam17h_zen2", 23, 49, FLOPS, {"RETIRED_SSE_AVX_FLOPS:ANY"}},
    {"amd64_fam17h_zen2", 23, 49, CODE_MISSES, {"REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ"}},
    {"amd64_fam19h_zen3", 25, 1, PAGE_WALKS, {ZEN_WALKS}},
    {"amd64_fam19h_zen3",
     25,
     1,
     LAST_LEVEL_MISSES,
     {"DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT"}},
};

/* The event's number and unit mask, 0 without a name, or -1. */
static int64_t encode(const char *name)
{
    uint64_t codes[4];
    pfm_pmu_encode_arg_t encoding = {
        .codes = codes, .count = COUNT_OF(codes), .size = sizeof encoding};
    if (!name)
        return 0;
    return pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &encoding) == PFM_SUCCESS
               ? (int64_t)(codes[0] & 0xffff)
               : -1;
}

static bool agrees(const struct named *named)
{
    setenv("LIBPFM_FORCE_PMU", named->pmu, 1);
    struct cpu cpu =
        x86(named->family == 6 ? "GenuineIntel" : "AuthenticAMD", named->family, named->model);
    bool same = pfm_initialize() == PFM_SUCCESS;
    for (size_t i = 0; same && i < MOST_CODES; i++)
        same =
            encode(named->names[i]) == (int64_t)cpu.family->events[named->meaning].codes[i].config;
    return same;
}

/* libpfm can be started for only one CPU in a process. */
static void the_codes_are_those_of_libpfm(void **state)
{
    (void)state;
#ifndef __x86_64__
    print_message("skipped: libpfm has the tables of x86 only there\n");
    skip();
#endif
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        int status, child = fork();
        if (!child)
            _exit(!agrees(&NAMED[i]));
        assert_int_equal(waitpid(child, &status, 0), child);
        if (status)
            fail_msg("%s: %s", NAMED[i].pmu, NAMED[i].names[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cpus_are_told_apart),
                                       cmocka_unit_test(the_codes_are_those_of_libpfm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
