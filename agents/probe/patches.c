/* Makes the changes to the program's code that the agent has planned, before main(). */
#include "agents/probe/probe.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t page_size(void)
{
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

static bool write_code(uint64_t address, const void *bytes, size_t size)
{
    uint64_t start = address & -page_size(), length = address + size - start;
    if (mprotect((void *)start, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    memcpy((void *)address, bytes, size);
    mprotect((void *)start, length, PROT_READ | PROT_EXEC);
    return true;
}

/* The system call is made directly, as sanitizers and memory hooks of MPI take over mmap(). */
static bool map_shadow(const struct shadow *shadow, const void *counts)
{
    long mapped = syscall(SYS_mmap, shadow->start, shadow->size, PROT_READ | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (mapped != -1 && (uint64_t)mapped != shadow->start)
        syscall(SYS_munmap, mapped, shadow->size);
    return (uint64_t)mapped == shadow->start &&
           write_code(shadow->start + shadow->size - sizeof counts, &counts, sizeof counts);
}

void probe_apply_patches(struct shared_entries *entries)
{
    bool sound[SHADOWS] = {0};
    for (uint32_t i = 0; i < entries->shadow_count; i++)
        entries->shadows[i].mapped = sound[i] = map_shadow(&entries->shadows[i], entries->counts);
    for (struct patch *patch = entries->patches; patch < entries->patches + entries->patch_count;
         patch++)
        patch->applied = sound[patch->shadow] =
            sound[patch->shadow] &&
            write_code(patch->address, entries->bytes + patch->from, patch->size);
}

void probe_disown_counts(struct shared_entries *entries)
{
    if (entries->shadow_count)
        syscall(SYS_mmap, entries->counts, sizeof entries->counts, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}
