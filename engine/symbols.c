#include "engine/symbols.h"

#include "agents/wire/demangle.h"
#include "agents/wire/instructions.h"
#include "base/hash.h"
#include "base/table.h"
#include "engine/symbols_debug.h"
#include "engine/symbols_file.h"
#include "engine/symbols_system.h"

#include <string.h>

struct module {
    struct elf_file *file; /* NULL if it cannot be read */
    struct debug *debug;
    struct arena *texts;
    struct table frames; /* by address */
    struct table sites;  /* by address and callee */
    struct table shapes; /* by start */
    struct table names;  /* of symbols, by their address */
};

struct symbols {
    struct table modules; /* by path and build id */
    struct arena results;
};

struct frames {
    size_t count;
    struct source_frame items[];
};

static void module_close(struct module *module)
{
    debug_close(module->debug);
    elf_file_close(module->file);
    module->debug = NULL;
    module->file = NULL;
}

static struct module *module_of(struct symbols *symbols, struct binary binary)
{
    uint64_t key = hash_text(hash_text(0, binary.path), binary.build_id);
    struct module *module = table_ensure(&symbols->modules, key, sizeof *module);
    if (!module->texts) {
        module->texts = &symbols->results;
        module->file = elf_file_open(binary);
        if (module->file)
            module->debug = debug_open(elf_file_debug(module->file), module->texts);
    }
    return module;
}

/* A job may copy a new build over a binary; reading the mapped file would then be fatal. */
static bool is_readable(struct module *module)
{
    if (module->file && elf_file_changed(module->file))
        module_close(module);
    return module->file;
}

struct symbols *symbols_create(void)
{
    return xcalloc(1, sizeof(struct symbols));
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    TABLE_EACH (struct module, module, symbols->modules) {
        module_close(module);
        table_free(&module->frames);
        table_free(&module->sites);
        table_free(&module->names);
        table_free_values(&module->shapes);
    }
    table_free_values(&symbols->modules);
    arena_free(&symbols->results);
    free(symbols);
}

/* Frames */

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static const char *name_of(struct module *module, struct machine_function function)
{
    char *name = table_get(&module->names, function.start);
    if (!name && function.symbol) {
        char *plain = demangle(function.symbol, elf_file_is_fortran(module->file));
        name = arena_strdup(module->texts, plain);
        table_put(&module->names, function.start, name);
        free(plain);
    }
    return name;
}

/* All that the symbol table and the line table know. */
static struct source_frame machine_frame(struct module *module, uint64_t address)
{
    struct machine_function function = elf_file_function_at(module->file, address);
    struct source_line at = debug_line(module->debug, address);
    return (struct source_frame){.function = name_of(module, function),
                                 .path = at.path,
                                 .line = at.line,
                                 .start = function.start ? function.start : address};
}

static struct source_frame scope_frame(struct module *module, struct scope *scope,
                                       struct source_frame machine)
{
    const char *name = debug_name(module->debug, &scope->die);
    return (struct source_frame){
        .function = name ? name : machine.function,
        .path = scope->at.path,
        .line = scope->at.line,
        .start = machine.start,
        .accessor = debug_is_accessor(&scope->die),
        .system = symbols_is_system_header(debug_declaration(module->debug, &scope->die).path),
    };
}

static bool is_header(const char *path)
{
    const char *extension = path ? strrchr(basename(path), '.') : NULL;
    return path && (!extension || !strchr("cCfF", extension[1]) || strcmp(extension, ".cuh") == 0);
}

/* Whether an inlined function counts as the line that calls it. Where the compiler does not say
 * which were declared inline, those from a header other than the caller's file are taken to be. */
static bool folds(struct module *module, struct scope *scope, const struct scope *caller)
{
    const char *path = debug_declaration(module->debug, &scope->die).path;
    int declared = debug_declared_inline(&scope->die);
    return symbols_is_system_header(path) || declared > 0 ||
           (declared < 0 && is_header(path) && !same_text(path, caller->at.path));
}

/* gcc may split a function and inline the one part into the other, as if it called itself. */
static bool is_own_part(const struct frames *frames, struct source_frame caller)
{
    return frames->count && same_text(frames->items[frames->count - 1].function, caller.function);
}

