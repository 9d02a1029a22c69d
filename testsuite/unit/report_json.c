#include "testsuite/unit/report_sample.h"

#include <jansson.h>

struct field {
    const char *path;  /* names and indexes, joined with dots */
    const char *value; /* as compact JSON; NULL if it must be missing */
};

static void as_json(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)options;
    report_json(out, snapshot);
}

static json_t *follow(json_t *value, const char *path)
{
    char *copy = xstrdup(path), *rest = copy;
    for (const char *name; (name = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, strtoul(name, NULL, 10))
                                     : json_object_get(value, name);
    free(copy);
    return value;
}

static void expect(struct db *db, const struct field *fields, size_t count)
{
    must_commit(db);
    char *text = render(as_json, must_read(db, 1), false);
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(document);
    for (size_t i = 0; i < count; i++) {
        char *value = json_dumps(follow(document, fields[i].path),
                                 JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(6));
        if (strcmp(value ? value : "", fields[i].value ? fields[i].value : "") != 0)
            fail_msg("%s is %s", fields[i].path, value ? value : "missing");
        free(value);
    }
    json_decref(document);
    free(text);
    db_close(db);
}

static void the_documented_fields_are_there(void **state)
{
    (void)state;
    static const struct field fields[] = {
        {"format", "1"},
        {"run.id", "1"},
        {"run.command", "[\"mpirun\",\"-np\",\"2\",\"./solver\"]"},
        {"run.exit_status", "0"},
        {"run.complete", "true"},
        {"run.launches", "1"},
        {"run.wall_seconds", "2.9"},
        {"run.core_seconds", "5.6"},
        {"run.steps", "1"},
        {"run.ranks", "2"},
        {"run.threads", "1"},
        {"run.nodes", "1"},
        {"run.job", "null"},
        {"run.events", "null"},
        {"run.started", "\"2023-11-14T22:13:20Z\""},
        {"experiments.0.launch", "1"},
        {"experiments.0.purpose", "\"census\""},
        {"experiments.1.measured", "[\"MpiSite.late_sender\"]"},
        {"findings.0.id", "2"},
        {"findings.0.parent", "1"},
        {"findings.0.step", "1"},
        {"findings.0.property", "\"LateSender\""},
        {"findings.0.kind", "\"problem\""},
        {"findings.0.severity", "0.36"},
        {"findings.0.seconds", "2.0"},
        {"findings.0.confidence", "0.95"},
        {"findings.0.where.call", "\"MPI_Wait\""},
        {"findings.0.where.function", "\"halo\""},
        {"findings.0.where.file", "\"halo.c\""},
        {"findings.0.where.line", "42"},
        {"findings.0.where.object", "\"solver\""},
        {"findings.0.ranks", "[1]"},
        {"findings.0.cause.function", "\"forces\""},
        {"findings.0.cause.file", "\"forces.c\""},
        {"findings.0.cause.line", "17"},
        {"findings.0.cause.ranks", "[0]"},
        {"findings.0.cause.path", "[\"main\",\"step\"]"},
        {"findings.0.advice", "\"spread the work evenly\""},
        {"findings.0.experiments", "[1,3]"},
        {"findings.1.property", "\"HotSpot\""},
        {"findings.1.kind", "\"observation\""},
        {"findings.1.parent", "null"},
        {"findings.1.cause", "null"},
        {"totals", "{\"LateSender\":2.1,\"LateReceiver\":0.0}"},
        {"messages", "[{\"from\":0,\"to\":1,\"count\":1500,\"bytes\":48000000000}]"},
        {"not_measured", "[]"},
    };
    expect(begin_sample(sample_run()), fields, COUNT_OF(fields));
}

static void unknown_is_null_and_bad_bytes_are_replaced(void **state)
{
    (void)state;
    static const struct field fields[] = {
        {"run.command_line",
         "\"\\\"$(printf 'caf\\\\351')\\\" \\\"$(printf 'caf\xc3\xa9')${IFS#??}\\\"\""},
        {"run.command", "[\"caf?\",\"caf\xc3\xa9\\n\"]"},
        {"run.exit_status", "null"},
        {"run.complete", "false"},
        {"run.state", "\"running\""},
        {"run.core_seconds", "null"},
        {"findings.0.where.function", "null"},
        {"findings.0.where.line", "null"},
        {"totals.LateRoot", NULL},
        {"totals.LateSender", "1.0"},
        {"not_measured.0", "{\"property\":\"LateSender\",\"reason\":\"in part\"}"},
        {"not_measured.1.property", "\"LateRoot\""},
        {"notes", "[\"??\"]"},
    };
    struct db_run run = sample_run();
    run.command = WORDS("caf\xe9", "caf\xc3\xa9\n");
    run.state = DB_RUNNING;
    run.exit_status = -1;
    run.core_seconds = INFINITY;
    struct db *db = begin_sample(run);
    db_put_place(db, &(struct db_place){.id = AT_WAIT});
    db_put_total(db, &(struct db_total){"LateRoot", NULL, false, NAN, "no budget"});
    db_put_total(db, &(struct db_total){"LateSender", NULL, false, 1, "in part"});
    db_set_notes(db, WORDS("\xc0\x80"), 1);
    expect(db, fields, COUNT_OF(fields));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_documented_fields_are_there),
        SCRATCH_TEST(unknown_is_null_and_bad_bytes_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
