#include "engine/symbols_debug.h"

#include "agents/wire/demangle.h"
#include "base/table.h"
#include "engine/symbols_spans.h"

#include <dwarf.h>
#include <string.h>

enum { DEEPEST = 200 }; /* nesting of entries, or chain of references, that is followed */

/* A namespace, type, module or function, within which others are declared. */
struct owner {
    Dwarf_Die die;
    int tag;
    const struct owner *outer;
};

struct unit {
    Dwarf_Die lines; /* the unit's entry in the binary */
    Dwarf_Die tree;  /* the same, or the one in its .dwo file */
    bool indexed;
    struct spans functions; /* the values are owners */
};

struct inlined {
    Dwarf_Addr start, end;
    Dwarf_Die die;
    const void *outer; /* the address of the entry of the function that it is inlined into */
};

/* What is within a function, read once: a long one has thousands of entries and of call sites. */
struct contents {
    struct calls calls;
    VEC(struct inlined) inlined; /* each range, outer ones first */
};

struct debug {
    Dwarf *dwarf;
    struct arena *texts, memory;
    struct spans code;      /* the values are units */
    struct table units;     /* by the Dwarf_CU of their tree */
    struct table functions; /* owners, by their entry's address in memory */
    struct table names;     /* likewise */
    struct table contents;  /* likewise */
    struct table paths;     /* by the address of libdw's text */
};

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
}

/* Both give an entry without an address when there is no more. */
static Dwarf_Die first_child(Dwarf_Die *parent)
{
    Dwarf_Die child;
    return dwarf_child(parent, &child) == 0 ? child : (Dwarf_Die){0};
}

static Dwarf_Die next_sibling(Dwarf_Die die)
{
    return dwarf_siblingof(&die, &die) == 0 ? die : (Dwarf_Die){0};
}

/* The index */

/* Linkers leave the code that they have discarded at address 0 or 1. */
static void add_ranges(struct spans *spans, Dwarf_Die *die, void *value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && end > start)
            VEC_PUSH(spans->list, (struct span){start, end, value, -(int)spans->list.count});
}

static bool is_owner(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_children(struct debug *debug, struct unit *unit, Dwarf_Die *parent,
                           const struct owner *outer, int depth)
{
    for (Dwarf_Die child = first_child(parent); child.addr; child = next_sibling(child)) {
        int tag = dwarf_tag(&child);
        if (depth < DEEPEST && tag == DW_TAG_lexical_block)
            index_children(debug, unit, &child, outer, depth + 1);
        if (depth == DEEPEST || !is_owner(tag))
            continue;
        struct owner *owner = arena_alloc(&debug->memory, sizeof *owner);
        *owner = (struct owner){child, tag, outer};
        if (tag == DW_TAG_subprogram) {
            table_put(&debug->functions, (uintptr_t)child.addr, owner);
            add_ranges(&unit->functions, &child, owner);
        }
        index_children(debug, unit, &child, owner, depth + 1);
    }
}

static void index_unit(struct debug *debug, struct unit *unit)
{
    if (!unit || unit->indexed)
        return;
    unit->indexed = true;
    index_children(debug, unit, &unit->tree, NULL, 0);
    spans_sort(&unit->functions);
}

/* The units' own ranges serve, since clang writes no .debug_aranges. */
struct debug *debug_open(Elf *elf, struct arena *texts)
{
    struct debug *debug = xcalloc(1, sizeof *debug);
    debug->texts = texts;
    debug->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die die, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL;
         debug->dwarf && dwarf_get_units(debug->dwarf, cu, &cu, NULL, &type, &die, &split) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_partial)
            continue;
        Dwarf_Die tree = type == DW_UT_skeleton && split.addr ? split : die;
        struct unit *unit = table_ensure(&debug->units, (uintptr_t)tree.cu, sizeof *unit);
        *unit = (struct unit){.lines = die, .tree = tree};
        add_ranges(&debug->code, &die, unit);
    }
    spans_sort(&debug->code);
    return debug;
}

