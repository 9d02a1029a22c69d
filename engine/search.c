/* The loop: measure, evaluate the hypotheses, store, plan. */
#include "engine/search.h"

#include "agents/wire/job.h"
#include "agents/wire/reach.h"
#include "base/clock.h"
#include "base/process.h"
#include "db/archive.h"
#include "engine/appraisal.h"
#include "engine/delivery.h"
#include "engine/following.h"
#include "engine/inquiry.h"
#include "engine/jobs.h"
#include "engine/series.h"
#include "engine/server.h"
#include "engine/store.h"
#include "engine/stream.h"
#include "engine/tools.h"

#include <unistd.h>

/* Seconds between two looks at the census when no experiment runs; the pause grows with the run. */
static const double SHORTEST_PAUSE = 0.15, LONGEST_PAUSE = 2, PAUSE_SHARE = 0.15;
static const double ROUND_SHARE = 0.01; /* of a pause, that storing and planning may take */
/* Over its budget, a search pauses for up to this share of its age; a live view keeps it brisker.
 */
static const double THRIFTY_SHARE = 0.7, THRIFTY_FROM = 1.2, LONGEST_THRIFTY_PAUSE = 10;
static const double WATCH_PAUSE = 10, LONGEST_WATCH_PAUSE = 300;
/* For reports that are due, and for each node's on top. */
static const double AGENT_PATIENCE = 2, NODE_PATIENCE = 5e-3;
enum { CLOSING_EXPERIMENTS = 6 };

struct search {
    const struct search_options *options;
    struct appraisal appraisal;
    struct planner planner;
    struct desk desk;
    struct delivery delivery;
    struct server *server;
    struct store *store;
    struct launch *launch;
    struct launch_end end;
    struct circumstances circumstances;
    struct db_run run;
    double started, cpu_at_start;
    struct spending spent; /* by the time that the program ended */
    int standing;          /* its experiment */
    bool stopped;          /* by a signal, during a further launch */
    int64_t window_events; /* examined by all experiments but that */
};

static void put_numbers(struct bytes *bytes, const int *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes_put_uint(bytes, (uint64_t)items[i]);
}

static void give_order(struct search *search, const struct experiment *experiment, bool standing)
{
    struct bytes places = {0}, patterns = {0}, causes = {0};
    VEC_EACH (place, experiment->places)
        VEC_EACH (address, (*place)->addresses)
            bytes_put_uint(&places, (*address)->key);
    put_numbers(&patterns, experiment->patterns.items, experiment->patterns.count);
    put_numbers(&causes, experiment->causes.items, experiment->causes.count);
    server_order(search->server, (struct wire_order){.experiment = (uint64_t)experiment->id,
                                                     .standing = standing,
                                                     .past = experiment->past,
                                                     .closing = search->circumstances.end != NULL,
                                                     .seconds = experiment->seconds,
                                                     .hertz = experiment->hertz,
                                                     .quota = (uint64_t)experiment->quota,
                                                     .places = wire_blob(&places),
                                                     .patterns = wire_blob(&patterns),
                                                     .causes = wire_blob(&causes)});
    bytes_free(&places);
    bytes_free(&patterns);
    bytes_free(&causes);
}

static struct spending spending_of(const struct search *search)
{
    struct spending spending = {.rest =
                                    clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - search->cpu_at_start};
    VEC_EACH (node, search->appraisal.evidence.nodes) {
        spending.census += node->done.census_cost;
        spending.rest += node->done.cost;
        spending.examined += (double)node->done.examined;
    }
    if (search->appraisal.model)
        VEC_EACH (step, search->appraisal.model->steps)
            TABLE_EACH (const struct place, site, (*step)->sites)
                spending.calls += cell_of(&site->cells, search->appraisal.model->calls)->value;
    return spending;
}

/* Serves the agents until `deadline`, or with `for_reports` until they have all reported. Returns
 * early when the command ends. */
static void attend(struct search *search, double deadline, bool for_reports)
{
    bool running = !search->circumstances.end;
    while (clock_now() < deadline && !(for_reports && server_is_answered(search->server))) {
        if (server_attend(search->server, running ? launch_descriptor(search->launch) : -1,
                          deadline) &&
            launch_attend(search->launch, &search->end)) {
            search->circumstances.end = &search->end;
            search->run.wall_seconds = clock_now() - search->started;
            return;
        }
    }
}

