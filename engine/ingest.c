#include "engine/ingest.h"

#include "base/clock.h"
#include "base/hash.h"
#include "engine/jobs.h"
#include "engine/spool_folder.h"

/* Seconds without a report after which an agent is taken to have been killed, and after which its
 * job is no longer read again. A job may be suspended for long. */
static const double SILENT = 3600, ABANDONED = 7 * 86400;
enum { BATCH = 5000, MOST_COLUMNS = 1000, MOST_WARNINGS = 20 };

struct intake {
    struct ingest *ingest;
    const struct search_options *options;
    struct spool_folder folder;
    struct appraisal appraisal;
    struct bytes records;
    struct table users; /* their names */
    VEC(struct db_job) batch;
    struct arena arena, names;
    size_t obstacles;
};

/* What the files of one job have shown. */
struct tally {
    uint64_t digest;
    double written;
    bool open, blocked, damaged;
};

static uint64_t digest_with(uint64_t digest, uint64_t agent)
{
    return digest + hash_add(1, agent);
}

static void set_aside(struct intake *intake, const char *file, const char *fault)
{
    int reason = spool_folder_set_aside(&intake->folder, file);
    const char *path = intake->ingest->folder;
    intake->ingest->warn(
        reason ? arena_printf(&intake->arena, "%s/%s: %s; it cannot be set aside: %s", path, file,
                              fault, strerror(reason))
               : arena_printf(&intake->arena, "%s/%s: %s; it is set aside in %s/" SET_ASIDE_FOLDER,
                              path, file, fault, path));
}

/* No file that a record names may be opened: the reader may have more rights than the writer. */
static bool is_allowed(enum wire_type type)
{
    return type != WIRE_TYPE_object && type != WIRE_TYPE_sample && type != WIRE_TYPE_blame &&
           type != WIRE_TYPE_pace;
}

/* Returns why the file must be set aside, or NULL. A copy or a link under another name would count
 * twice. */
static const char *take_records(struct intake *intake, const char *file, bool *closed)
{
    struct evidence *evidence = &intake->appraisal.evidence;
    struct reader stream = wire_blob(&intake->records), frame;
    enum wire_type type;
    struct wire_opening opening;
    if (!wire_next(&stream, &type, &frame) || type != WIRE_TYPE_opening ||
        !wire_get_opening(frame, &opening) || !opening.name || strcmp(opening.name, file) != 0)
        return "it was written under another name";
    size_t node = evidence_add_node(evidence, opening.host);
    while (!stream.failed && wire_next(&stream, &type, &frame)) {
        *closed = type == WIRE_TYPE_closing;
        stream.failed |=
            !*closed && !(is_allowed(type) && evidence_take(evidence, node, type, frame));
    }
    return stream.failed ? "its records are damaged" : NULL;
}

static void take_file(struct intake *intake, struct spool_name name, struct tally *tally)
{
    intake->records.size = 0;
    struct spool_reading reading = spool_folder_read(&intake->folder, name, &intake->records);
    char *file = spool_name_write(name);
    bool closed = false;
    const char *fault = intake->records.size ? take_records(intake, file, &closed) : NULL;
    fault = reading.fault ? reading.fault : fault;
    if (fault)
        set_aside(intake, file, fault);
    else
        tally->digest = digest_with(tally->digest, name.agent);
    if (reading.obstacle && intake->obstacles++ < MOST_WARNINGS)
        intake->ingest->warn(arena_printf(&intake->arena, "cannot read %s/%s: %s",
                                          intake->ingest->folder, file, reading.obstacle));
    tally->blocked |= reading.obstacle != NULL;
    tally->damaged |= fault && reading.written > 0;
    tally->open |= !closed && !fault;
    tally->written = fmax(tally->written, reading.written);
    free(file);
}

static const char *user_named(struct intake *intake, uint32_t user)
{
    if (!table_get(&intake->users, user))
        table_put(&intake->users, user, (void *)jobs_user(user, &intake->names));
    return table_get(&intake->users, user);
}