void debug_close(struct debug *debug)
{
    if (!debug)
        return;
    TABLE_EACH (struct unit, unit, debug->units)
        VEC_FREE(unit->functions.list);
    table_free_values(&debug->units);
    table_free(&debug->functions);
    table_free(&debug->names);
    TABLE_EACH (struct contents, contents, debug->contents) {
        VEC_FREE(contents->calls.list);
        VEC_FREE(contents->inlined);
    }
    table_free_values(&debug->contents);
    table_free(&debug->paths);
    VEC_FREE(debug->code.list);
    arena_free(&debug->memory);
    dwarf_end(debug->dwarf);
    free(debug);
}

static struct unit *unit_at(const struct debug *debug, uint64_t address)
{
    const struct span *span = spans_find(&debug->code, address);
    return span ? span->value : NULL;
}

static Dwarf_Die *function_at(struct debug *debug, uint64_t address)
{
    struct unit *unit = unit_at(debug, address);
    index_unit(debug, unit);
    const struct span *span = unit ? spans_find(&unit->functions, address) : NULL;
    return span ? &((struct owner *)span->value)->die : NULL;
}

/* Lines */

static const char *absolute_path(struct debug *debug, Dwarf_Die *unit, const char *name)
{
    char *path = name ? table_get(&debug->paths, (uintptr_t)name) : NULL;
    if (path || !name)
        return path;
    const char *folder = text_of(unit, DW_AT_comp_dir);
    bool join = *name != '/' && folder && *folder == '/';
    char *joined = join ? xprintf("%s/%s", folder, name) : xstrdup(name);
    char *tidy = *joined == '/' && strstr(joined, "./") ? realpath(joined, NULL) : NULL;
    path = arena_strdup(debug->texts, tidy ? tidy : joined);
    table_put(&debug->paths, (uintptr_t)name, path);
    free(tidy);
    free(joined);
    return path;
}

/* dwarf_decl_file is of no use: it takes file 0, which is clang's main source, for none. */
static struct source_line line_in(struct debug *debug, Dwarf_Die *die, unsigned file, unsigned line)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        return (struct source_line){0};
    struct unit *known = table_get(&debug->units, (uintptr_t)attribute.cu);
    if (known)
        unit = known->lines;
    if (dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (struct source_line){0};
    return (struct source_line){
        absolute_path(debug, &unit, dwarf_filesrc(files, index, NULL, NULL)),
        (int)number_of(die, line)};
}

struct source_line debug_declaration(struct debug *debug, Dwarf_Die *function)
{
    return line_in(debug, function, DW_AT_decl_file, DW_AT_decl_line);
}

static struct source_line line_of(struct debug *debug, struct unit *unit, Dwarf_Line *row)
{
    struct source_line result = {0};
    if (row && dwarf_lineno(row, &result.line) == 0)
        result.path = absolute_path(debug, &unit->lines, dwarf_linesrc(row, NULL, NULL));
    return result;
}

struct source_line debug_line(struct debug *debug, uint64_t address)
{
    struct unit *unit = unit_at(debug, address);
    return line_of(debug, unit, unit ? dwarf_getsrc_die(&unit->lines, address) : NULL);
}

struct source_line debug_first_line(struct debug *debug, uint64_t address)
{
    struct unit *unit = unit_at(debug, address);
    Dwarf_Lines *rows;
    size_t count = 0;
    if (unit && dwarf_getsrclines(&unit->lines, &rows, &count) != 0)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr start;
        bool is_end;
        if (dwarf_lineaddr(row, &start) == 0 && start == address &&
            dwarf_lineendsequence(row, &is_end) == 0 && !is_end)
            return line_of(debug, unit, row);
    }
    return debug_line(debug, address);
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
}

static Dwarf_Addr address_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    return dwarf_formaddr(dwarf_attr(die, name, &attribute), &address) == 0 ? address : 0;
}

/* DWARF 5 and the GNU extension before it have different names for the same things. */
static struct call read_call(Dwarf_Die *site)
{
    bool gnu = dwarf_tag(site) == DW_TAG_GNU_call_site;
    Dwarf_Addr after = address_of(site, gnu ? DW_AT_low_pc : DW_AT_call_return_pc);
    struct call call = {
        .address = after ? after - 1 : address_of(site, DW_AT_call_pc),
        .tail = dwarf_hasattr(site, gnu ? DW_AT_GNU_tail_call : DW_AT_call_tail_call),
    };
    call.direct = follow(site, gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &call.callee);
    return call;
}

