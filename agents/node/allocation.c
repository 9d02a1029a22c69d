/* Finds the samples that fall into the memory allocator. */
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/unwind_objects.h"

#include <fnmatch.h>

/* The last four are C++'s new and delete. */
static const char *const ENTRIES[] = {
    "malloc",   "calloc", "realloc", "reallocarray", "free",  "aligned_alloc", "posix_memalign",
    "memalign", "valloc", "_Znw*",   "_Zna*",        "_Zdl*", "_Zda*"};

struct range {
    uint64_t start, size;
};

typedef VEC(struct range) range_list;

static void add_entries(range_list *ranges, Elf *elf, Elf_Scn *section, size_t names)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        const char *name = symbol.st_size ? elf_strptr(elf, names, symbol.st_name) : NULL;
        for (size_t k = 0; name && k < COUNT_OF(ENTRIES); k++)
            if (*name == *ENTRIES[k] && fnmatch(ENTRIES[k], name, 0) == 0)
                VEC_PUSH(*ranges, (struct range){symbol.st_value, symbol.st_size});
    }
}

static const range_list *entries_of(struct agent *agent, const struct object *object)
{
    if (!agent->states[INSTRUMENT_allocation])
        agent->states[INSTRUMENT_allocation] = xcalloc(1, sizeof(struct table));
    range_list *ranges = table_get(agent->states[INSTRUMENT_allocation], object->key);
    if (ranges)
        return ranges;
    ranges = table_ensure(agent->states[INSTRUMENT_allocation], object->key, sizeof *ranges);
    Elf *elf = ((const struct image *)object)->elf;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            add_entries(ranges, elf, section, header.sh_link);
    return ranges;
}

static bool is_allocator(struct agent *agent, struct frame frame)
{
    if (frame.object->role == ROLE_C_LIBRARY || frame.object->role == ROLE_CXX_LIBRARY)
        VEC_EACH (range, *entries_of(agent, frame.object))
            if (frame.address - range->start < range->size)
                return true;
    return frame.object->role == ROLE_ALLOCATOR;
}

static void begin(struct agent *agent, struct process *process)
{
    (void)agent;
    process->states[INSTRUMENT_allocation] = xcalloc(1, sizeof(uint64_t));
    ledger_set(process, 0, "allocation_time", 0);
    ledger_set(process, 0, "allocator_visits", 0);
}

/* One long call, as the release of a large array, stays at one address. The first touch of a page
 * is no cost of the allocator's. */
static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    uint64_t *previous = process->states[INSTRUMENT_allocation],
             pc = sighting->sample->registers.pc;
    bool inside = false, moved = pc != *previous;
    *previous = pc;
    if (sighting->sample->faulting)
        return;
    for (size_t i = 0; !inside && i < sighting->count && sighting->frames[i].object &&
                       sighting->frames[i].object->system;
         i++)
        inside = is_allocator(agent, sighting->frames[i]);
    const uint64_t places[] = {sighting->path, 0};
    for (size_t i = 0; inside && i < COUNT_OF(places); i++) {
        ledger_add(process, places[i], "allocation_time", sighting->sample->weight);
        ledger_add(process, places[i], "allocator_visits", moved);
    }
}

static void release(struct process *process)
{
    free(process->states[INSTRUMENT_allocation]);
}

const struct instrument instrument_allocation = {
    .begin = begin, .sample = sample, .release = release};
