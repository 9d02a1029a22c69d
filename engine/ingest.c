#include "engine/ingest.h"

#include "base/clock.h"
#include "base/hash.h"
#include "engine/jobs.h"
#include "engine/spool_folder.h"

#include <pthread.h>
#include <sched.h>

/* Seconds without a report after which an agent is taken to have been killed, and after which its
 * job is no longer read again. A job may be suspended for long. */
static const double SILENT = 3600, ABANDONED = 7 * 86400;
enum { BATCH = 5000, MOST_COLUMNS = 1000, MOST_WARNINGS = 20, MOST_THREADS = 8 };

/* What the threads share. */
struct work {
    struct ingest *ingest;
    const struct search_options *options;
    struct spool_folder folder;
    VEC(const struct spool_job *) jobs;
    _Atomic size_t next, obstacles;
    pthread_mutex_t lock; /* for the rest, and for the request */
    struct db *db;
    struct table users; /* their names */
    struct arena names;
    struct error *error;
    _Atomic bool failed;
};

/* One thread's. */
struct intake {
    struct work *work;
    pthread_t thread;
    struct appraisal appraisal;
    struct bytes records;
    VEC(struct db_job) batch;
    struct arena arena;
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

static void warn(struct work *work, char *text)
{
    pthread_mutex_lock(&work->lock);
    work->ingest->warn(text);
    pthread_mutex_unlock(&work->lock);
    free(text);
}

static void set_aside(struct work *work, const char *file, const char *fault)
{
    int reason = spool_folder_set_aside(&work->folder, file);
    const char *path = work->ingest->folder;
    warn(work, reason ? xprintf("%s/%s: %s; it cannot be set aside: %s", path, file, fault,
                                strerror(reason))
                      : xprintf("%s/%s: %s; it is set aside in %s/" SET_ASIDE_FOLDER, path, file,
                                fault, path));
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
    struct work *work = intake->work;
    intake->records.size = 0;
    struct spool_reading reading = spool_folder_read(&work->folder, name, &intake->records);
    char *file = spool_name_write(name);
    bool closed = false;
    const char *fault = intake->records.size ? take_records(intake, file, &closed) : NULL;
    fault = reading.fault ? reading.fault : fault;
    if (fault)
        set_aside(work, file, fault);
    else
        tally->digest = digest_with(tally->digest, name.agent);
    if (reading.obstacle && work->obstacles++ < MOST_WARNINGS)
        warn(work, xprintf("cannot read %s/%s: %s", work->ingest->folder, file, reading.obstacle));
    tally->blocked |= reading.obstacle != NULL;
    tally->damaged |= fault && reading.written > 0;
    tally->open |= !closed && !fault;
    tally->written = fmax(tally->written, reading.written);
    free(file);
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
    job.started = started;
    job.ended = ended;
    VEC_PUSH(intake->batch, job);
    VEC_FREE(figures);
    VEC_FREE(gaps.notes);
}

static void fail(struct work *work, const struct error *error)
{
    if (!work->failed)
        error_set(work->error, "%s", error->text);
    work->failed = true;
}

static void store_batch(struct intake *intake)
{
    struct work *work = intake->work;
    struct error error;
    pthread_mutex_lock(&work->lock);
    VEC_EACH (job, intake->batch) {
        if (!table_get(&work->users, job->spooled.user))
            table_put(&work->users, job->spooled.user,
                      (void *)jobs_user(job->spooled.user, &work->names));
        job->user = table_get(&work->users, job->spooled.user);
    }
    if (intake->batch.count &&
        db_put_jobs(work->db, intake->batch.items, intake->batch.count, &error) < 0)
        fail(work, &error);
    pthread_mutex_unlock(&work->lock);
    intake->batch.count = 0;
    arena_reset(&intake->arena);
}

/* The appraisal is kept from job to job, unless a file has filled it with strange attributes. */
static void take_job(struct intake *intake, const struct spool_job *files)
{
    struct appraisal *appraisal = &intake->appraisal;
    struct error error;
    if (!appraisal->binding &&
        appraisal_open(appraisal, intake->work->options, NULL, NULL, &error) < 0) {
        pthread_mutex_lock(&intake->work->lock);
        fail(intake->work, &error);
        pthread_mutex_unlock(&intake->work->lock);
        return;
    }
    struct tally tally = {0};
    VEC_EACH (agent, files->agents)
        take_file(intake, (struct spool_name){files->user, files->key, *agent}, &tally);
    if (!tally.blocked && appraisal->evidence.processes.entries.count)
        judge(intake, files, &tally);
    if (appraisal->evidence.columns.count < MOST_COLUMNS)
        appraisal_clear(appraisal);
    else
        appraisal_close(appraisal);
}

static void *take_jobs(void *context)
{
    struct intake *intake = context;
    struct work *work = intake->work;
    for (size_t index; !work->failed && (index = work->next++) < work->jobs.count;) {
        take_job(intake, work->jobs.items[index]);
        if (intake->batch.count >= BATCH)
            store_batch(intake);
    }
    store_batch(intake);
    appraisal_close(&intake->appraisal);
    bytes_free(&intake->records);
    VEC_FREE(intake->batch);
    arena_free(&intake->arena);
    return NULL;
}

static bool is_known(const struct table *known, const struct spool_job *files)
{
    const struct db_spooled *job = table_get(known, db_spooled_key(files->user, files->key));
    uint64_t digest = 0;
    VEC_EACH (agent, files->agents)
        digest = digest_with(digest, *agent);
    return job && job->settled && job->digest == digest;
}

static int take_all(struct work *work)
{
    struct table known = {0};
    work->failed = db_read_spooled(work->db, &known, work->error) < 0;
    VEC_EACH (file, work->folder.misnamed)
        set_aside(work, *file, "its name is not that of a spool file");
    TABLE_EACH (const struct spool_job, files, work->folder.jobs)
        if (!is_known(&known, files))
            VEC_PUSH(work->jobs, files);
    table_free_values(&known);

    struct intake intakes[MOST_THREADS];
    cpu_set_t cpus;
    int wanted = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1, threads = 1;
    for (int i = 0; i < MOST_THREADS; i++)
        intakes[i] = (struct intake){.work = work};
    while (threads < wanted && threads < MOST_THREADS &&
           pthread_create(&intakes[threads].thread, NULL, take_jobs, &intakes[threads]) == 0)
        threads++;
    take_jobs(intakes);
    while (--threads)
        pthread_join(intakes[threads].thread, NULL);
    return work->failed ? -1 : 0;
}

static int prune(struct work *work)
{
    struct table known = {0};
    struct db_jobs selected = {0};
    int result = db_read_spooled(work->db, &known, work->error) < 0
                     ? -1
                     : db_read_jobs(work->db, work->ingest->filter, &selected, work->error);
    VEC_EACH (job, selected.list) {
        const struct spool_job *files =
            table_get(&work->folder.jobs, db_spooled_key(job->spooled.user, job->spooled.key));
        if (result < 0 || job->run || !files || !is_known(&known, files) ||
            !(job->ended < work->ingest->prune_before))
            continue;
        int reason = spool_folder_remove(&work->folder, files);
        if (reason)
            result = error_set(work->error, "cannot remove old files from %s: %s",
                               work->ingest->folder, strerror(reason));
        work->ingest->removed += !reason;
    }
    db_jobs_free(&selected);
    table_free_values(&known);
    return result;
}

int ingest_run(struct ingest *ingest, const struct search_options *options, struct db *db,
               struct error *error)
{
    struct work work = {ingest, options, .lock = PTHREAD_MUTEX_INITIALIZER, .db = db,
                        .error = error};
    bool done = spool_folder_open(&work.folder, ingest->folder, error) == 0 &&
                take_all(&work) == 0 && (isnan(ingest->prune_before) || prune(&work) == 0);
    spool_folder_close(&work.folder);
    VEC_FREE(work.jobs);
    table_free(&work.users);
    arena_free(&work.names);
    return done ? 0 : -1;
}