static void judge(struct intake *intake, const struct spool_job *files, const struct tally *tally)
{
    struct appraisal *appraisal = &intake->appraisal;
    double started = INFINITY, ended = -INFINITY,
           age = clock_seconds(CLOCK_REALTIME) - tally->written;
    bool running = false;
    TABLE_EACH (const struct process, process, appraisal->evidence.processes) {
        const struct wire_process *facts = &process->facts;
        started = fmin(started, facts->started);
        ended = fmax(ended, facts->started + fmax(facts->lifetime + facts->paused, 0));
        running |= !facts->ended;
    }
    if (tally->damaged)
        evidence_note(&appraisal->evidence, NOTE_UNPROBED, "One of its spool files is damaged.");
    appraisal->evidence.watched = true;
    appraisal_evaluate(appraisal, ended - started);
    struct gaps gaps = gaps_find(
        appraisal->model, &appraisal->hypotheses,
        &(struct circumstances){.end = &(struct launch_end){0}, .census_only = true, .live = true});
    figure_list figures = {0};
    figures_evaluate_some(&appraisal->hypotheses, appraisal->model, jobs_reads_figure, &figures);
    struct db_job job = jobs_judge(appraisal, &gaps, &figures, &intake->arena);
    bool alive = running && tally->open && age < SILENT;
    if (strcmp(job.state, "time limit") != 0 && running)
        job.state = alive ? "running" : "cut short";
    job.spooled = (struct db_spooled){files->user, files->key, tally->digest,
                                      !tally->open || age > ABANDONED, ended};
    job.user = user_named(intake, files->user);
    job.started = started;
    job.ended = ended;
    VEC_PUSH(intake->batch, job);
    VEC_FREE(figures);
    VEC_FREE(gaps.notes);
}

static int take_job(struct intake *intake, const struct spool_job *files, struct error *error)
{
    struct appraisal *appraisal = &intake->appraisal;
    struct tally tally = {0};
    VEC_EACH (agent, files->agents)
        take_file(intake, (struct spool_name){files->user, files->key, *agent}, &tally);
    if (!tally.blocked && appraisal->evidence.processes.entries.count)
        judge(intake, files, &tally);
    if (appraisal->evidence.columns.count < MOST_COLUMNS) {
        appraisal_clear(appraisal);
        return 0;
    }
    appraisal_close(appraisal);
    return appraisal_open(appraisal, intake->options, NULL, NULL, error);
}

static int store_batch(struct intake *intake, struct db *db, struct error *error)
{
    int result =
        intake->batch.count ? db_put_jobs(db, intake->batch.items, intake->batch.count, error) : 0;
    intake->ingest->jobs += intake->batch.count;
    intake->batch.count = 0;
    arena_reset(&intake->arena);
    return result;
}

static bool is_known(const struct table *known, const struct spool_job *files)
{
    const struct db_spooled *job = table_get(known, db_spooled_key(files->user, files->key));
    uint64_t digest = 0;
    VEC_EACH (agent, files->agents)
        digest = digest_with(digest, *agent);
    return job && job->settled && job->digest == digest;
}

static int take_all(struct intake *intake, struct db *db, struct error *error)
{
    struct table known = {0};
    int result = db_read_spooled(db, &known, error);
    VEC_EACH (file, intake->folder.misnamed)
        set_aside(intake, *file, "its name is not that of a spool file");
    TABLE_EACH (const struct spool_job, files, intake->folder.jobs) {
        if (result == 0 && !is_known(&known, files))
            result = take_job(intake, files, error);
        if (result == 0 && intake->batch.count >= BATCH)
            result = store_batch(intake, db, error);
    }
    table_free_values(&known);
    return result < 0 ? -1 : store_batch(intake, db, error);
}

static int prune(struct intake *intake, struct db *db, struct error *error)
{
    struct table known = {0};
    int result = db_read_spooled(db, &known, error);
    VEC_EACH (entry, intake->folder.jobs.entries) {
        const struct db_spooled *job = table_get(&known, entry->key);
        if (result < 0 || !is_known(&known, entry->value) ||
            !(job->ended < intake->ingest->prune_before))
            continue;
        int reason = spool_folder_remove(&intake->folder, entry->value);
        if (reason)
            result = error_set(error, "cannot remove old files from %s: %s", intake->ingest->folder,
                               strerror(reason));
        intake->ingest->removed += !reason;
    }
    table_free_values(&known);
    return result;
}

int ingest_run(struct ingest *ingest, const struct search_options *options, struct db *db,
               struct error *error)
{
    struct intake intake = {.ingest = ingest, .options = options};
    bool done = spool_folder_open(&intake.folder, ingest->folder, error) == 0 &&
                appraisal_open(&intake.appraisal, options, NULL, NULL, error) == 0 &&
                take_all(&intake, db, error) == 0 &&
                (isnan(ingest->prune_before) || prune(&intake, db, error) == 0);
    appraisal_close(&intake.appraisal);
    spool_folder_close(&intake.folder);
    bytes_free(&intake.records);
    table_free(&intake.users);
    VEC_FREE(intake.batch);
    arena_free(&intake.arena);
    arena_free(&intake.names);
    return done ? 0 : -1;
}
