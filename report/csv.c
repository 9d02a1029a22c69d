/* Findings and statistics for spreadsheets, after RFC 4180. Unknown values are empty. */
#include "report/markup.h"
#include "report/names.h"
#include "report/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void write_ranks(FILE *out, struct db_numbers ranks)
{
    fputc(',', out);
    for (size_t i = 0; i < ranks.count; i++)
        fprintf(out, "%s%d", i ? " " : "", ranks.items[i]);
}

static void write_code(FILE *out, const struct db_place *place)
{
    markup_csv_text(out, !place ? NULL : place->label ? place->label : place->function);
    markup_csv_text(out, place ? names_last_part(place->path) : NULL);
    markup_csv_number(out, place && place->line ? (double)place->line : NAN);
}

void report_csv(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)options;
    fputs("id,parent,step,property,kind,severity,seconds,confidence,call,function,file,line,ranks,"
          "cause_function,cause_file,cause_line,cause_ranks,advice\r\n",
          out);
    VEC_EACH (finding, snapshot->findings) {
        const struct db_hypothesis *hypothesis = db_find_hypothesis(snapshot, finding->hypothesis);
        const struct db_place *place = db_find_place(snapshot, hypothesis->place);
        fprintf(out, "%" PRId64, finding->id);
        markup_csv_number(out, finding->parent ? (double)finding->parent : NAN);
        markup_csv_number(out, hypothesis->step);
        markup_csv_text(out, hypothesis->property);
        markup_csv_text(out, finding->observation ? "observation" : "problem");
        markup_csv_number(out, finding->severity);
        markup_csv_number(out, finding->seconds);
        markup_csv_number(out, finding->confidence);
        markup_csv_text(out, place ? place->call : NULL);
        write_code(out, place);
        write_ranks(out, finding->ranks);
        write_code(out, db_find_place(snapshot, finding->cause));
        write_ranks(out, finding->cause_ranks);
        markup_csv_text(out, finding->advice);
        fputs("\r\n", out);
    }
}

static void write_statistic(FILE *out, const char *table, const char *function,
                            const double numbers[6])
{
    fputs(table, out);
    markup_csv_text(out, function);
    for (size_t i = 0; i < 6; i++)
        markup_csv_number(out, numbers[i]);
    fputs("\r\n", out);
}

void statistics_csv(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)options;
    fputs("table,function,rank,to,least_bytes,count,seconds,bytes\r\n", out);
    VEC_EACH (usage, snapshot->usages)
        write_statistic(out, "function", usage->name,
                        (const double[]){usage->rank, NAN, NAN, usage->calls, usage->seconds, NAN});
    VEC_EACH (size, snapshot->sizes)
        write_statistic(out, "size", NULL,
                        (const double[]){NAN, NAN, (double)size->least, (double)size->count, NAN,
                                         (double)size->bytes});
    VEC_EACH (pair, snapshot->messages)
        write_statistic(out, "pair", NULL,
                        (const double[]){pair->from, pair->to, NAN, (double)pair->count, NAN,
                                         (double)pair->bytes});
}
