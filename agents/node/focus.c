#include "agents/node/focus.h"

#include "agents/wire/demangle.h"
#include "agents/wire/instructions.h"

#include <ctype.h>
#include <string.h>

typedef VEC(uint64_t) address_list;

struct symbol_table {
    Elf *elf;
    Elf_Data *data;
    size_t names;
};

static struct symbol_table symbols_of(Elf *elf)
{
    struct symbol_table table = {.elf = elf};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !table.data)))
            table = (struct symbol_table){elf, elf_getdata(section, NULL), header.sh_link};
    return table;
}

static bool is_function(const GElf_Sym *symbol)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
           symbol->st_size;
}

static void add_target(target_list *targets, struct target target)
{
    VEC_EACH (known, *targets)
        if (known->start == target.start && known->head == target.head)
            return;
    VEC_PUSH(*targets, target);
}

/* Functions */

/* Other suffixes than these mark clones, which are called in the function's place. */
static bool is_fragment(const char *symbol)
{
    return strstr(symbol, ".cold") || strstr(symbol, ".part.") || strstr(symbol, "omp_fn") ||
           strstr(symbol, "omp_outlined") || strstr(symbol, ".resolver") ||
           strncmp(symbol, "_ZT", strlen("_ZT")) == 0;
}

/* Outer scopes and template arguments may be left out. */
static bool is_named(char *own, const char *name, bool any_case)
{
    for (int pass = 0; pass < 2; pass++) {
        size_t length = strlen(own), wanted = strlen(name);
        const char *end = own + (length > wanted ? length - wanted : 0);
        if ((any_case ? strcasecmp(end, name) : strcmp(end, name)) == 0 &&
            (end == own || end[-1] == ':'))
            return true;
        char *kept = own;
        int depth = 0;
        for (const char *at = own; *at; at++) {
            depth += *at == '<';
            if (!depth)
                *kept++ = *at;
            depth -= depth && *at == '>';
        }
        *kept = '\0';
    }
    return false;
}

static bool symbol_matches(const char *symbol, const char *name)
{
    bool fortran =
        strstr(symbol, "_MOD_") || (*symbol != '_' && symbol[strcspn(symbol, ".") - 1] == '_');
    char *own = demangle(symbol, fortran);
    bool matches = strcmp(symbol, name) == 0 || is_named(own, name, fortran);
    free(own);
    return matches;
}

static void find_function(struct symbol_table table, const char *given, target_list *targets)
{
    char *name = xprintf(
        "%.*s", (int)(strstr(given, "operator") ? strlen(given) : strcspn(given, "(")), given);
    /* Demangling is slow, and a symbol has its last word as it is. */
    char *word = xprintf("%.*s", (int)strcspn(name, "<"), name), *last = strrchr(word, ':');
    last = strstr(word, "operator") ? "" : last ? last + 1 + (last[1] == '~') : word;
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(table.data, i, &symbol); i++) {
        const char *own =
            is_function(&symbol) ? elf_strptr(table.elf, table.names, symbol.st_name) : NULL;
        if (own && *own && *own != '.' && strcasestr(own, last) && !is_fragment(own) &&
            symbol_matches(own, name))
            add_target(targets, (struct target){.start = symbol.st_value, .size = symbol.st_size});
    }
    free(word);
    free(name);
}

/* Loops */

static bool is_file(const char *path, const char *file)
{
    size_t length = path ? strlen(path) : 0, wanted = strlen(file);
    return length >= wanted && path && strcmp(path + length - wanted, file) == 0 &&
           (length == wanted || path[length - wanted - 1] == '/');
}

static void find_line(Elf *elf, const char *file, int number, address_list *addresses)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Lines *lines;
        size_t count = 0;
        dwarf_getsrclines(&unit, &lines, &count);
        for (size_t i = 0; i + 1 < count; i++) {
            Dwarf_Line *line = dwarf_onesrcline(lines, i);
            Dwarf_Addr address, next;
            int own = 0;
            if (dwarf_lineno(line, &own) == 0 && own == number &&
                is_file(dwarf_linesrc(line, NULL, NULL), file) &&
                dwarf_lineaddr(line, &address) == 0 &&
                dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &next) == 0 && next > address)
                VEC_PUSH(*addresses, address);
        }
    }
    dwarf_end(dwarf);
}

/* The smallest loop around the address. Branches back to one instruction are one loop. */
static struct target loop_around(const instruction_list *function, struct target target)
{
    VEC_EACH (at, *function) {
        bool back = at->flow != FLOW_CALL && at->target >= target.start &&
                    at->target <= target.line && at->address >= target.line;
        if (back && (!target.head || at->target == target.head ||
                     at->address - at->target < target.tail - target.head)) {
            target.head = at->target;
            target.tail = at->address;
        }
    }
    return target;
}

/* A loop's own line also has the code that sets it up, which lies in the loop around it. */
static void add_innermost(const target_list *loops, target_list *targets)
{
    VEC_EACH (loop, *loops) {
        bool outer = false;
        VEC_EACH (other, *loops)
            outer |= other != loop && other->head >= loop->head && other->tail <= loop->tail;
        if (!outer)
            add_target(targets, *loop);
    }
}

static void find_loops(struct image *image, struct symbol_table table,
                       const address_list *addresses, target_list *targets)
{
    GElf_Sym symbol;
    for (int i = 1; addresses->count && gelf_getsym(table.data, i, &symbol); i++) {
        instruction_list function = {0};
        target_list loops = {0};
        const uint8_t *code =
            is_function(&symbol) ? image_code(image, symbol.st_value, symbol.st_size) : NULL;
        VEC_EACH (address, *addresses) {
            if (!code || *address - symbol.st_value >= symbol.st_size)
                continue;
            if (!function.count)
                instructions_decode(code, symbol.st_size, symbol.st_value, &function);
            struct target loop = loop_around(&function, (struct target){.start = symbol.st_value,
                                                                        .size = symbol.st_size,
                                                                        .line = *address});
            if (loop.head)
                add_target(&loops, loop);
        }
        add_innermost(&loops, targets);
        VEC_FREE(loops);
        VEC_FREE(function);
    }
}

void focus_find(struct image *image, const char *name, target_list *targets)
{
    struct symbol_table table = symbols_of(image->elf);
    const char *colon = strrchr(name, ':');
    if (!colon || !isdigit((unsigned char)colon[1])) {
        find_function(table, name, targets);
        return;
    }
    name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    char *file = xprintf("%.*s", (int)(colon - name), name);
    address_list addresses = {0};
    find_line(image->elf, file, (int)strtol(colon + 1, NULL, 10), &addresses);
    find_loops(image, table, &addresses, targets);
    VEC_FREE(addresses);
    free(file);
}
