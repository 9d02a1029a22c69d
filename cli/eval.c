#include "agents/match/sample.h"
#include "asl/suggest.h"
#include "cli/cli.h"
#include "cli/knowledge.h"
#include "cli/output.h"
#include "db/archive.h"
#include "engine/offline.h"
#include "report/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_REMARKS = 20, WIDEST_PLACE = 56 };

struct job {
    const struct options *options;
    struct db *db;
    struct db_snapshot *snapshot;
    struct db_archive archive;
    struct knowledge knowledge;
    struct patterns *patterns;
    struct words words;
};

/* The run's own files count unless others are given, which may be later versions of them. */
static int load_knowledge(struct job *job)
{
    const struct options *options = job->options;
    VEC(struct asl_source) sources = {0};
    VEC_EACH (file, job->archive.files) {
        bool adapter = strcmp(file->origin, "adapter") == 0;
        if (adapter || (strcmp(file->origin, "user") == 0 && !options->properties.count))
            VEC_PUSH(sources, (struct asl_source){file->name, file->text, strlen(file->text),
                                                  adapter ? ASL_ADAPTER : ASL_USER});
    }
    struct asl_request request = {.sources = sources.items,
                                  .source_count = sources.count,
                                  .query = {"--print", options->print,
                                            options->print ? strlen(options->print) : 0, ASL_USER}};
    int status = knowledge_load(&job->knowledge, options, &request);
    VEC_FREE(sources);
    return status;
}

static struct replayed replay(void *context, int pattern, const struct wire_sample *sample)
{
    const struct job *job = context;
    bool is_time = job->knowledge.program->patterns[pattern].value.type.time > 0;
    struct estimate estimate = call_sample_replay(job->patterns, pattern, is_time, sample);
    return (struct replayed){estimate.value, estimate.blind, estimate.examined.seconds,
                             estimate.examined.calls};
}

/* With `search`, also for a run that is a trace's. */
static const char *command_for(struct job *job, bool search)
{
    const struct db_run *run = &job->snapshot->run;
    name_list words = {0};
    VEC_PUSH(words, "sounder");
    VEC_PUSH(words, run->source && !search ? "analyze" : "search");
    VEC_EACH (path, job->options->properties) {
        VEC_PUSH(words, "--properties");
        VEC_PUSH(words, *path);
    }
    VEC_EACH (path, job->options->adapters) {
        VEC_PUSH(words, "--adapter");
        VEC_PUSH(words, *path);
    }
    if (!run->source || search)
        VEC_PUSH(words, "--");
    for (const char *const *word = run->source && search ? (const char *const[]){"COMMAND", NULL}
                                                         : run->command;
         *word; word++)
        VEC_PUSH(words, *word);
    VEC_PUSH(words, NULL);
    const char *command = words_command(&job->words, words.items);
    VEC_FREE(words);
    return command;
}

static void write_remarks(const struct options *options, remark_list remarks)
{
    struct page page = {.out = stdout};
    size_t count = options->all || remarks.count < MOST_REMARKS ? remarks.count : MOST_REMARKS,
           width = 0;
    for (size_t i = 0; i < count; i++)
        if (strlen(remarks.items[i].where) > width &&
            strlen(remarks.items[i].where) <= WIDEST_PLACE)
            width = strlen(remarks.items[i].where);
    for (size_t i = 0; i < count; i++)
        page_row(&page, remarks.items[i].where, (int)width + 3, "%s", remarks.items[i].text);
    if (count < remarks.count)
        page_line(&page, "and %zu more, which --all shows", remarks.count - count);
    if (!remarks.count)
        page_line(&page, "The run has no object of that class.");
    VEC_FREE(remarks);
}

static int find_property(const struct asl_program *program, const char *name)
{
    int index = asl_find_property(program, name);
    struct suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < program->property_count; i++)
        asl_consider(&suggestion, program->properties[i].name);
    if (index < 0 && suggestion.best)
        cli_fail(0, "unknown property '%s'; did you mean '%s'?", name, suggestion.best);
    else if (index < 0)
        cli_fail(0, "unknown property '%s'; `sounder properties` lists them", name);
    return index;
}

static void write_verdict(struct words *words, struct page *page, const char *name, int column)
{
    const struct db_snapshot *result = words->snapshot;
    size_t tried = 0, holding = 0, listed = 0;
    VEC_EACH (hypothesis, result->hypotheses) {
        bool own = strcmp(hypothesis->property, name) == 0;
        tried += own;
        holding += own && (strcmp(hypothesis->status, "holds") == 0 ||
                           strcmp(hypothesis->status, "superseded") == 0);
    }
    VEC_EACH (finding, result->findings)
        listed += strcmp(db_find_hypothesis(result, finding->hypothesis)->property, name) == 0;
    VEC_EACH (total, result->totals) {
        if (strcmp(total->property, name) != 0)
            continue;
        const char *cost =
            holding && !isnan(total->seconds)
                ? words_format(
                      words, ", for %s",
                      words_cost(words, total->seconds / result->run.core_seconds, total->seconds))
                : "";
        if (total->not_measured && isnan(total->seconds) && !holding)
            page_row(page, name, column, "not measured: %s", total->not_measured);
        else
            page_row(page, name, column, "holds at %zu of %s%s%s%s%s", holding,
                     words_count(words, tried, "place"), cost,
                     listed || !tried ? ""
                                      : words_format(words, "; --why" TIE "%s says more", name),
                     total->not_measured ? "; partly measured: " : "",
                     total->not_measured ? total->not_measured : "");
    }
}

