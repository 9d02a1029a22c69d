/* AddressSanitizer refuses to start behind a preloaded library, for fear of another malloc. The
 * probe has none. The option that ends this check is the program's to set, so the sanitizer's
 * library instead gets a list of libraries in which the probe comes last. */
#include "agents/probe/binary.h"
#include "agents/probe/probe.h"

typedef int visitor(struct dl_phdr_info *library, size_t size, void *context);

struct listing {
    visitor *visit;
    void *context;
    bool of_probe;
};

static int visit_some(struct dl_phdr_info *library, size_t size, void *context)
{
    extern PRIVATE const Elf64_Ehdr __ehdr_start;
    const struct listing *listing = context;
    bool is_probe = library->dlpi_addr == (uintptr_t)&__ehdr_start;
    return is_probe == listing->of_probe ? listing->visit(library, size, listing->context) : 0;
}

static int list_probe_last(visitor *visit, void *context)
{
    int result = dl_iterate_phdr(visit_some, &(struct listing){visit, context, false});
    return result ? result : dl_iterate_phdr(visit_some, &(struct listing){visit, context, true});
}

static void redirect(const struct binary *binary, struct relocations slots)
{
    for (size_t i = 0; i < slots.count; i++)
        if (binary_imports(binary, &slots.first[i]) &&
            binary_names_match(binary_name(binary, &slots.first[i]), "dl_iterate_phdr"))
            binary_write(binary, &slots.first[i], (uintptr_t)list_probe_last);
}

void probe_admit_sanitizer(const struct binary *binary)
{
    if (!binary_find(binary, "__asan_init", binary_hash("__asan_init")))
        return;
    redirect(binary, binary->of_calls);
    redirect(binary, binary->of_data);
}
