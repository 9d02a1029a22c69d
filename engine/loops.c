/* Has the hot loops captured while the program runs, and studied once it has ended, when the
 * experiments disturb no rank and no rank disturbs them. */
#include "engine/loops.h"

#include "agents/wire/instructions.h"
#include "base/clock.h"
#include "base/units.h"
#include "engine/server.h"

#include <math.h>

/* Seconds: of samples before a loop is chosen, and of a hold where others wait, or nobody does. */
static const double LEAST_SEEN = 0.12, SHARED_HOLD = 0.008, LONE_HOLD = 0.03;
static const double HOLD_SHARE = 0.015; /* of --lab, for each */
/* A rank that waits for a held one makes a third wait, which cannot be traced back. So among more
 * than two ranks, a further hold has to wait until the earlier ones are this share of the run. */
static const double SPREADING_SHARE = 0.01;
static const double LEAST_STUDY = 0.02, ANSWER_PATIENCE = 1;
enum { MOST_CAPTURED = 12, MOST_NAMED = 3 };

struct state {
    bool wanted;
    struct loop_finder finder;
    loop_list loops;
    double held;
    double looked; /* the age of the run when it was last searched for loops */
};

static void send_request(struct desk *desk, long node, enum lab_request kind, struct bytes *rest)
{
    struct bytes body = {0};
    bytes_put_uint(&body, kind);
    if (rest->size)
        bytes_put(&body, rest->data, rest->size);
    desk_send(desk, &inquiry_lab, node, kind == LAB_PREPARE, &body);
    bytes_free(&body);
    bytes_free(rest);
}

static const char *obstacle(const struct search_options *options)
{
    return options->watch             ? "a watch makes no experiment; `sounder search` does"
           : !(options->lab > 0)      ? "--lab is 0"
           : !(options->overhead > 0) ? "--overhead is 0"
                                      : instructions_obstacle();
}

static void start(struct desk *desk, void *context)
{
    struct state *state = context;
    const struct asl_program *program = desk->hypotheses->program;
    int class = asl_find_class(program, "Loop");
    for (int i = 0; i < (int)program->property_count; i++)
        state->wanted |=
            program->properties[i].subject == class && hypotheses_cover(desk->hypotheses, i);
    if (obstacle(desk->options)) {
        evidence_add_lack(desk->evidence, "Loop", obstacle(desk->options));
        state->wanted = false;
    }
    if (state->wanted)
        send_request(desk, ALL_NODES, LAB_PREPARE, &(struct bytes){0});
}

static void capture(struct desk *desk, struct state *state, struct hot_loop *loop)
{
    struct study *study = &loop->study;
    const struct wire_process *facts = &loop->process->facts;
    if (loop->asked || (facts->size > 2 && state->held > SPREADING_SHARE * facts->lifetime))
        return;
    loop->asked = true;
    loop_weigh(loop, desk->model);
    struct experiment experiment = {
        .purpose = "lab",
        .reason = xprintf("The loop in %s takes %s of core time.", loop_name(loop, desk->model),
                          units_percent(loop->seconds / desk->model->core_time).text)};
    study->experiment = (uint64_t)desk_begin(desk, &experiment);
    desk_end(desk, (int)study->experiment);
    experiment_free(&experiment);
    study->process = facts->id;
    study->threaded = facts->threads > 1;
    study->caches = desk->options->caches;
    study->hold = fmin(facts->size > 1 || facts->threads > 1 ? SHARED_HOLD : LONE_HOLD,
                       HOLD_SHARE * desk->options->lab);
    if (*study->failure)
        return;
    state->held += study->hold;
    struct bytes task = {0};
    bytes_put(&task, study, sizeof *study);
    send_request(desk, (long)loop->process->node, LAB_CAPTURE, &task);
}

static void plan(struct desk *desk, void *context)
{
    struct state *state = context;
    struct model *model = desk->model;
    if (!state->wanted || desk->ended)
        return;
    state->looked = model->wall_time;
    VEC_EACH (step, model->steps)
        if (state->loops.count < MOST_CAPTURED)
            loops_find(&state->finder, model, *step,
                       fmax(desk->hypotheses->settings.report * (*step)->core_time, LEAST_SEEN),
                       &state->loops);
    VEC_EACH (loop, state->loops)
        capture(desk, state, *loop);
}

static bool is_sound(struct study *study)
{
    study->failure[sizeof study->failure - 1] = '\0';
    if (*study->failure)
        return true;
    bool sound = study->variable_count <= MOST_VARIABLES && study->variant_count <= MOST_VARIANTS &&
                 study->pattern_length <= PATTERN_LENGTH && study->caches.count - 1 < MOST_LEVELS;
    for (uint32_t i = 0; i < study->count; i++)
        sound &= study->code[i].variable >= NO_VARIABLE &&
                 study->code[i].variable < (int)study->variable_count;
    for (uint32_t i = 0; sound && i < study->variant_count; i++)
        sound = study->variants[i].kind < VARIANT_KINDS &&
                study->variants[i].variable >= NO_VARIABLE &&
                study->variants[i].variable < MOST_VARIABLES;
    return sound;
}