static void add_contents(struct contents *contents, Dwarf_Die *parent, const void *outer, int depth)
{
    for (Dwarf_Die child = first_child(parent); child.addr; child = next_sibling(child)) {
        int tag = dwarf_tag(&child);
        bool inlined = tag == DW_TAG_inlined_subroutine;
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            VEC_PUSH(contents->calls.list, read_call(&child));
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0;
             inlined && (next = dwarf_ranges(&child, next, &base, &start, &end)) > 0;)
            VEC_PUSH(contents->inlined, (struct inlined){start, end, child, outer});
        if (depth < DEEPEST && is_block(tag))
            add_contents(contents, &child, inlined ? child.addr : outer, depth + 1);
    }
}

static const struct contents *contents_of(struct debug *debug, Dwarf_Die *function)
{
    struct contents *contents = table_get(&debug->contents, (uintptr_t)function->addr);
    if (!contents) {
        contents = table_ensure(&debug->contents, (uintptr_t)function->addr, sizeof *contents);
        add_contents(contents, function, function->addr, 0);
    }
    return contents;
}

struct scopes debug_scopes(struct debug *debug, uint64_t address)
{
    struct scopes scopes = {0};
    Dwarf_Die *function = function_at(debug, address);
    if (!function)
        return scopes;
    VEC_PUSH(scopes.list, (struct scope){.die = *function});
    const struct contents *contents = contents_of(debug, function);
    VEC_EACH (inlined, contents->inlined)
        if (inlined->start <= address && address < inlined->end &&
            inlined->outer == scopes.list.items[scopes.list.count - 1].die.addr)
            VEC_PUSH(scopes.list, (struct scope){.die = inlined->die});
    struct scope *last = &scopes.list.items[scopes.list.count - 1];
    for (struct scope *scope = scopes.list.items; scope < last; scope++)
        scope->at = line_in(debug, &scope[1].die, DW_AT_call_file, DW_AT_call_line);
    last->at = debug_line(debug, address);
    return scopes;
}

/* Functions */

/* From an instance to its definition and, if `declaration`, on to that in its class. */
static Dwarf_Die origin_of(Dwarf_Die die, bool declaration)
{
    for (int i = 0; i < DEEPEST; i++)
        if (!follow(&die, DW_AT_abstract_origin, &die) &&
            !(declaration && follow(&die, DW_AT_specification, &die)))
            break;
    return die;
}