static struct frames *find_frames(struct module *module, uint64_t address)
{
    struct scopes scopes = {0};
    struct source_frame machine = {.start = address};
    if (is_readable(module)) {
        scopes = debug_scopes(module->debug, address);
        machine = machine_frame(module, address);
        machine.system = !machine.function && elf_file_is_stub(module->file, address);
    }
    struct frames *frames =
        arena_alloc(module->texts, sizeof *frames + (scopes.list.count + 1) * sizeof machine);
    for (size_t i = scopes.list.count; i-- > 0;) {
        struct scope *scope = &scopes.list.items[i];
        if (i > 0 && folds(module, scope, scope - 1))
            continue;
        struct source_frame frame = scope_frame(module, scope, machine);
        if (!is_own_part(frames, frame))
            frames->items[frames->count++] = frame;
    }
    if (!frames->count)
        frames->items[frames->count++] = machine;
    VEC_FREE(scopes.list);
    return frames;
}

size_t symbols_frames(struct symbols *symbols, struct binary binary, uint64_t address,
                      const struct source_frame **frames)
{
    struct module *module = module_of(symbols, binary);
    struct frames *found = table_get(&module->frames, address);
    if (!found) {
        found = find_frames(module, address);
        table_put(&module->frames, address, found);
    }
    *frames = found->items;
    return found->count;
}

/* Call sites */

/* The innermost of the user's functions at an address, or with `whole`, the machine function. */
static struct source_frame users_frame(struct module *module, uint64_t address, bool whole)
{
    struct scopes scopes = debug_scopes(module->debug, address);
    struct source_frame machine = machine_frame(module, address), frame = machine;
    for (size_t i = whole && scopes.list.count ? 1 : scopes.list.count; i-- > 0;) {
        frame = scope_frame(module, &scopes.list.items[i], machine);
        if (!frame.system)
            break;
    }
    VEC_FREE(scopes.list);
    return frame;
}

static struct source_frame without_line(struct source_frame frame)
{
    frame.line = 0;
    return frame;
}

/* Whether the symbol is the function in any binding, as MPI_Send, PMPI_Send and mpi_send_f08_ are;
 * for an OpenMP construct, whether it is the runtime's. */
static bool is_binding(const char *symbol, const char *callee)
{
    if (!symbol || !callee)
        return false;
    if (strncmp(callee, "omp ", strlen("omp ")) == 0)
        return strncmp(symbol, "GOMP_", strlen("GOMP_")) == 0 || strstr(symbol, "_GOMP_") ||
               strncmp(symbol, "__kmpc_", strlen("__kmpc_")) == 0;
    symbol += *symbol == 'P' || *symbol == 'p';
    if (strncasecmp(symbol, callee, strlen(callee)) != 0)
        return false;
    const char *rest = symbol + strlen(callee);
    return !rest[strspn(rest, "_")] || strncmp(rest, "_f08", 4) == 0;
}

/* The start of the function that a described call leads to, if it is in this binary; else 0. */
static uint64_t target_of(struct module *module, struct call *call)
{
    Dwarf_Addr base, start, end;
    if (!call->direct)
        return 0;
    if (dwarf_ranges(&call->callee, 0, &base, &start, &end) > 0 && start > 1)
        return start;
    const char *symbol = debug_symbol(&call->callee);
    return symbol ? elf_file_find(module->file, symbol) : 0;
}

/* The function of this binary that the call at the address leads to; else 0. A library calls its
 * own exported functions through stubs, and then only the debug information tells. */
static uint64_t called_function(struct module *module, uint64_t address)
{
    uint64_t target = elf_file_call_target(module->file, address);
    struct calls calls = target ? (struct calls){0} : debug_calls(module->debug, address);
    VEC_EACH (call, calls.list)
        if (call->address == address && !call->tail)
            target = target_of(module, call);
    return target;
}

/* A search through tail calls for the jumps to an MPI function. */
struct chase {
    const char *callee;
    struct table functions; /* those reached, by their start */
    struct source_frame site;
    bool found;
    bool lost; /* not even the function is certain */
};

static void chase_found(struct chase *chase, struct source_frame site)
{
    if (!chase->found)
        chase->site = site;
    else if (!same_text(chase->site.function, site.function))
        chase->lost = true;
    else if (chase->site.line != site.line)
        chase->site.line = 0;
    chase->found = true;
}