static bool is_own(const struct asl_program *program, const char *name)
{
    int index = asl_find_property(program, name);
    return index >= 0 && program->properties[index].own;
}

/* Where the files have properties, the text is about those alone. */
static void write_own(struct words *words, const struct asl_program *program, size_t width)
{
    struct db_snapshot *result = words->snapshot;
    size_t kept = 0;
    VEC_EACH (finding, result->findings)
        if (is_own(program, db_find_hypothesis(result, finding->hypothesis)->property))
            result->findings.items[kept++] = *finding;
    result->findings.count = kept;
    report_findings(stdout, result, words->options);
    struct page page = {.out = stdout, .lines = 1};
    page_gap(&page);
    for (size_t i = 0; i < program->property_count; i++)
        if (program->properties[i].own)
            write_verdict(words, &page, program->properties[i].name, (int)width + 3);
}

static int show_result(struct job *job, struct review *review)
{
    const struct options *options = job->options;
    const struct asl_program *program = job->knowledge.program;
    struct error error;
    struct db_snapshot *result = review_result(review, &error);
    if (!result)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    size_t width = 0;
    for (size_t i = 0; i < program->property_count; i++)
        if (program->properties[i].own && strlen(program->properties[i].name) > width)
            width = strlen(program->properties[i].name);
    struct report_options how = {.all = options->all, .unstored = true};
    bool asked = options->print || options->why,
         silent = asked || (options->json && output_is_standard(options->json));
    int status = cli_write_reports(options, result, silent || width ? NULL : report_text, &how);
    struct words words = {.snapshot = result, .options = &how};
    if (!status && !silent && width)
        write_own(&words, program, width);
    arena_free(&words.arena);
    db_snapshot_destroy(result);
    return status;
}

static int evaluate(struct job *job)
{
    const struct options *options = job->options;
    const struct asl_program *program = job->knowledge.program;
    int why = options->why ? find_property(program, options->why) : 0;
    if (why < 0)
        return EXIT_UNUSABLE;
    job->patterns = patterns_create(program);
    struct error error;
    struct review_request request = {job->snapshot,
                                     job->archive.stream,
                                     command_for(job, false),
                                     command_for(job, true),
                                     replay,
                                     job,
                                     0};
    struct review *review = review_create(&(struct search_options){.program = program,
                                                                   .strategy = options->strategy,
                                                                   .threshold = options->threshold},
                                          job->db, &request, &error);
    if (!review)
        return cli_fail(EXIT_UNUSABLE, "run %" PRId64 ": %s", job->snapshot->run.id, error.text);
    if (options->print)
        write_remarks(options, review_query(review));
    if (options->why)
        write_remarks(options, review_why(review, why));
    for (const char *const *lack = review_lacks(review, options->why ? why : -1); *lack; lack++)
        page_row(&(struct page){.out = stdout}, "Not measured:", (int)strlen("Not measured: "),
                 "%s", *lack);
    int status = options->json || !(options->print || options->why) ? show_result(job, review) : 0;
    review_destroy(review);
    return status;
}

static int run(const struct options *options)
{
    struct job job = {.options = options};
    struct error error;
    int status = EXIT_UNUSABLE;
    job.snapshot = cli_read_run(options, &job.db);
    if (job.snapshot && db_read_archive(job.db, job.snapshot->run.id, &job.archive, &error) < 0)
        cli_fail(0, "%s", error.text);
    else if (job.snapshot && (status = load_knowledge(&job)) == 0)
        status = evaluate(&job);
    patterns_destroy(job.patterns);
    knowledge_free(&job.knowledge);
    arena_free(&job.words.arena);
    db_archive_free(&job.archive);
    db_snapshot_destroy(job.snapshot);
    db_close(job.db);
    return status;
}

const struct command command_eval = {
    .name = "eval",
    .usage = "[RUN]",
    .summary = "evaluate properties on a stored run, without running anything",
    .details = "Evaluates the library and the files of --properties on the evidence of a stored "
               "run, by default the "
               "latest. Without such files, the run's own are used. Where evidence is missing, it "
               "names the "
               "attribute and the command that would collect it. The database is not changed.",
    .options = OPTION(ALL) | OPTION(JOB) | OPTION(JSON) | FILE_LISTS | OPTION(THRESHOLD) |
               OPTION(STRATEGY) | OPTION(PRINT) | OPTION(WHY),
    .unset = OPTION(JSON),
    .most = 1,
    .run = run,
};
