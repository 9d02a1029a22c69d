#include "db/write.h"

#include "db/statement.h"

#include "base/hash.h"
#include "base/secrets.h"
#include <zlib.h>

/* Runs a statement on the transaction's run. Without a transaction, it does nothing. */
#define PUT(db, name, ...) put(db, name, VALUES(INTEGER((db)->run), __VA_ARGS__))

static void put(struct db *db, const char *name, const struct db_value *values)
{
    if (db->run)
        db_execute(db, name, values);
}

/* With db->run at 0, SQLite picks a new id. */
static void put_run_row(struct db *db, const struct db_run *run)
{
    db_execute(db, "put_run",
               VALUES(INTEGER(db->run), TEXT(run->folder), TEXT(run->host), TEXT(run->strategy),
                      TEXT(run->job), INTEGER(run->pid), REAL(run->started), REAL(run->threshold),
                      TEXT(db_state_name(run->state)), INTEGER(run->exit_status),
                      INTEGER(run->launches), INTEGER(run->steps), INTEGER(run->ranks),
                      INTEGER(run->threads), INTEGER(run->nodes), REAL(run->wall_seconds),
                      REAL(run->core_seconds), INTEGER(run->calls), INTEGER(run->calls_examined),
                      INTEGER(run->calls_unmatched), REAL(run->overhead_seconds),
                      INTEGER(run->blind), TEXT(run->source), INTEGER(run->events)));
}

static void put_command(struct db *db, const char *const *command)
{
    struct arena arena = {0};
    size_t i = 0;
    for (command = secrets_mask_command(&arena, command); command && command[i]; i++)
        PUT(db, "put_argument", INTEGER(i), TEXT(command[i]));
    PUT(db, "trim_arguments", INTEGER(i));
    arena_free(&arena);
}

int db_add_run(struct db *db, struct db_run *run, struct error *error)
{
    db_start(db, DB_WRITE, DB_PATIENCE);
    put_run_row(db, run);
    int64_t id = db->run = db->failed ? 0 : sqlite3_last_insert_rowid(db->sqlite);
    put_command(db, run->command);
    if (db_finish(db, true, error) < 0)
        return -1;
    run->id = id;
    return 0;
}

int db_begin(struct db *db, int64_t run, double patience, struct error *error)
{
    db_start(db, DB_WRITE, patience);
    db->run = run;
    return db->failed ? db_finish(db, false, error) : 0;
}

int db_commit(struct db *db, struct error *error)
{
    return db_finish(db, true, error);
}

void db_put_run(struct db *db, const struct db_run *run)
{
    if (db->run)
        put_run_row(db, run);
    put_command(db, run->command);
}

void db_put_step(struct db *db, const struct db_step *step)
{
    PUT(db, "put_step", INTEGER(step->id), TEXT(step->program), INTEGER(step->ranks),
        INTEGER(step->threads), INTEGER(step->nodes), REAL(step->core_seconds));
}

void db_put_experiment(struct db *db, const struct db_experiment *experiment)
{
    PUT(db, "put_experiment", INTEGER(experiment->id), INTEGER(experiment->launch),
        TEXT(experiment->purpose), TEXT(experiment->reason), NUMBERS(experiment->places),
        REAL(experiment->start), REAL(experiment->seconds), INTEGER(experiment->events));
    size_t i = 0;
    for (; experiment->measured && experiment->measured[i]; i++)
        PUT(db, "put_measured", INTEGER(experiment->id), INTEGER(i), TEXT(experiment->measured[i]));
    PUT(db, "trim_measured", INTEGER(experiment->id), INTEGER(i));
}

void db_put_place(struct db *db, const struct db_place *place)
{
    PUT(db, "put_place", INTEGER(place->id), INTEGER(place->parent), TEXT(place->kind),
        TEXT(place->call), TEXT(place->function), TEXT(place->path), INTEGER(place->line),
        TEXT(place->object), TEXT(place->build_id), INTEGER(place->offset), TEXT(place->label));
}

void db_put_evidence(struct db *db, const struct db_evidence *evidence)
{
    PUT(db, "put_evidence", INTEGER(evidence->step), INTEGER(evidence->experiment),
        INTEGER(evidence->place), INTEGER(evidence->rank), TEXT(evidence->attribute),
        REAL(evidence->value), REAL(evidence->coverage), TEXT(evidence->basis));
}

