#include "agents/node/shadows.h"

#include "agents/node/files.h"
#include "agents/node/unwind_space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A call within the code must still reach, and so must a copied instruction its data. */
enum { MOST_STEPS = 96, LARGEST_CODE = 16 * SHADOW_STEP };

struct region {
    uint64_t start, end;
    bool executable;
};

typedef VEC(struct region) region_list;

static region_list read_regions(int pid)
{
    region_list regions = {0};
    char *text = file_text("/proc/%d/maps", pid), access[5];
    struct region region;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s", &region.start, &region.end, access) != 3)
            continue;
        region.executable = strcmp(access, "r-xp") == 0;
        VEC_PUSH(regions, region);
    }
    free(text);
    return regions;
}

static bool is_free(const region_list *regions, uint64_t start, uint64_t end)
{
    VEC_EACH (region, *regions)
        if (region->start < end && start < region->end)
            return false;
    return true;
}

/* Below the binary if there is room, as the heap and the stack grow above it; else far above. */
static int find_steps(const region_list *regions, struct region code)
{
    for (int i = 0; i < 2 * MOST_STEPS; i++) {
        int steps = i < MOST_STEPS ? -1 - i : 2 * MOST_STEPS - i;
        int64_t start = (int64_t)code.start + (int64_t)steps * SHADOW_STEP;
        if (start > SHADOW_STEP && (steps < 0 || code.end < UINT32_MAX) &&
            is_free(regions, (uint64_t)start,
                    (uint64_t)start + code.end - code.start + DETOUR_BYTES))
            return steps;
    }
    return 0;
}

/* With a shadow stack, a return address that no call has pushed ends the program. */
static bool checks_returns(int pid)
{
    char *text = file_text("/proc/%d/status", pid);
    bool checks = strstr(text, "\nx86_Thread_features:\tshstk");
    free(text);
    return checks;
}

static bool is_x86(const struct image *image)
{
    GElf_Ehdr header;
    return image->elf && gelf_getehdr(image->elf, &header) && header.e_machine == EM_X86_64;
}

void shadows_plan(struct process *process, shaded_list *binaries)
{
    struct shared_entries *entries = &process->shared->entries;
    region_list regions =
        checks_returns(process->pid) ? (region_list){0} : read_regions(process->pid);
    for (size_t i = 0, count = regions.count; i < count && binaries->count < SHADOWS; i++) {
        struct region code = regions.items[i];
        struct code_location location =
            code.executable ? space_guess(process->space, code.start) : (struct code_location){0};
        if (!location.image || location.image->object.system || !is_x86(location.image) ||
            code.end - code.start > LARGEST_CODE)
            continue;
        int steps = find_steps(&regions, code);
        if (!steps)
            continue;
        struct shadow shadow = {.start = code.start + (uint64_t)((int64_t)steps * SHADOW_STEP),
                                .size = code.end - code.start + DETOUR_BYTES};
        uint64_t end = shadow.start + shadow.size;
        VEC_PUSH(regions, (struct region){shadow.start, end, false});
        VEC_PUSH(*binaries,
                 (struct shaded){location.image,
                                 code.start - location.address,
                                 code.start,
                                 code.end,
                                 steps,
                                 {.start = end - DETOUR_BYTES, .pointer = end - sizeof(uint64_t)}});
        entries->shadows[entries->shadow_count++] = shadow;
    }
    VEC_FREE(regions);
}

static void add_patch(struct shared_entries *entries, struct patch patch, const void *bytes)
{
    memcpy(entries->bytes + patch.from, bytes, patch.size);
    entries->patches[entries->patch_count++] = patch;
}

bool shadows_request_patches(struct process *process, const shaded_list *binaries, size_t index)
{
    struct shared_entries *entries = &process->shared->entries;
    const struct detours *detours = &binaries->items[index].detours;
    const struct patch *last =
        entries->patch_count ? &entries->patches[entries->patch_count - 1] : NULL;
    uint32_t from = last ? last->from + last->size : 0;
    if (detours->code.size > DETOUR_BYTES / 2 ||
        entries->patch_count + detours->diversions.count >= PATCHES ||
        from + detours->code.size + JUMP_SIZE * detours->diversions.count > PATCH_BYTES)
        return false;
    add_patch(
        entries,
        (struct patch){detours->start, from, (uint32_t)detours->code.size, (uint32_t)index, 0},
        detours->code.data);
    from += (uint32_t)detours->code.size;
    VEC_EACH (diversion, detours->diversions) {
        uint8_t jump[JUMP_SIZE];
        detour_jump_bytes(*diversion, jump);
        add_patch(entries, (struct patch){diversion->from, from, JUMP_SIZE, (uint32_t)index, 0},
                  jump);
        from += JUMP_SIZE;
    }
    return true;
}

/* The process may have called exec since it was last seen, so its shadow is looked for. */
int shadows_open_memory(const struct process *process, const shaded_list *binaries, size_t index)
{
    if (process->ended || !process->shared->entries.shadows[index].mapped)
        return -1;
    char *path = xprintf("/proc/%d/mem", process->pid);
    int memory = open(path, O_RDWR | O_CLOEXEC);
    free(path);
    uint64_t counts = 0, started = 0;
    bool same = memory >= 0 &&
                pread(memory, &counts, sizeof counts,
                      (off_t)binaries->items[index].detours.pointer) == sizeof counts &&
                pread(memory, &started, sizeof started,
                      (off_t)(counts - offsetof(struct shared, entries.counts) +
                              offsetof(struct shared, started))) == sizeof started &&
                started == process->shared->started;
    if (!same && memory >= 0)
        close(memory);
    return same ? memory : -1;
}
