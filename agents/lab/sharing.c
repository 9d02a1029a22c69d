#include "agents/lab/sharing.h"

#include "agents/lab/tracer.h"

#include <math.h>

enum { ITERATIONS = 100000, MOST_RECORDS = 1 << 20 };

/* A bit for each byte. */
struct line {
    uint64_t used[CAPTURES], written[CAPTURES];
};

struct survey {
    const struct specimen *specimen;
    struct table lines;
    int strand;
    bool counting;
    double records, iterations;
};

static bool is_falsely_shared(const struct line *line)
{
    return line->used[0] && line->used[1] && (line->written[0] || line->written[1]) &&
           !(line->written[0] & line->used[1]) && !(line->written[1] & line->used[0]);
}

static bool read_records(void *context, const uint64_t *records, size_t count)
{
    struct survey *survey = context;
    for (const uint64_t *record = records; record < records + count; record++) {
        unsigned index = record_index(*record);
        survey->iterations += index == ITERATION_RECORD;
        const struct operation *operation =
            index == ITERATION_RECORD ? NULL : &survey->specimen->body.operations[index];
        if (!operation || !operation->memory)
            continue;
        uint64_t address =
            record_address(*record, operation, &survey->specimen->strands[survey->strand]);
        unsigned width = operation->facts->width;
        uint64_t bytes = (width >= LINE ? UINT64_MAX : ((uint64_t)1 << width) - 1)
                         << address % LINE;
        struct line *line = table_ensure(&survey->lines, address / LINE, sizeof *line);
        line->used[survey->strand] |= bytes;
        line->written[survey->strand] |= operation->stores ? bytes : 0;
        operation->facts->shared += survey->counting && is_falsely_shared(line);
    }
    survey->records += (double)count;
    return survey->records < MOST_RECORDS;
}

bool sharing_find(const struct specimen *specimen, double seconds)
{
    static const int order[] = {1, 0, 0};
    struct survey survey = {.specimen = specimen};
    for (size_t pass = 0; specimen->strand_count > 1 && pass < COUNT_OF(order); pass++) {
        const struct strand *strand = &specimen->strands[survey.strand = order[pass]];
        survey.counting = pass + 1 == COUNT_OF(order);
        survey.records = survey.iterations = 0;
        tracer_run(&specimen->body, strand,
                   strand->iterations < ITERATIONS ? strand->iterations : ITERATIONS, read_records,
                   &survey, seconds / 3);
    }
    table_free_values(&survey.lines);
    bool any = false;
    OPERATIONS_EACH (operation, &specimen->body) {
        operation->facts->shared /= fmax(survey.iterations, 1);
        any |= operation->facts->shared > 0;
    }
    return any;
}