void db_put_hypothesis(struct db *db, const struct db_hypothesis *hypothesis)
{
    PUT(db, "put_hypothesis", INTEGER(hypothesis->id), INTEGER(hypothesis->parent),
        INTEGER(hypothesis->step), INTEGER(hypothesis->place), TEXT(hypothesis->property),
        TEXT(hypothesis->status), TEXT(hypothesis->reason), REAL(hypothesis->severity),
        NUMBERS(hypothesis->experiments));
    for (size_t i = 0; i < hypothesis->input_count; i++)
        PUT(db, "put_input", INTEGER(hypothesis->id), INTEGER(i),
            TEXT(hypothesis->inputs[i].attribute), TEXT(hypothesis->inputs[i].value));
    PUT(db, "trim_inputs", INTEGER(hypothesis->id), INTEGER(hypothesis->input_count));
}

void db_put_total(struct db *db, const struct db_total *total)
{
    PUT(db, "put_total", TEXT(total->property), TEXT(total->description),
        INTEGER(total->observation), REAL(total->seconds), TEXT(total->not_measured));
}

void db_put_traffic(struct db *db, const struct db_traffic *traffic)
{
    PUT(db, "put_traffic", INTEGER(traffic->step), INTEGER(traffic->from), INTEGER(traffic->to),
        INTEGER(traffic->count), INTEGER(traffic->bytes));
}

void db_put_sizes(struct db *db, const struct db_sizes *sizes)
{
    PUT(db, "put_sizes", INTEGER(sizes->step), INTEGER(sizes->rank), INTEGER(sizes->least),
        INTEGER(sizes->count), INTEGER(sizes->bytes));
}

void db_put_file(struct db *db, size_t position, const struct db_file *file)
{
    uint64_t digest = hash_text(0, file->text);
    PUT(db, "put_text", INTEGER(digest), TEXT(file->text));
    PUT(db, "put_file", INTEGER(position), TEXT(file->name), TEXT(file->origin), INTEGER(digest));
}

void db_put_object(struct db *db, size_t position, const struct db_object *object)
{
    PUT(db, "put_object", TEXT(object->class), INTEGER(position), INTEGER(object->step),
        INTEGER(object->place), INTEGER(object->rank), TEXT(object->attributes));
}

void db_put_archive(struct db *db, const struct bytes *stream)
{
    uLongf size = compressBound(stream->size);
    struct bytes packed = {.data = xrealloc(NULL, size)};
    if (compress2(packed.data, &size, stream->data, stream->size, Z_BEST_SPEED) != Z_OK)
        db_fail(db, "there is no memory to pack the evidence");
    packed.size = size;
    PUT(db, "put_archive", INTEGER(stream->size), BLOB(&packed));
    bytes_free(&packed);
}

void db_clear_steps(struct db *db)
{
    static const char *const names[] = {"clear_steps",   "clear_evidence", "clear_hypotheses",
                                        "clear_inputs",  "clear_findings", "clear_call_paths",
                                        "clear_traffic", "clear_sizes"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put(db, names[i], VALUES(INTEGER(db->run)));
}

void db_clear_readings(struct db *db)
{
    put(db, "clear_readings", VALUES(INTEGER(db->run)));
}

static void put_finding(struct db *db, const struct db_finding *finding)
{
    PUT(db, "put_finding", INTEGER(finding->hypothesis), INTEGER(finding->observation),
        REAL(finding->severity), REAL(finding->seconds), REAL(finding->confidence),
        NUMBERS(finding->ranks), TEXT(finding->advice), INTEGER(finding->cause),
        NUMBERS(finding->cause_ranks), REAL(finding->cause_seconds),
        INTEGER(finding->cause_blocked), INTEGER(finding->cause_indirect), TEXT(finding->library),
        REAL(finding->library_share), TEXT(finding->tune));
    for (size_t i = 0; i < finding->path_count; i++)
        PUT(db, "put_call_path", INTEGER(finding->hypothesis), INTEGER(i),
            INTEGER(finding->paths[i].place), REAL(finding->paths[i].share));
    PUT(db, "trim_call_paths", INTEGER(finding->hypothesis), INTEGER(finding->path_count));
}

void db_set_findings(struct db *db, const struct db_finding *findings, size_t count)
{
    put(db, "withdraw_findings", VALUES(INTEGER(db->run)));
    for (size_t i = 0; i < count; i++)
        put_finding(db, &findings[i]);
}

void db_set_figures(struct db *db, const struct db_figure *figures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct db_figure *figure = &figures[i];
        PUT(db, "put_figure", INTEGER(i), TEXT(figure->section), TEXT(figure->name),
            INTEGER(figure->step), INTEGER(figure->rank), INTEGER(figure->place),
            REAL(figure->value), TEXT(figure->unit), TEXT(figure->note), TEXT(figure->title),
            TEXT(figure->group), INTEGER(figure->superseded));
    }
    PUT(db, "trim_figures", INTEGER(count));
}

void db_set_notes(struct db *db, const char *const *notes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUT(db, "put_note", INTEGER(i), TEXT(notes[i]));
    PUT(db, "trim_notes", INTEGER(count));
}
