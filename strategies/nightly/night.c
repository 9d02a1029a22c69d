#include "strategies/nightly/night.h"

#include "base/clock.h"
#include "base/scratch.h"
#include "base/secrets.h"
#include "base/units.h"
#include "engine/comparison.h"
#include "strategies/nightly/judge.h"
#include "strategies/nightly/visit.h"

#include <math.h>

static const double LONGEST_QUEUE = 12 * 3600; /* without a budget */

struct errand {
    const struct application *application;
    const char *slurm;
    struct db_night *night;
    struct visit visit;
    measurement_list measurements;
    size_t wanted; /* runs of its next visit; 0 while one is under way */
    double suspected;
    bool done;
};

struct shift {
    const struct night_request *request;
    struct judge_rules rules;
    struct db *db;
    struct arena *arena;
    struct error *error;
    char *scratch;
    double started, deadline;
    size_t visits;
    bool broken;
};

static bool is_over(const struct shift *shift, const struct errand *errand)
{
    bool queued = errand->visit.job.id && errand->visit.job.state == BATCH_QUEUED;
    return shift->broken || keeper_signal() || clock_now() >= shift->deadline ||
           (queued && !isfinite(shift->deadline) && clock_now() >= shift->started + LONGEST_QUEUE);
}

static void conclude(struct shift *shift, struct errand *errand, enum night_status status,
                     const char *note)
{
    errand->night->status = status;
    const struct application *application = errand->application;
    const char *const scripts[] = {application->command, application->build, application->prepare,
                                   application->validate};
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        note = secrets_mask_output(shift->arena, note, scripts[i]);
    errand->night->note = note;
    errand->night->runs = (int)errand->measurements.count;
    errand->done = true;
    visit_free(&errand->visit);
    if (!shift->broken && db_put_night(shift->db, errand->night, shift->error) < 0)
        shift->broken = true;
    shift->request->tell(errand->night);
}

static void give_up(struct shift *shift, struct errand *errand)
{
    const char *state = errand->wanted ? "its turn had not come"
                        : errand->visit.job.state == BATCH_QUEUED && errand->visit.job.id
                            ? "it was still queued"
                            : "it was still running";
    const char *note =
        arena_printf(shift->arena, "%s when the campaign %s", state,
                     keeper_signal() || shift->broken ? "was stopped" : "had to end");
    if (errand->measurements.count)
        note = arena_printf(shift->arena, "it seemed %s times slower, but is not confirmed: %s",
                            units_number(errand->suspected).text, note);
    conclude(shift, errand, NIGHT_NOT_RUN, note);
}

static void send_out(struct shift *shift, struct errand *errand)
{
    errand->visit = (struct visit){
        .application = errand->application,
        .folder = shift->request->campaign->folder,
        .slurm = errand->slurm,
        .searcher = shift->request->searcher,
        .stem = arena_printf(shift->arena, "%s/%zu", shift->scratch, ++shift->visits),
        .runs = errand->wanted,
        .builds = !errand->measurements.count,
        .deadline = shift->deadline};
    errand->wanted = 0;
    visit_start(&errand->visit);
}

static int64_t nearest_run(const measurement_list *measurements, double value)
{
    const struct measurement *nearest = measurements->items;
    VEC_EACH (measurement, *measurements)
        if (fabs(measurement->value - value) < fabs(nearest->value - value))
            nearest = measurement;
    return nearest ? nearest->run : 0;
}

static void explain(struct shift *shift, struct db_night *night, const struct db_night *typical)
{
    struct db_comparison comparison = {0};
    struct error error = {"the runs of the baseline have no evidence any more"};
    if (typical && comparison_make(&comparison, &shift->request->comparing, shift->db,
                                   (int64_t[]){typical->run, night->run}, &error) == 0)
        shift->request->explain(night, &comparison, shift->arena);
    else
        night->cause = arena_printf(shift->arena, "unknown: %s", error.text);
    comparison_free(&comparison);
}

static void pass_judgement(struct shift *shift, struct errand *errand)
{
    struct db_night *night = errand->night;
    night_list history = {0};
    shift->broken = shift->broken || db_read_history(shift->db, night, &history, shift->error) < 0;
    VEC(double) values = {0};
    VEC_EACH (measurement, errand->measurements)
        VEC_PUSH(values, measurement->value);
    struct judgement judgement =
        judge(&shift->rules, &history, values.items, values.count, errand->application->maximize);
    VEC_FREE(values);
    if (judgement.status == NIGHT_LEARNING &&
        (errand->application->repeats || is_over(shift, errand)))
        judgement.more = 0;
    errand->wanted = judgement.more;
    errand->suspected = judgement.slowdown;
    if (judgement.more) {
        visit_free(&errand->visit);
    } else {
        night->value = judgement.value;
        night->baseline = judgement.baseline;
        night->slowdown = judgement.slowdown;
        night->run = nearest_run(&errand->measurements, judgement.value);
        if (judgement.status == NIGHT_REGRESSION) {
            night->since = (judgement.since ? judgement.since : night)->started;
            explain(shift, night, judgement.typical);
        }
        conclude(shift, errand, judgement.status,
                 judgement.status == NIGHT_LEARNING
                     ? arena_printf(shift->arena, "night %zu of the %zu that make its baseline",
                                    history.count + 1, shift->rules.nights)
                     : NULL);
    }
    VEC_FREE(history);
}