static void chase_through(struct module *module, struct chase *chase, uint64_t function)
{
    struct calls calls = debug_calls(module->debug, function);
    VEC_EACH (call, calls.list) {
        if (!call->tail)
            continue;
        uint64_t target = target_of(module, call);
        if (!call->direct)
            chase->lost = true;
        else if (is_binding(debug_symbol(&call->callee), chase->callee))
            chase_found(chase, users_frame(module, call->address, false));
        else if (target)
            table_put(&chase->functions, target, chase);
    }
}

/* Where in or beyond `function`, which was called but left no frame, the jump to MPI is. */
static struct source_frame tail_call_site(struct module *module, uint64_t function,
                                          const char *callee)
{
    struct chase chase = {.callee = callee};
    table_put(&chase.functions, function, &chase);
    for (size_t i = 0; i < chase.functions.entries.count; i++)
        chase_through(module, &chase, chase.functions.entries.items[i].key);
    table_free(&chase.functions);
    return chase.found && !chase.lost && !chase.site.system
               ? chase.site
               : without_line(users_frame(module, function, true));
}

/* Of the lines that start at its first instruction, the first is the directive's. */
static struct source_frame outlined_site(struct module *module, uint64_t address)
{
    struct source_frame frame = users_frame(module, address, true);
    struct source_line first = debug_first_line(module->debug, address);
    frame.path = first.path;
    frame.line = first.line;
    return frame;
}

static struct source_frame find_call_site(struct module *module, uint64_t address,
                                          const char *callee)
{
    if (!is_readable(module))
        return (struct source_frame){.start = address};
    if (elf_file_function_at(module->file, address).start == address) /* an outlined function */
        return outlined_site(module, address);
    uint64_t target = called_function(module, address);
    if (target && !is_binding(elf_file_function_at(module->file, target).symbol, callee)) {
        struct source_frame site = tail_call_site(module, target, callee);
        if (!site.system)
            return site;
    }
    return users_frame(module, address, false);
}

struct source_frame symbols_call_site(struct symbols *symbols, struct binary binary,
                                      uint64_t address, const char *callee)
{
    struct module *module = module_of(symbols, binary);
    uint64_t key = hash_text(hash_add(0, address), callee);
    struct source_frame *site = table_get(&module->sites, key);
    if (!site) {
        struct source_frame found = find_call_site(module, address, callee);
        site = arena_copy(module->texts, &found, sizeof found);
        table_put(&module->sites, key, site);
    }
    return *site;
}

/* Shapes */

/* GCC records its options, and clang does on request. Returns -1 if they are not there. */
static int is_optimised_by(const char *producer)
{
    const char *level = NULL;
    for (const char *at = producer; at && (at = strstr(at, " -O")); at++)
        level = at + strlen(" -O");
    if (level)
        return *level != '0';
    return producer && strncmp(producer, "GNU ", strlen("GNU ")) == 0 && strstr(producer, " -g")
               ? 0
               : -1;
}

static struct code_shape find_shape(struct module *module, uint64_t start)
{
    struct machine_function function = elf_file_function_at(module->file, start);
    uint8_t *code = elf_file_code(module->file, function);
    instruction_list list = {0};
    if (code && !instructions_decode(code, function.size, function.start, &list))
        list.count = 0;
    struct scopes scopes = debug_scopes(module->debug, start);
    int optimised =
        scopes.list.count ? is_optimised_by(debug_producer(&scopes.list.items->die)) : -1;
    /* A pragma can optimise single functions of a file that is not. */
    bool framed = !list.count;
    for (size_t i = 0; i < list.count && i < 8; i++)
        framed |= list.items[i].saves_frame;
    struct code_shape shape = {function.size, list.count, instructions_loop(&list),
                               optimised < 0 ? instructions_look_unoptimised(&list)
                                             : !optimised && framed};
    VEC_FREE(scopes.list);
    VEC_FREE(list);
    free(code);
    return shape;
}

struct code_shape symbols_shape(struct symbols *symbols, struct binary binary, uint64_t start)
{
    struct module *module = module_of(symbols, binary);
    bool known = table_get(&module->shapes, start);
    struct code_shape *shape = table_ensure(&module->shapes, start, sizeof *shape);
    if (!known && is_readable(module))
        *shape = find_shape(module, start);
    return *shape;
}
