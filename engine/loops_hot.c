/* Turns the hot addresses of a profile into nests, and names what is in those. */
#include "engine/loops.h"

#include "base/hash.h"
#include "engine/nests.h"
#include "engine/symbols_file.h"

#include <math.h>
#include <stdio.h>

enum { MOST_TRIED = 16, LARGEST_FUNCTION = 256 << 10, ROOM_FOR_ENTRIES = 32 };

struct decoded {
    uint8_t *code;
    instruction_list instructions;
};

struct spot {
    const struct address *address;
    double seconds;
    bool tried;
};

static long index_in(const struct hot_loop *loop, const struct address *address)
{
    const struct study *study = &loop->study;
    bool near = address->object == loop->object && address->offset >= study->code->address &&
                address->offset <= study->code[study->count - 1].address;
    for (uint32_t i = 0; near && i < study->count; i++)
        if (!study->code[i].entry && address->offset - study->code[i].address < study->code[i].size)
            return i;
    return -1;
}

static double sum_on(const struct hot_loop *loop, const struct process *process, size_t column,
                     double *each)
{
    double sum = 0;
    TABLE_EACH (const struct value, value, process->values) {
        long index =
            value->column == column && value->address && !value->address->class ? index_in(
                                                                                      loop,
                                                                                      value
                                                                                          ->address)
                                                                                : -1;
        sum += index < 0 ? 0 : value->value;
        if (index >= 0 && each)
            each[index] += value->value;
    }
    return sum;
}

double loop_seconds_on(const struct hot_loop *loop, const struct model *model,
                       const struct process *process, double *spent)
{
    return sum_on(loop, process, model->time, spent) -
           sum_on(loop, process, model->faulting_time, NULL);
}

bool loop_mostly_faults(const struct hot_loop *loop, const struct model *model)
{
    return 2 * sum_on(loop, loop->process, model->faulting_time, NULL) >
           sum_on(loop, loop->process, model->time, NULL);
}

const struct step *loop_weigh(struct hot_loop *loop, const struct model *model)
{
    const struct step *own = NULL;
    VEC_EACH (step, model->steps)
        VEC_EACH (rank, (*step)->ranks)
            own = (*rank)->process == loop->process ? *step : own;
    loop->seconds = 0;
    memset(loop->spent, 0, sizeof loop->spent);
    for (size_t i = 0; own && i < own->ranks.count; i++)
        loop->seconds += own->ranks.items[i]->weight *
                         loop_seconds_on(loop, model, own->ranks.items[i]->process, loop->spent);
    return own;
}

struct source_frame loop_source(const struct hot_loop *loop, struct frames *frames,
                                uint32_t instruction)
{
    const struct source_frame *sources;
    symbols_frames(frames_symbols(frames), loop->binary, loop->study.code[instruction].address,
                   &sources);
    /* Code that the compiler has made up has no line. */
    return sources->line || !loop->place.line ? *sources : loop->place;
}

const char *loop_name(const struct hot_loop *loop, struct model *model)
{
    return frame_text(&(struct frame){loop->place.function, loop->place.path, loop->place.line,
                                      .binary = loop->binary, .start = loop->place.start},
                      &model->arena);
}

static const char *variable_name(const struct variable *known, struct model *model)
{
    if (*known->name)
        return known->name;
    const struct source_frame *site = NULL;
    for (int i = 0; !site || (site->system && i < BLOCK_CALLERS && known->sites[i]); i++)
        symbols_frames(frames_symbols(model->frames), (struct binary){known->binary, NULL},
                       known->sites[i], &site);
    return site->path ? arena_printf(&model->arena, "the block from %s:%d", basename(site->path),
                                     site->line)
                      : arena_printf(&model->arena, "a block from %s",
                                     site->function ? site->function : basename(known->binary));
}

/* One line may allocate several. */
const char *loop_variable(const struct hot_loop *loop, struct model *model, int variable)
{
    if (variable == NO_VARIABLE)
        return "other data";
    const char *name = variable_name(&loop->study.variables[variable], model);
    int number = 1;
    for (int i = 0; i < variable; i++)
        number += strcmp(name, variable_name(&loop->study.variables[i], model)) == 0;
    return number == 1 ? name : arena_printf(&model->arena, "%s (no. %d)", name, number);
}

static const instruction_list *decode(struct loop_finder *finder, struct model *model,
                                      const struct address *address)
{
    const struct source_frame *source;
    symbols_frames(frames_symbols(model->frames), address->binary, address->offset, &source);
    uint64_t key = hash_add(address->object, source->start);
    bool known = table_get(&finder->functions, key);
    struct decoded *decoded = table_ensure(&finder->functions, key, sizeof *decoded);
    struct elf_file *file = known ? NULL : elf_file_open(address->binary);
    if (!file)
        return &decoded->instructions;
    struct machine_function function = elf_file_function_at(file, address->offset);
    decoded->code =
        function.start && function.size <= LARGEST_FUNCTION ? elf_file_code(file, function) : NULL;
    if (decoded->code)
        instructions_decode(decoded->code, function.size, function.start, &decoded->instructions);
    elf_file_close(file);
    return &decoded->instructions;
}

static void locate(struct hot_loop *loop, struct model *model)
{
    const struct study *study = &loop->study;
    uint32_t closing = study->head;
    for (uint32_t i = 0; i < study->count; i++)
        closing = study->code[i].inner ? i : closing;
    loop->place = loop_source(loop, model->frames, closing);
    loop->first_line = loop->last_line = loop->place.line;
    for (uint32_t i = 0; i < study->count; i++) {
        struct source_frame source = loop_source(loop, model->frames, i);
        if (!study->code[i].inner || !source.function || !loop->place.function ||
            strcmp(source.function, loop->place.function) != 0)
            continue;
        loop->first_line = source.line < loop->first_line ? source.line : loop->first_line;
        loop->last_line = source.line > loop->last_line ? source.line : loop->last_line;
    }
}