/* An experiment without an id only fetches the census. */
static void measure(struct search *search, const struct experiment *experiment)
{
    double start = clock_now(), examined = spending_of(search).examined;
    if (experiment->id)
        store_experiment(search->store, experiment, start - search->started);
    give_order(search, experiment, false);
    attend(search,
           start + experiment->seconds + AGENT_PATIENCE +
               NODE_PATIENCE * (double)search->appraisal.evidence.nodes.count,
           true);
    if (experiment->id) {
        int64_t events = (int64_t)(spending_of(search).examined - examined);
        search->window_events += events;
        store_experiment_end(search->store, experiment->id, clock_now() - search->started, events);
    }
}

/* Until a rank has come through MPI_Init, the processes look like those of a serial program. */
static void evaluate(struct search *search)
{
    struct appraisal *appraisal = &search->appraisal;
    const struct model *model = appraisal->model;
    bool serial = model && model->steps.count && !model->steps.items[0]->world;
    if (!search->circumstances.end)
        search->run.wall_seconds = clock_now() - search->started;
    if (serial && (appraisal->evidence.ranks.entries.count || search->circumstances.end)) {
        hypotheses_clear(&appraisal->hypotheses);
        store_forget_steps(search->store, appraisal->evidence.ranks.entries.count > 0);
    }
    appraisal_evaluate(appraisal, search->run.wall_seconds);
    search->desk.model = search->appraisal.model;
    search->desk.ended = search->circumstances.end;
    search->desk.affordable =
        planner_debt(&search->planner, search->appraisal.model, spending_of(search)) < 0;
    inquiries_plan(&search->desk);
}

static int commit(struct search *search, bool final, struct error *error)
{
    struct db_run *run = &search->run;
    search->circumstances.spans_nodes = server_admits_other_nodes(search->server);
    struct gaps gaps =
        gaps_find(search->appraisal.model, &search->appraisal.hypotheses, &search->circumstances);
    struct spending spending = spending_of(search);
    run->calls = (int64_t)spending.calls;
    run->calls_examined = (int64_t)spending.examined;
    run->calls_unmatched = 0;
    VEC_EACH (node, search->appraisal.evidence.nodes)
        run->calls_unmatched += (int64_t)node->done.unmatched;
    if (search->circumstances.end)
        spending = search->spent;
    run->overhead_seconds = spending.census + spending.rest;
    if (final) {
        run->state = gaps.interrupted ? DB_INTERRUPTED : DB_COMPLETE;
        run->exit_status = search->end.exit_status;
    }
    store_experiment_end(search->store, CENSUS_EXPERIMENT, run->wall_seconds, 0);
    store_experiment_end(search->store, search->standing, run->wall_seconds,
                         run->calls_examined - search->window_events);
    figure_list figures = {0};
    if (!gaps.blind || search->appraisal.model->evidence->ranks.entries.count)
        figures_evaluate(&search->appraisal.hypotheses, search->appraisal.model, &figures);
    inquiries_figures(&search->desk, &figures);
    int status;
    do {
        struct db *db = delivery_begin(&search->delivery, run, error);
        status =
            db ? store_commit(search->store, run, search->appraisal.model, &gaps, &figures, error)
               : -1;
        if (final && status == 0 && search->options->watch)
            status = jobs_store_watched(&search->appraisal, &gaps, &figures, run, db, error);
    } while (delivery_end(&search->delivery, run, &status, error));
    VEC_FREE(figures);
    VEC_FREE(gaps.notes);
    return status;
}

/* `cost` is what the last round took to store and to plan. */
static double pause_after(const struct search *search, double cost)
{
    const struct search_options *options = search->options;
    double age = clock_now() - search->started,
           pause = fmax(PAUSE_SHARE * age, fmin(cost / ROUND_SHARE, age));
    if (options->watch)
        return fmin(fmax(pause, WATCH_PAUSE), LONGEST_WATCH_PAUSE);
    pause = fmin(fmax(pause, SHORTEST_PAUSE), LONGEST_PAUSE);
    if (age < THRIFTY_FROM || !search->appraisal.model)
        return pause;
    double debt = planner_debt(&search->planner, search->appraisal.model, spending_of(search));
    return fmax(pause, fmin(fmin(debt, THRIFTY_SHARE) * age,
                            options->observe ? LONGEST_PAUSE : LONGEST_THRIFTY_PAUSE));
}

static struct db *latest_db(const struct search *search)
{
    return search->delivery.substitute ? search->delivery.substitute : search->delivery.db;
}

