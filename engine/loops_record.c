/* A study as the database keeps it: with names, lines and their source. */
#include "engine/loops.h"

#include "base/units.h"
#include "engine/store.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

static const double NOTABLE = 0.005; /* in an iteration */

/* NULL if the file is gone, or newer than the binary. */
static const char *source_line(struct source_frame source, const char *binary, struct arena *arena)
{
    struct stat own, built;
    bool usable = source.path && stat(source.path, &own) == 0 && S_ISREG(own.st_mode) &&
                  stat(binary, &built) == 0 && own.st_mtime <= built.st_mtime;
    FILE *file = usable ? fopen(source.path, "re") : NULL;
    char *line = NULL;
    size_t size = 0;
    int number = 0;
    while (file && number < source.line && getline(&line, &size, file) > 0)
        number++;
    const char *start = line && number == source.line ? line + strspn(line, " \t") : NULL;
    const char *text =
        start ? arena_printf(arena, "%.*s", (int)strcspn(start, "\r\n"), start) : NULL;
    free(line);
    if (file)
        fclose(file);
    return text;
}

static const char *note_on(const struct hot_loop *loop, const struct studied *studied,
                           struct model *model, struct arena *arena)
{
    char *note = NULL;
    double accesses = outcomes_all(studied->outcomes[0]),
           misses = outcomes_missed(studied->outcomes[0]);
    if (accesses > 0)
        xappend(&note, ", %s", loop_variable(loop, model, studied->variable));
    if (misses >= NOTABLE)
        xappend(&note, ", %s miss", units_percent(misses / accesses).text);
    if (studied->shared >= NOTABLE)
        xappend(&note, ", falsely shared");
    if (studied->mispredictions >= NOTABLE)
        xappend(&note, ", %s mispredicted", units_percent(studied->mispredictions).text);
    if (studied->carries)
        xappend(&note, ", in a chain");
    const char *kept = note ? arena_strdup(arena, note + strlen(", ")) : NULL;
    free(note);
    return kept;
}

static void add_code(struct db_study *record, const struct hot_loop *loop, struct model *model,
                     struct arena *arena)
{
    double all = 0;
    for (uint32_t i = 0; i < loop->study.count; i++)
        all += loop->spent[i];
    int last_line = 0;
    unsigned positions[MOST_CODE] = {0};
    for (uint32_t i = 0; i < loop->study.count; i++) {
        const struct studied *studied = &loop->study.code[i];
        if (studied->entry)
            continue;
        struct source_frame source = loop_source(loop, model->frames, i);
        const char *text = source.line == last_line && record->code.count
                               ? record->code.items[record->code.count - 1].source
                               : source_line(source, loop->binary.path, arena);
        VEC_PUSH(record->code,
                 (struct db_code){
                     studied->address, studied->inner, source.line, source.function, text,
                     studied->text, note_on(loop, studied, model, arena), loop->spent[i] / all,
                     source.path,
                     outcomes_all(studied->outcomes[0]) > 0
                         ? arena_strdup(arena, loop_variable(loop, model, studied->variable))
                         : NULL});
        positions[i] = (unsigned)record->code.count;
        last_line = source.line;
    }
    for (const struct touch *touch = loop->study.pattern;
         touch < loop->study.pattern + loop->study.pattern_length; touch++)
        db_pattern_put(&record->pattern,
                       (struct db_touch){touch->address, touch->outcome,
                                         positions[touch->instruction % MOST_CODE]});
}

static void add_variants(struct db_study *record, const struct hot_loop *loop, struct model *model,
                         struct arena *arena)
{
    static const char *const names[VARIANT_KINDS] = {
        "original",     "memory only",        "arithmetic only",
        "control only", "all data in L1",     "no divide",
        "no reduction", "predictable branch", "beside a second thread"};
    for (uint32_t i = 0; i < loop->study.variant_count; i++) {
        const struct variant_result *result = &loop->study.variants[i];
        struct db_variant variant = {
            result->variable == NO_VARIABLE
                ? names[result->kind]
                : arena_printf(arena, "%s in L1", loop_variable(loop, model, result->variable)),
            *result->failure ? result->failure : NULL, .ratio = result->ratio};
        memcpy(variant.events, result->events, sizeof variant.events);
        VEC_PUSH(record->variants, variant);
    }
}

static void add_accesses(struct db_study *record, const struct hot_loop *loop, struct model *model,
                         struct arena *arena)
{
    struct table accesses = loop_accesses(loop, model);
    TABLE_EACH (const struct loop_access, access, accesses) {
        const struct studied *worst = &loop->study.code[access->instruction];
        for (int level = 0; level < MOST_LEVELS && outcomes_all(access->outcomes[level]) > 0;
             level++) {
            struct db_access row = {loop_source(loop, model->frames, access->instruction).line,
                                    level + 1, arena_strdup(arena, access->variable),
                                    .stride = worst->stride, .reuse = worst->reuse};
            memcpy(row.outcomes, access->outcomes[level], sizeof row.outcomes);
            VEC_PUSH(record->accesses, row);
        }
    }
    table_free_values(&accesses);
}

void loop_record(struct desk *desk, const struct hot_loop *loop, const struct step *step)
{
    const struct study *study = &loop->study;
    struct arena *arena = &desk->evidence->arena;
    const char *caches = "";
    for (uint32_t i = 0; i < study->caches.count; i++)
        caches =
            arena_printf(arena, "%s%s%gK:%u", caches, i ? "," : "",
                         (double)study->caches.levels[i].size / 1024, study->caches.levels[i].ways);
    struct db_study record = {(int)study->experiment,
                              step->id,
                              arena_strdup(arena, loop_name(loop, desk->model)),
                              arena_printf(arena, "%s,line=%u", caches, study->caches.line),
                              loop->seconds,
                              study->iteration_seconds,
                              study->noise,
                              .burst = study->iterations};
    add_variants(&record, loop, desk->model, arena);
    add_accesses(&record, loop, desk->model, arena);
    add_code(&record, loop, desk->model, arena);
    store_study(desk->store, record);
}