static bool is_fortran(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static const char *linkage_name(Dwarf_Die *function)
{
    const char *name = text_of(function, DW_AT_linkage_name);
    return name ? name : text_of(function, DW_AT_MIPS_linkage_name);
}

const char *debug_symbol(Dwarf_Die *function)
{
    const char *name = linkage_name(function);
    return name ? name : text_of(function, DW_AT_name);
}

static const char *name_of(struct debug *debug, Dwarf_Die *function, int depth);

/* The name of what a function is declared in; NULL at the top. */
static const char *owner_name(struct debug *debug, const struct owner *owner, int depth)
{
    if (!owner)
        return NULL;
    Dwarf_Die die = owner->die;
    if (owner->tag == DW_TAG_subprogram)
        return name_of(debug, &die, depth + 1);
    const char *outer = owner_name(debug, owner->outer, depth), *name = text_of(&die, DW_AT_name);
    if (!name && owner->tag == DW_TAG_namespace)
        return outer;
    return arena_printf(&debug->memory, "%s%s%s", outer ? outer : "", outer ? "::" : "",
                        name ? name : "{lambda}");
}

static bool is_clangs_outline(const char *name)
{
    return strncmp(name, ".omp", strlen(".omp")) == 0 ||
           strncmp(name, "__omp_offloading_", strlen("__omp_offloading_")) == 0;
}

/* Clang does not say which function it has taken a region from. That is the last to begin above it.
 */
static const char *outline_parent(struct debug *debug, Dwarf_Die *outline, int depth)
{
    struct source_line at = debug_declaration(debug, outline);
    Dwarf_Die best = {0};
    int best_line = 0;
    TABLE_EACH (const struct owner, owner, debug->functions) {
        Dwarf_Die die = owner->die;
        const char *name = die.cu == outline->cu ? text_of(&die, DW_AT_name) : NULL;
        const char *symbol = name ? debug_symbol(&die) : NULL;
        /* A function within another, as a lambda is, may have ended before the region. */
        if (!name || is_clangs_outline(name) || dwarf_hasattr(&die, DW_AT_declaration) ||
            (symbol && strncmp(symbol, "_ZZ", strlen("_ZZ")) == 0))
            continue;
        struct source_line begins = debug_declaration(debug, &die);
        if (begins.path == at.path && begins.line <= at.line && begins.line > best_line) {
            best = die;
            best_line = begins.line;
        }
    }
    return best.addr ? name_of(debug, &best, depth + 1) : NULL;
}

static char *build_name(struct debug *debug, Dwarf_Die *origin, int depth)
{
    const char *name = text_of(origin, DW_AT_name);
    const char *symbol = debug_symbol(origin);
    index_unit(debug, table_get(&debug->units, (uintptr_t)origin->cu));
    if (symbol && is_clangs_outline(symbol) && depth < DEEPEST)
        return xstrdup(outline_parent(debug, origin, depth));
    if (!name)
        return NULL;
    const struct owner *self = table_get(&debug->functions, (uintptr_t)origin->addr);
    const struct owner *outer = self && depth < DEEPEST ? self->outer : NULL;
    bool nested = outer && outer->tag == DW_TAG_subprogram;
    const char *owner = owner_name(debug, outer, depth);
    if (strstr(name, "._omp_fn."))
        return nested && owner ? xstrdup(owner) : demangle(name, is_fortran(origin));
    return owner && !nested ? xprintf("%s::%s", owner, name) : xstrdup(name);
}

static const char *name_of(struct debug *debug, Dwarf_Die *function, int depth)
{
    Dwarf_Die definition = origin_of(*function, false), origin = origin_of(*function, true);
    char *name = table_get(&debug->names, (uintptr_t)definition.addr);
    if (name)
        return name;
    const char *symbol = linkage_name(function);
    bool mangled = symbol && strncmp(symbol, "_Z", 2) == 0;
    char *built = mangled ? demangle(symbol, false) : build_name(debug, &origin, depth);
    name = arena_strdup(debug->texts, built);
    table_put(&debug->names, (uintptr_t)definition.addr, name);
    free(built);
    return name;
}

const char *debug_name(struct debug *debug, Dwarf_Die *function)
{
    return name_of(debug, function, 0);
}

bool debug_is_accessor(Dwarf_Die *function)
{
    Dwarf_Die definition = origin_of(*function, false);
    const char *name = text_of(function, DW_AT_name);
    if (!dwarf_hasattr_integrate(function, DW_AT_type) || !name || strcmp(name, "main") == 0)
        return false;
    for (Dwarf_Die child = first_child(&definition); child.addr; child = next_sibling(child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_formal_parameter || tag == DW_TAG_GNU_formal_parameter_pack)
            return false;
    }
    return true;
}

int debug_declared_inline(Dwarf_Die *function)
{
    Dwarf_Word kind = number_of(function, DW_AT_inline);
    if (kind == DW_INL_declared_inlined || kind == DW_INL_declared_not_inlined)
        return 1;
    if (kind == DW_INL_not_inlined) /* as gcc describes all functions before link-time inlining */
        return -1;
    Dwarf_Die definition = origin_of(*function, false), unit;
    const char *producer =
        dwarf_diecu(&definition, &unit, NULL, NULL) ? text_of(&unit, DW_AT_producer) : NULL;
    return producer && strncmp(producer, "GNU", 3) == 0 ? 0 : -1;
}

/* Calls */

struct calls debug_calls(struct debug *debug, uint64_t address)
{
    Dwarf_Die *function = function_at(debug, address);
    return function ? contents_of(debug, function)->calls : (struct calls){0};
}

const char *debug_producer(Dwarf_Die *function)
{
    Dwarf_Die unit;
    Dwarf_Attribute producer;
    return dwarf_diecu(function, &unit, NULL, NULL)
               ? dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &producer))
               : NULL;
}