static void follow_program(struct search *search)
{
    struct experiment experiment = {0};
    double cost = 0;
    while (!search->circumstances.end) {
        if (!experiment.id)
            attend(search, clock_now() + pause_after(search, cost), false);
        if (!search->circumstances.end)
            measure(search, &experiment);
        bool finished = experiment.id;
        experiment_free(&experiment);
        if (search->circumstances.end)
            break;
        evaluate(search);
        following_extend(search->server, search->appraisal.model, false);
        cost = -clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
        planner_next(&search->planner, search->appraisal.model, spending_of(search), false,
                     &experiment);
        /* The census alone can wait for the next experiment's end, and a busy database gets it all
         * with a later commit. */
        if (finished || !experiment.id || search->options->observe ||
            search->run.wall_seconds < THRIFTY_FROM)
            commit(search, false, NULL);
        if (search->options->observe && search->run.id)
            search->options->observe(latest_db(search), search->run.id,
                                     experiment.id ? experiment.purpose : NULL, experiment.reason);
        cost += clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    }
    if (search->options->observe)
        search->options->observe(NULL, 0, NULL, NULL);
}

/* The agents still have the ranks' last calls, so the search can refine what it has not had time
 * for. */
static void close_search(struct search *search)
{
    struct experiment experiment = {0};
    server_attend(search->server, -1, 0);
    for (int i = 0; i <= CLOSING_EXPERIMENTS; i++) {
        measure(search, &experiment);
        experiment_free(&experiment);
        if (!i)
            search->spent = spending_of(search);
        evaluate(search);
        if (!i && following_extend(search->server, search->appraisal.model, true)) {
            measure(search, &experiment);
            evaluate(search);
        }
        search->circumstances.unanswered = !server_is_answered(search->server);
        if (search->circumstances.unanswered ||
            !planner_next(&search->planner, search->appraisal.model, spending_of(search), true,
                          &experiment))
            break;
    }
    experiment_free(&experiment);
}

/* Why the command cannot be started again for the tool, or NULL. The caller frees it. */
static char *obstacle_to(const struct search *search, const struct tool *tool)
{
    if (search->run.launches >= search->options->launches)
        return xprintf(
            "it needs a further start of the command, under %s; allow that with --launches %d",
            tool->name, search->run.launches + 1);
    if (search->end.exit_status || search->end.stopped || search->stopped)
        return xprintf("the command failed or was stopped, so it was not started again under %s",
                       tool->name);
    return NULL;
}

/* The result so far is stored first, for the job may be killed during a further launch. */
static void launch_tool(struct search *search, const struct tool *tool,
                        struct experiment *experiment)
{
    commit(search, false, NULL);
    launch_destroy(search->launch);
    search->launch = NULL;
    experiment->id = ++search->planner.last_id;
    store_launch(search->store, ++search->run.launches);
    store_experiment(search->store, experiment, clock_now() - search->started);
    search->stopped = !tool_run(tool, &search->appraisal, search->options->command, experiment->id);
    store_experiment_end(search->store, experiment->id, clock_now() - search->started, 0);
    appraisal_evaluate(&search->appraisal, search->run.wall_seconds);
    search->desk.model = search->appraisal.model;
}

/* What one tool yields may open hypotheses that need another. */
static void use_tools(struct search *search)
{
    const struct search_options *options = search->options;
    bool *tried = xcalloc(options->tool_count, sizeof *tried);
    for (size_t next = 0; next < options->tool_count;) {
        const struct tool *tool = &options->tools[next];
        struct experiment experiment = {0};
        if (tried[next] || !tool_plan(tool, &search->appraisal, &experiment)) {
            next++;
            continue;
        }
        tried[next] = true;
        next = 0;
        char *obstacle = obstacle_to(search, tool);
        if (obstacle)
            tool_fail(tool, &search->appraisal.evidence, obstacle);
        else
            launch_tool(search, tool, &experiment);
        free(obstacle);
        experiment_free(&experiment);
    }
    free(tried);
}

/* A trace needs every rank. */
static void set_manner(struct search *search)
{
    const struct search_options *options = search->options;
    const struct settings *settings = &search->appraisal.hypotheses.settings;
    server_manner(search->server,
                  &(struct wire_manner){
                      options->watch, options->otf2 ? UINT64_MAX : (uint64_t)settings->most_single,
                      (uint64_t)settings->sample});
    struct wire_job job = job_from_environment();
    job.deadline -= job.deadline > 0 ? clock_seconds(CLOCK_REALTIME) - clock_now() : 0;
    if (options->watch)
        evidence_add_job(&search->appraisal.evidence, job);
    stream_read(&search->appraisal.evidence, search->appraisal.frames, options->program,
                options->series, NULL);
}

