/* Most of this runs while the loader relocates the probe: before every constructor, and before a
 * sanitizer can take a call. */
#include "agents/probe/exports.h"

#include "agents/probe/binary.h"
#include "agents/probe/hooks.h"
#include "agents/probe/kernel.h"

#include <sys/mman.h>

#define MOST_SYMBOLS 4096
#define RESOLVER_SIZE 16
#define TEXT_OF(number) #number
#define NUMBER(macro) TEXT_OF(macro)

extern PRIVATE const Elf64_Ehdr __ehdr_start;
extern PRIVATE const char sounder_resolvers[];

static struct binary own;
static size_t first_export, export_end;
static bool started;

/* By the symbol's number. */
static uint32_t hashes[MOST_SYMBOLS];
static uint32_t offsets[MOST_SYMBOLS]; /* of the functions that were missing at the start, else 0 */

static const char *name_of(size_t number)
{
    return own.names + own.symbols[number].st_name;
}

static bool is_probe(const struct link_map *library)
{
    return library->l_ld == _DYNAMIC;
}

struct tally {
    size_t number;
    unsigned definitions;
};

static int count_definitions(struct dl_phdr_info *unused, size_t size, void *context)
{
    (void)unused, (void)size;
    struct tally *tally = context;
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
        struct binary binary = binary_of(library);
        tally->definitions += !is_probe(library) &&
                              binary_find(&binary, name_of(tally->number), hashes[tally->number]);
    }
    return 1;
}

/* dl_iterate_phdr() holds the lock that keeps other threads from changing the list. */
static unsigned definitions_of(size_t number)
{
    struct tally tally = {number, 0};
    if (started)
        dl_iterate_phdr(count_definitions, &tally);
    else
        count_definitions(NULL, 0, &tally);
    return tally.definitions;
}

__attribute__((constructor)) static void note_start(void)
{
    started = true;
}

bool exports_was_missing(const char *name)
{
    return export_end && offsets[binary_find(&own, name, binary_hash(name))];
}

bool exports_is_ambiguous(const char *name)
{
    return exports_was_missing(name) &&
           definitions_of(binary_find(&own, name, binary_hash(name))) > 1;
}

/* The loader tells a resolver nothing, so each symbol has its own, which passes its address on. */
#if defined(__x86_64__)
#define RESOLVER "1: endbr64\n lea 1b(%rip), %rdi\n jmp sounder_resolve\n"
#else
#define RESOLVER "adr x0, .\n b sounder_resolve\n"
#endif
// clang-format off
__asm__(".pushsection .text\n .balign " NUMBER(RESOLVER_SIZE) "\n"
        ".globl sounder_resolvers\n .hidden sounder_resolvers\n sounder_resolvers:\n"
        ".rept " NUMBER(MOST_SYMBOLS) "\n" RESOLVER ".balign " NUMBER(RESOLVER_SIZE) "\n .endr\n"
        ".popsection\n");
// clang-format on

uintptr_t sounder_resolve(const char *resolver);

__attribute__((used)) uintptr_t sounder_resolve(const char *resolver)
{
    size_t number = (size_t)(resolver - sounder_resolvers) / RESOLVER_SIZE;
    unsigned definitions = definitions_of(number);
    if (definitions > 1)
        hooks_reconsider(name_of(number));
    return definitions ? own.bias + offsets[number] : 0;
}

static void find_missing(void)
{
    for (size_t i = first_export; i < export_end; i++) {
        hashes[i] = binary_hash(name_of(i));
        offsets[i] =
            ELF64_ST_TYPE(own.symbols[i].st_info) == STT_FUNC ? own.symbols[i].st_value : 0;
    }
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
        struct binary binary = binary_of(library);
        for (size_t i = first_export; i < export_end && !is_probe(library); i++)
            if (offsets[i] && binary_find(&binary, name_of(i), hashes[i]))
                offsets[i] = 0;
    }
}

/* The symbols lie in the first segment. */
static void make_missing_indirect(void)
{
    const Elf64_Phdr *segment = (const void *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
    while (segment->p_type != PT_LOAD)
        segment++;
    int rights = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    size_t size = (size_t)((const char *)(own.symbols + export_end) - (const char *)&__ehdr_start);
    if (KERNEL(mprotect, &__ehdr_start, size, rights | PROT_WRITE) != 0)
        return;
    for (size_t i = first_export; i < export_end; i++) {
        if (!offsets[i])
            continue;
        own.symbols[i].st_info = ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
        own.symbols[i].st_value = (uintptr_t)sounder_resolvers + i * RESOLVER_SIZE - own.bias;
    }
    KERNEL(mprotect, &__ehdr_start, size, rights);
}

static bool is_missing(uintptr_t address)
{
    for (size_t i = first_export; address > own.bias && i < export_end; i++)
        if (offsets[i] && own.bias + offsets[i] == address)
            return true;
    return false;
}

static void clear_weak_references(const struct binary *binary)
{
    const Elf64_Rela *slot = binary->of_data.first;
    for (size_t i = 0; i < binary->of_data.count; i++, slot++)
        if (binary_imports(binary, slot) &&
            ELF64_ST_BIND(binary_symbol(binary, slot)->st_info) == STB_WEAK &&
            is_missing(binary_read(binary, slot)))
            binary_write(binary, slot, 0);
}

/* The loader relocates the other libraries before the probe, and the program after it. On aarch64
 * the linker asks for this twice. */
static function *adapt_to_program(void)
{
    if (own.symbols)
        return note_start;
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next)
        if (is_probe(library))
            own = binary_of(library);
    size_t end = own.gnu_hash ? binary_exports(&own, &first_export) : 0;
    export_end = end <= MOST_SYMBOLS ? end : 0;
    if (!export_end)
        return note_start;
    find_missing();
    make_missing_indirect();
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
        if (!library->l_prev)
            continue;
        struct binary binary = binary_of(library);
        clear_weak_references(&binary);
        probe_admit_sanitizer(&binary);
    }
    return note_start;
}

/* The address of an indirect function makes the loader call its resolver. */
PRIVATE function sounder_adapted __attribute__((ifunc("adapt_to_program")));
__attribute__((used)) static function *const adapted = sounder_adapted;
