#include "agents/lab/replica.h"

#include "agents/lab/copy.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { CHUNK = 64 << 10 };

void replica_survey(struct replica *replica)
{
    VEC_EACH (span, replica->reserved)
        munmap((void *)span->start, span->end - span->start);
    VEC_EACH (mapping, replica->mappings)
        free(mapping->name);
    replica->reserved.count = replica->mappings.count = 0;
    table_free(&replica->fetched);

    char path[64], *line = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", replica->pid);
    FILE *file = fopen(path, "re");
    while (file && getline(&line, &size, file) > 0) {
        char *rest, *name = line + strcspn(line, "/[\n");
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        name[strcspn(name, "\n")] = '\0';
        if (rest[1] == 'r' && strncmp(name, "[v", strlen("[v")) != 0)
            VEC_PUSH(replica->mappings, (struct mapping){start, end, xstrdup(name)});
    }
    free(line);
    if (file)
        fclose(file);
}

int replica_reserve(struct replica *replica, struct error *error)
{
    const struct mapping *mappings = replica->mappings.items;
    for (size_t i = 0; i < replica->mappings.count; i++) {
        struct span span = {mappings[i].start, mappings[i].end};
        while (i + 1 < replica->mappings.count && mappings[i + 1].start == span.end)
            span.end = mappings[++i].end;
        if (mmap((void *)span.start, span.end - span.start, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
                 0) == MAP_FAILED)
            return error_set(error,
                             "the lab could not take the program's addresses, as happens without "
                             "address randomisation or under `ulimit -v`");
        VEC_PUSH(replica->reserved, span);
    }
    replica->fetching = true;
    return 0;
}

static int compare_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct mapping *mapping = item;
    return (address >= mapping->end) - (address < mapping->start);
}

const struct mapping *replica_mapping(const struct replica *replica, uint64_t address)
{
    return replica->mappings.count
               ? bsearch(&address, replica->mappings.items, replica->mappings.count,
                         sizeof *replica->mappings.items, compare_address)
               : NULL;
}

static struct span chunk_around(const struct mapping *mapping, uint64_t address)
{
    uint64_t start = address / CHUNK * CHUNK, end = start + CHUNK;
    return (struct span){start > mapping->start ? start : mapping->start,
                         end < mapping->end ? end : mapping->end};
}

bool replica_fetch(struct replica *replica, uint64_t address)
{
    const struct mapping *mapping = replica->fetching ? replica_mapping(replica, address) : NULL;
    if (!mapping)
        return false;
    struct span chunk = chunk_around(mapping, address);
    if (table_get(&replica->fetched, chunk.start))
        return true;
    struct iovec part = {(void *)chunk.start, chunk.end - chunk.start};
    if (mmap(part.iov_base, part.iov_len, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) == MAP_FAILED)
        return false;
    table_put(&replica->fetched, chunk.start, replica);
    return process_vm_readv(replica->pid, &part, 1, &part, 1, 0) > (ssize_t)(address - chunk.start);
}

void replica_settle(struct replica *replica)
{
    replica->fetching = false;
    VEC_EACH (span, replica->reserved)
        mprotect((void *)span->start, span->end - span->start, PROT_READ | PROT_WRITE);
}

/* A page that is only read would be the kernel's one page of zeros, and always in the cache. */
bool replica_touch(const struct replica *replica, uint64_t page)
{
    const struct mapping *mapping = replica_mapping(replica, page);
    if (mapping && !table_get(&replica->fetched, chunk_around(mapping, page).start))
        for (size_t i = 0; i < PAGE / sizeof FILLING; i++)
            ((uint64_t *)page)[i] = FILLING;
    return mapping;
}