static void plan_from_start(struct search *search)
{
    set_manner(search);
    store_launch(search->store, search->run.launches);
    struct experiment experiment = planner_census(&search->planner);
    store_experiment(search->store, &experiment, 0);
    experiment_free(&experiment);
    if (planner_long_calls(&search->planner, &experiment)) {
        search->standing = experiment.id;
        store_experiment(search->store, &experiment, 0);
        give_order(search, &experiment, true);
    }
    experiment_free(&experiment);
}

/* Another process may take the database between our last commit and our reading it. */
static int conclude(struct search *search, struct search_result *result, struct error *error)
{
    struct delivery *delivery = &search->delivery;
    int status = commit(search, true, error);
    *result = (struct search_result){.snapshot = delivery_read(delivery, &search->run),
                                     .pending = delivery->pending,
                                     .exit_status = search->end.exit_status,
                                     .signal = search->end.signal,
                                     .started = true};
    if (!result->snapshot && !delivery->substitute &&
        delivery_divert(delivery, &search->run, NULL)) {
        commit(search, true, NULL);
        result->snapshot = delivery_read(delivery, &search->run);
    }
    return status;
}

static int conduct(struct search *search, struct search_result *result, struct error *error)
{
    const struct search_options *options = search->options;
    char host[256] = "", *folder = getcwd(NULL, 0), *obstacle = launch_obstacle(options->command);
    gethostname(host, sizeof host - 1);
    search->run = (struct db_run){.command = (const char *const *)options->command,
                                  .folder = folder,
                                  .host = host,
                                  .strategy = options->strategy->name,
                                  .job = process_job(),
                                  .pid = getpid(),
                                  .started = clock_seconds(CLOCK_REALTIME),
                                  .threshold = search->appraisal.hypotheses.settings.report,
                                  .exit_status = -1,
                                  .launches = 1 + options->launched};
    search->circumstances = (struct circumstances){
        .obstacle = obstacle, .census_only = !(options->overhead > 0), .live = true};
    plan_from_start(search);
    search->desk = (struct desk){.options = options,
                                 .evidence = &search->appraisal.evidence,
                                 .frames = search->appraisal.frames,
                                 .hypotheses = &search->appraisal.hypotheses,
                                 .planner = &search->planner,
                                 .server = search->server,
                                 .store = search->store};
    search->started = search->desk.started = clock_now();
    search->cpu_at_start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    inquiries_start(&search->desk);
    server_bound(search->server,
                 options->start_after > 0 ? search->started + options->start_after : -INFINITY,
                 options->stop_after > 0 ? search->started + options->stop_after : INFINITY);
    search->launch =
        launch_start(options->command, server_contact(search->server), &result->exit_status, error);
    int status = -1;
    if (search->launch) {
        process_allow_files(); /* one for each node; the command keeps the user's limit */
        delivery_begin(&search->delivery, &search->run, NULL);
        follow_program(search);
        close_search(search);
        series_check(search->appraisal.model, &search->appraisal.evidence);
        inquiries_end(&search->desk);
        if (search->desk.revised) {
            appraisal_evaluate(&search->appraisal, search->run.wall_seconds);
            search->desk.model = search->appraisal.model;
        }
        use_tools(search);
        status = conclude(search, result, error);
    }
    free(folder);
    free(obstacle);
    return status;
}

int search_run(const struct search_options *options, struct db *db, struct search_result *result,
               struct error *error)
{
    *result = (struct search_result){.exit_status = 125};
    struct search search = {.options = options};
    db_expect_run(db, (const char *const *)options->command);
    struct appraisal *appraisal = &search.appraisal;
    bool opened = appraisal_open(appraisal, options, db, &search.delivery.run, error) == 0;
    search.planner =
        (struct planner){.hypotheses = &appraisal->hypotheses, .overhead = options->overhead};
    search.store = store_create(db, &appraisal->hypotheses);
    search.delivery =
        (struct delivery){.db = db, .store = search.store, .patience = options->patience};
    search.server = opened ? server_create(options, &appraisal->evidence, error) : NULL;
    if (search.server &&
        (reach_of_job() || reach_of_command((const char *const *)options->command)))
        server_admit_other_nodes(search.server);
    int status = search.server ? conduct(&search, result, error) : -1;

    server_destroy(search.server);
    inquiries_finish(&search.desk);
    launch_destroy(search.launch);
    store_destroy(search.store);
    db_close(search.delivery.substitute);
    planner_free(&search.planner);
    appraisal_close(appraisal);
    return status;
}