/* A night that only adds to the baseline can do with the runs that it has. */
static void cut_short(struct shift *shift, struct errand *errand)
{
    if (errand->measurements.count && isnan(errand->suspected))
        pass_judgement(shift, errand);
    if (!errand->done)
        give_up(shift, errand);
}

/* Slurm may choose another of several partitions for a rerun, so that one is named. */
static void take_in(struct shift *shift, struct errand *errand)
{
    struct visit *visit = &errand->visit;
    if (visit->job.partition && *visit->job.partition && !errand->measurements.count) {
        errand->night->partition = arena_strdup(shift->arena, visit->job.partition);
        errand->slurm =
            arena_printf(shift->arena, "%s\n--partition=%s", errand->slurm, visit->job.partition);
    }
    errand->night->seconds += visit->end.seconds;
    const char *failure = visit_harvest(visit, &errand->measurements);
    if (failure && !visit->slurm && (keeper_signal() || clock_now() >= shift->deadline))
        cut_short(shift, errand);
    else if (failure)
        conclude(shift, errand, NIGHT_FAILED, failure);
    else
        pass_judgement(shift, errand);
}

/* Jobs go first, so that they queue while applications run here. Returns whether any is open. */
static bool make_round(struct shift *shift, struct errand *errands, size_t count)
{
    bool open = false, worked = false;
    for (int local = 0; local < 2; local++) {
        for (struct errand *errand = errands; errand < errands + count; errand++) {
            if (errand->done || local != !errand->slurm)
                continue;
            if (errand->wanted && !worked && !is_over(shift, errand)) {
                send_out(shift, errand);
                worked = local;
            }
            if (!errand->wanted && visit_has_ended(&errand->visit))
                take_in(shift, errand);
            if (!errand->done && is_over(shift, errand))
                cut_short(shift, errand);
            open |= !errand->done;
        }
    }
    if (open && !worked)
        batch_nap();
    return open;
}

static const char *slurm_for(const struct night_request *request,
                             const struct application *application, struct arena *arena)
{
    if (application->local || !request->sbatch)
        return application->slurm;
    return arena_printf(arena, "%s\n%s", application->slurm ? application->slurm : "",
                        request->sbatch);
}

int night_run(const struct night_request *request, struct db *db, night_list *nights,
              struct arena *arena, struct error *error)
{
    const struct campaign *campaign = request->campaign;
    const char *partition = getenv("SLURM_JOB_PARTITION");
    size_t count = campaign->applications.count;
    struct errand *errands = arena_alloc(arena, count * sizeof *errands);
    bool submits = false;
    VEC_EACH (application, campaign->applications)
        VEC_PUSH(*nights, (struct db_night){.application = application->name,
                                            .partition = partition ? partition : "",
                                            .objective = application->pattern ? application->pattern
                                                                              : NIGHT_TIME,
                                            .started = clock_seconds(CLOCK_REALTIME),
                                            .value = NAN,
                                            .baseline = NAN,
                                            .slowdown = NAN,
                                            .since = NAN});
    for (size_t i = 0; i < count; i++) {
        const struct application *application = &campaign->applications.items[i];
        errands[i] =
            (struct errand){application, slurm_for(request, application, arena), &nights->items[i],
                            .wanted = application->repeats ? (size_t)application->repeats : 1};
        submits |= errands[i].slurm != NULL;
    }
    struct shift shift = {request,
                          judge_rules_of(request->comparing.program),
                          db,
                          arena,
                          error,
                          submits ? scratch_create_shared(campaign->folder, error)
                                  : scratch_create(error),
                          .started = clock_now()};
    shift.deadline = request->budget > 0 ? shift.started + request->budget : INFINITY;
    shift.broken = !shift.scratch;
    keeper_catch_signals();
    while (make_round(&shift, errands, count))
        continue;
    for (size_t i = 0; i < count; i++)
        VEC_FREE(errands[i].measurements);
    scratch_destroy(shift.scratch);
    return shift.broken ? -1 : 0;
}
