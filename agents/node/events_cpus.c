#include "agents/node/events_cpus.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* A code of x86 is the unit mask and then the event's number. docs/counters.md has their names and
 * the sources. */
// clang-format off
#define ONE(config) {{{config, 1}}}

/* Intel counts instructions, a fused multiply-add twice. The masks join the widths and precisions
 * that have as many operations. */
#define INTEL_FLOPS_256 {{{0x03c7, 1}, {0x04c7, 2}, {0x18c7, 4}, {0x20c7, 8}}}
#define INTEL_FLOPS_512 {{{0x03c7, 1}, {0x04c7, 2}, {0x18c7, 4}, {0x60c7, 8}, {0x80c7, 16}}}
#define INTEL_CACHES [LAST_LEVEL_MISSES] = ONE(0x412e), [CODE_MISSES] = ONE(0xe424)
#define INTEL_WALKS(loads, stores) [PAGE_WALKS] = {{{loads, 1}, {stores, 1}}}

#define ZEN_EVENTS [CODE_MISSES] = ONE(0x1060), [PAGE_WALKS] = ONE(0xf045)

/* Scalable operations are counted as if vectors had 128 bits. */
#define ARM_FLOPS(vector_bits) [FLOPS] = {{{0x80c0, (vector_bits) / 128.0}, {0x80c1, 1}}}
#define ARM_EVENTS [CODE_MISSES] = ONE(0x01), [PAGE_WALKS] = ONE(0x2d)

static const struct cpu_family
    HASWELL = {"Intel Haswell", {INTEL_CACHES, INTEL_WALKS(0x0e08, 0x0e49)}, true},
    BROADWELL = {"Intel Broadwell",
                 {INTEL_CACHES, INTEL_WALKS(0x0e08, 0x0e49), [FLOPS] = INTEL_FLOPS_256}, true},
    SKYLAKE_CLIENT = {"Intel Skylake to Comet Lake",
                      {INTEL_CACHES, INTEL_WALKS(0x0e08, 0x0e49), [FLOPS] = INTEL_FLOPS_256}, true},
    SKYLAKE = {"Intel Skylake or Cascade Lake",
               {INTEL_CACHES, INTEL_WALKS(0x0e08, 0x0e49), [FLOPS] = INTEL_FLOPS_512}, true},
    ICE_LAKE = {"Intel Ice Lake to Rocket Lake",
                {INTEL_CACHES, INTEL_WALKS(0x0e08, 0x0e49), [FLOPS] = INTEL_FLOPS_512}, true},
    RAPIDS = {"Intel Sapphire, Emerald or Granite Rapids",
              {INTEL_CACHES, INTEL_WALKS(0x0e12, 0x0e13), [FLOPS] = INTEL_FLOPS_512}, true},
    ZEN_1 = {"AMD Zen 1", {ZEN_EVENTS, [FLOPS] = ONE(0xff03)}, false},
    ZEN_2 = {"AMD Zen 2",
             {ZEN_EVENTS, [LAST_LEVEL_MISSES] = ONE(0x5843), [FLOPS] = ONE(0x0f03)}, false},
    ZEN_3 = {"AMD Zen 3",
             {ZEN_EVENTS, [LAST_LEVEL_MISSES] = ONE(0x5c43), [FLOPS] = ONE(0x0f03)}, false},
    ZEN_4 = {"AMD Zen 4",
             {ZEN_EVENTS, [LAST_LEVEL_MISSES] = ONE(0xdc43), [FLOPS] = ONE(0x0f03)}, false},
    ZEN_5 = {"AMD Zen 5",
             {ZEN_EVENTS, [LAST_LEVEL_MISSES] = ONE(0xdc43), [FLOPS] = ONE(0x0f03)}, false},
    /* What a Neoverse core takes for the last level depends on the chip and its firmware. */
    NEOVERSE_1 = {"Arm Neoverse N1 or V1", {ARM_EVENTS}, false},
    NEOVERSE_2 = {"Arm Neoverse N2 or V2", {ARM_EVENTS, ARM_FLOPS(128)}, false},
    NEOVERSE_3 = {"Arm Neoverse N3 or V3", {ARM_EVENTS}, false},
    /* Its refills include demands for lines that a prefetch has already asked for. */
    A64FX = {"Fujitsu A64FX",
             {ARM_EVENTS, ARM_FLOPS(512),
              [LAST_LEVEL_MISSES] = {{{0x17, 1}, {0x325, -1}, {0x326, -1}}}}, false};

#define INTEL(model, family) {"GenuineIntel", 6, model, model, &(family)}
#define AMD(number, first, last, family) {"AuthenticAMD", number, first, last, &(family)}
#define ARM(implementer, part, family) {implementer, 0, part, part, &(family)}