static bool hear(struct desk *desk, void *context, size_t node, struct reader body)
{
    (void)desk;
    struct study *study = xcalloc(1, sizeof *study);
    bool taken = false;
    if (body.size == sizeof *study)
        memcpy(study, body.data, sizeof *study);
    VEC_EACH (each, ((struct state *)context)->loops) {
        struct hot_loop *loop = *each;
        if (loop->process->node != node || loop->study.experiment != study->experiment ||
            loop->study.count != study->count || !is_sound(study))
            continue;
        for (uint32_t i = 0; i < study->count; i++)
            study->code[i].address = loop->study.code[i].address;
        loop->study = *study;
        taken = loop->answered = true;
    }
    free(study);
    return taken;
}

/* Returns why there is no result, or NULL. */
static const char *examine(struct desk *desk, struct hot_loop *loop, double seconds)
{
    if (*loop->study.failure)
        return loop->study.failure;
    /* The rest of its time is then their aftermath, in the caches. */
    if (loop_mostly_faults(loop, desk->model))
        return "most of the time goes into page faults";
    if (!loop->asked)
        return "the run was too short to hold it again";
    if (seconds < LEAST_STUDY)
        return "there was no time for it; give more with --lab";
    struct bytes body = {0};
    bytes_put_uint(&body, loop->study.experiment);
    bytes_put_real(&body, seconds);
    send_request(desk, (long)loop->process->node, LAB_EXAMINE, &body);
    for (double end = clock_now() + seconds + ANSWER_PATIENCE;
         !loop->answered && clock_now() < end &&
         !desk->evidence->nodes.items[loop->process->node].lost;)
        server_attend(desk->server, -1, end);
    desk_end(desk, (int)loop->study.experiment);
    return !loop->answered        ? "its node's agent was ended with the program"
           : *loop->study.failure ? loop->study.failure
                                  : NULL;
}

static int compare_loops(const void *left, const void *right)
{
    double a = (*(struct hot_loop *const *)left)->seconds,
           b = (*(struct hot_loop *const *)right)->seconds;
    return (a < b) - (a > b);
}

/* Hot functions of the user's that have no loop for the lab. */
static void tell_loopless(struct desk *desk, const struct state *state, bool studied,
                          char **reasons, int *named)
{
    struct model *model = desk->model;
    VEC_EACH (step, model->steps) {
        TABLE_EACH (const struct place, function, (*step)->functions) {
            double seconds = place_time(model, function);
            bool covered = seconds < fmax(desk->hypotheses->settings.report * model->core_time,
                                          studied ? 3 * LEAST_SEEN : 0);
            VEC_EACH (loop, state->loops)
                covered |= (*loop)->place.start == function->frame.start &&
                           (*loop)->binary.path == function->frame.binary.path;
            if (!covered && (*named)++ < MOST_NAMED)
                xappend(reasons, "%s%s %s", *reasons ? "; " : "",
                        frame_name(&function->frame, &model->arena),
                        seconds * state->looked / model->wall_time < 2 * LEAST_SEEN
                            ? "ran too briefly"
                            : "has no hot loop that is free of calls");
        }
    }
}

static void end(struct desk *desk, void *context)
{
    struct state *state = context;
    struct model *model = desk->model;
    if (!state->wanted)
        return;
    double least = desk->hypotheses->settings.report * model->core_time,
           deadline = clock_now() + desk->options->lab - state->held;
    size_t count = 0;
    VEC_EACH (loop, state->loops)
        count += loop_weigh(*loop, model) && (*loop)->seconds >= least;
    VEC_SORT(state->loops, compare_loops);
    char *reasons = NULL;
    int named = 0, studied = 0;
    for (size_t i = 0; i < count; i++) {
        struct hot_loop *loop = state->loops.items[i];
        const char *failure =
            examine(desk, loop, (deadline - clock_now()) / fmin((double)(count - i), 4));
        if (failure && named++ < MOST_CAPTURED)
            xappend(&reasons, "%sfor the loop in %s, %s", reasons ? "; " : "",
                    loop_name(loop, model), failure);
        if (failure)
            continue;
        const struct step *step = loop_weigh(loop, model);
        loop_add_evidence(desk, loop, step);
        loop_record(desk, loop, step);
        studied++;
    }
    tell_loopless(desk, state, studied, &reasons, &named);
    if (reasons && studied)
        evidence_note(desk->evidence, NOTE_LIMIT,
                      arena_printf(&model->arena, "Not all loops were studied: %s.", reasons));
    else if (reasons)
        evidence_add_lack(desk->evidence, "Loop", reasons);
    desk->revised = studied;
    free(reasons);
}

static void finish(void *context)
{
    struct state *state = context;
    VEC_EACH (loop, state->loops)
        free(*loop);
    VEC_FREE(state->loops);
    loop_finder_free(&state->finder);
}

const struct inquiry inquiry_lab = {.name = "lab",
                                    .size = sizeof(struct state),
                                    .start = start,
                                    .plan = plan,
                                    .hear = hear,
                                    .end = end,
                                    .finish = finish};