static struct hot_loop *loop_from(const instruction_list *function, const uint8_t *roles, long head,
                                  const struct address *address)
{
    struct hot_loop *loop = xcalloc(1, sizeof *loop);
    struct study *study = &loop->study;
    loop->object = address->object;
    loop->binary = address->binary;
    snprintf(study->binary, sizeof study->binary, "%s", address->binary.path);
    if (!nest_copy(function, roles, head, study))
        snprintf(study->failure, sizeof study->failure, "it has more than %d instructions",
                 MOST_CODE);
    return loop;
}

/* NULL if it is in no loop, or in one that takes too little. */
static struct hot_loop *nest_at(const instruction_list *function, struct table *spots,
                                const struct address *address, double least)
{
    long hot = nest_index(function, address->offset);
    if (hot < 0)
        return NULL;
    double *seconds = xcalloc(function->count, sizeof *seconds), sum = 0;
    uint8_t *roles = xcalloc(function->count, sizeof *roles);
    TABLE_EACH (const struct spot, spot, *spots) {
        long index = spot->address->object == address->object
                         ? nest_index(function, spot->address->offset)
                         : -1;
        if (index >= 0)
            seconds[index] += spot->seconds;
    }
    long head = nest_find(function, seconds, (size_t)hot, MOST_CODE - ROOM_FOR_ENTRIES, roles);
    TABLE_EACH (struct spot, spot, *spots) {
        long index = spot->address->object == address->object
                         ? nest_index(function, spot->address->offset)
                         : -1;
        spot->tried |= index >= 0 && roles[index] >= NEST_OUTER;
        sum += index >= 0 && roles[index] >= NEST_OUTER ? spot->seconds : 0;
    }
    struct hot_loop *loop =
        head >= 0 && sum >= least ? loop_from(function, roles, head, address) : NULL;
    free(seconds);
    free(roles);
    return loop;
}

static void choose_process(struct hot_loop *loop, const struct model *model,
                           const struct step *step)
{
    double most = 0;
    VEC_EACH (rank, step->ranks) {
        const struct process *process = (*rank)->process;
        double seconds = (*rank)->number == POOL_RANK || process->facts.ended
                             ? 0
                             : loop_seconds_on(loop, model, process, NULL);
        loop->process = seconds > most ? process : loop->process;
        most = fmax(most, seconds);
    }
}

static struct table spots_of(const struct model *model, const struct step *step, double least,
                             const loop_list *loops)
{
    struct table spots = {0};
    TABLE_EACH (const struct place, function, step->functions) {
        VEC_EACH (route, function->routes) {
            const struct address *address = route->address;
            if (!address->object || address->system || address->source.function)
                continue;
            bool known = table_get(&spots, hash_add(address->object, address->offset));
            struct spot *spot =
                table_ensure(&spots, hash_add(address->object, address->offset), sizeof *spot);
            spot->address = address;
            spot->seconds += route->seconds;
            spot->tried = (!known || spot->tried) && place_time(model, function) < least / 2;
        }
    }
    TABLE_EACH (struct spot, spot, spots)
        VEC_EACH (loop, *loops)
            spot->tried = spot->tried || ((*loop)->process->facts.world == step->world &&
                                          index_in(*loop, spot->address) >= 0);
    return spots;
}

/* Copies of one loop would be one place. */
static bool is_known(const struct hot_loop *loop, const loop_list *loops)
{
    VEC_EACH (other, *loops)
        if ((*other)->process->facts.world == loop->process->facts.world &&
            (*other)->object == loop->object && loop->place.path && (*other)->place.path &&
            (*other)->place.line == loop->place.line &&
            strcmp((*other)->place.path, loop->place.path) == 0 &&
            strcmp((*other)->place.function ? (*other)->place.function : "",
                   loop->place.function ? loop->place.function : "") == 0)
            return true;
    return false;
}

void loops_find(struct loop_finder *finder, struct model *model, const struct step *step,
                double seconds, loop_list *loops)
{
    struct table spots = spots_of(model, step, seconds, loops);
    for (int i = 0; i < MOST_TRIED; i++) {
        struct spot *hottest = NULL;
        TABLE_EACH (struct spot, spot, spots)
            hottest =
                !spot->tried && (!hottest || spot->seconds > hottest->seconds) ? spot : hottest;
        if (!hottest)
            break;
        hottest->tried = true;
        struct hot_loop *loop =
            nest_at(decode(finder, model, hottest->address), &spots, hottest->address, seconds);
        if (loop) {
            choose_process(loop, model, step);
            locate(loop, model);
            if (symbols_shape(frames_symbols(model->frames), loop->binary, loop->place.start)
                    .unoptimised)
                snprintf(loop->study.failure, sizeof loop->study.failure,
                         "the compiler's optimisation comes first");
        }
        if (loop && loop->process && !is_known(loop, loops))
            VEC_PUSH(*loops, loop);
        else
            free(loop);
    }
    table_free_values(&spots);
}

void loop_finder_free(struct loop_finder *finder)
{
    TABLE_EACH (struct decoded, decoded, finder->functions) {
        free(decoded->code);
        VEC_FREE(decoded->instructions);
    }
    table_free_values(&finder->functions);
}