/* The first that fits counts. */
static const struct {
    const char *vendor;
    long number, first_model, last_model;
    const struct cpu_family *family;
} MODELS[] = {
    INTEL(0x3c, HASWELL), INTEL(0x3f, HASWELL), INTEL(0x45, HASWELL), INTEL(0x46, HASWELL),
    INTEL(0x3d, BROADWELL), INTEL(0x47, BROADWELL), INTEL(0x4f, BROADWELL), INTEL(0x56, BROADWELL),
    INTEL(0x4e, SKYLAKE_CLIENT), INTEL(0x5e, SKYLAKE_CLIENT), INTEL(0x8e, SKYLAKE_CLIENT),
    INTEL(0x9e, SKYLAKE_CLIENT), INTEL(0xa5, SKYLAKE_CLIENT), INTEL(0xa6, SKYLAKE_CLIENT),
    INTEL(0x55, SKYLAKE),
    INTEL(0x6a, ICE_LAKE), INTEL(0x6c, ICE_LAKE), INTEL(0x7d, ICE_LAKE), INTEL(0x7e, ICE_LAKE),
    INTEL(0x8c, ICE_LAKE), INTEL(0x8d, ICE_LAKE), INTEL(0xa7, ICE_LAKE),
    INTEL(0x8f, RAPIDS), INTEL(0xcf, RAPIDS), INTEL(0xad, RAPIDS), INTEL(0xae, RAPIDS),
    AMD(0x17, 0x00, 0x2f, ZEN_1), AMD(0x17, 0x30, 0xff, ZEN_2),
    AMD(0x19, 0x00, 0x0f, ZEN_3), AMD(0x19, 0x20, 0x2f, ZEN_3), AMD(0x19, 0x40, 0x5f, ZEN_3),
    AMD(0x19, 0x10, 0x1f, ZEN_4), AMD(0x19, 0x60, 0xaf, ZEN_4),
    AMD(0x1a, 0x00, 0x2f, ZEN_5), AMD(0x1a, 0x40, 0x4f, ZEN_5), AMD(0x1a, 0x60, 0x7f, ZEN_5),
    ARM("0x41", 0xd0c, NEOVERSE_1), ARM("0x41", 0xd40, NEOVERSE_1),
    ARM("0x41", 0xd49, NEOVERSE_2), ARM("0x41", 0xd4f, NEOVERSE_2),
    ARM("0x41", 0xd8e, NEOVERSE_3), ARM("0x41", 0xd84, NEOVERSE_3),
    ARM("0x46", 0x001, A64FX),
};
// clang-format on

/* What follows the colon if the line has that key, or NULL. */
static const char *value_of(const char *line, const char *key)
{
    if (strncmp(line, key, strlen(key)) != 0)
        return NULL;
    line += strlen(key);
    line += strspn(line, " \t");
    return *line == ':' ? line + 1 : NULL;
}

struct cpu cpu_identify(FILE *cpuinfo)
{
    char line[256], vendor[32] = "";
    long number = 0, model = -1;
    while (cpuinfo && model < 0 && fgets(line, sizeof line, cpuinfo)) {
        const char *value;
        if ((value = value_of(line, "vendor_id")) || (value = value_of(line, "CPU implementer")))
            sscanf(value, "%31s", vendor);
        else if ((value = value_of(line, "cpu family")))
            number = strtol(value, NULL, 10);
        else if ((value = value_of(line, "model")) || (value = value_of(line, "CPU part")))
            model = strtol(value, NULL, 0);
    }
    struct cpu cpu = {.name = "a CPU that does not say what it is"};
    for (size_t i = 0; i < COUNT_OF(MODELS) && !cpu.family; i++)
        if (strcmp(vendor, MODELS[i].vendor) == 0 && number == MODELS[i].number &&
            model >= MODELS[i].first_model && model <= MODELS[i].last_model)
            cpu.family = MODELS[i].family;
    if (cpu.family)
        snprintf(cpu.name, sizeof cpu.name, "%s", cpu.family->name);
    else if (model >= 0 && number)
        snprintf(cpu.name, sizeof cpu.name, "%s family %ld model %ld", vendor, number, model);
    else if (model >= 0)
        snprintf(cpu.name, sizeof cpu.name, "implementer %s part %#lx", vendor, model);
    return cpu;
}

const struct cpu *cpu_here(void)
{
    static struct cpu cpu;
    if (!*cpu.name) {
        FILE *file = fopen("/proc/cpuinfo", "re");
        cpu = cpu_identify(file);
        if (file)
            fclose(file);
    }
    return &cpu;
}
