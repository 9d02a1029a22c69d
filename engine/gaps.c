#include "engine/gaps.h"

#include "agents/wire/contact.h"
#include "base/units.h"
#include "engine/pools.h"
#include "engine/unsampled.h"
#include "engine/unwrapped.h"
#include "engine/wording.h"

enum { AGENT_NOTES = 4 };
static const double NOTABLE_SHARE = 0.1, NOTABLE_SECONDS = 0.2, LEAST_COUNTED = 1e-3;

#define OUT_OF_REACH                                                                               \
    "Let LD_PRELOAD and " CONTACT_VARIABLE " through, install Sounder under the same path on all " \
    "nodes, and either open --ports in the firewall or put --db into a shared folder."

struct survey {
    struct model *model;
    const struct hypotheses *hypotheses;
    const struct circumstances *circumstances;
    struct gaps gaps;
    bool has_mpi, nothing_counted;
};

#define NOTE(survey, ...)                                                                          \
    VEC_PUSH((survey)->gaps.notes, arena_printf(&(survey)->model->arena, __VA_ARGS__))

static const char *name_of(const struct process *process)
{
    return process->facts.program ? basename(process->facts.program) : "A process";
}

static void note_agents(struct survey *survey)
{
    const struct evidence *evidence = survey->model->evidence;
    bool threads = false;
    VEC_EACH (step, survey->model->steps)
        VEC_EACH (rank, (*step)->ranks)
            threads |= (*rank)->threads > 1;
    size_t told = 0;
    VEC_EACH (note, evidence->notes) {
        if ((note->kind == NOTE_SAMPLING && !threads) || told++ >= AGENT_NOTES)
            continue;
        NOTE(survey, note->kind == NOTE_SAMPLING ? "Only main threads were sampled: %s" : "%s",
             note->text);
        survey->gaps.blind |=
            note->kind == NOTE_UNPROBED || (note->kind == NOTE_FORKED && !survey->has_mpi);
    }

    /* An agent that goes after its processes, as at the end of a batch step, takes nothing with
     * it. */
    const char *host = NULL;
    TABLE_EACH (const struct process, process, evidence->processes)
        if (evidence->nodes.items[process->node].lost && !process->facts.ended)
            host = evidence->nodes.items[process->node].host;
    TABLE_EACH (const struct pool, pool, evidence->pools)
        TABLE_EACH (const struct pool_part, part, pool->parts)
            if (evidence->nodes.items[part->node].lost && part->summary.running)
                host = evidence->nodes.items[part->node].host;
    if (host)
        NOTE(survey, "The agent on %s was lost; what ran there afterwards was not measured.", host);
    else if (survey->circumstances->unanswered)
        NOTE(survey,
             "An agent stopped answering; the end of the run was not measured on its node.");
    survey->gaps.blind |= host || survey->circumstances->unanswered;
}

static void note_step(struct survey *survey, const struct step *step)
{
    struct model *model = survey->model;
    if (!survey->circumstances->live && step->measured < step->size) {
        NOTE(survey, "Only %.0f of the %d ranks have events in this file.", step->measured,
             step->size);
        survey->gaps.blind = true;
    } else if (survey->circumstances->end && step->measured < step->size) {
        NOTE(survey,
             "Only %.0f of the %d ranks of %s were measured. The others ran without the probe, or "
             "their node could reach this one neither over the network nor through a "
             "folder. " OUT_OF_REACH,
             step->measured, step->size, name_of(step->ranks.items[0]->process));
        survey->gaps.blind = true;
    }
    if (step->pool && !model->evidence->watched)
        NOTE(survey,
             "%zu of the %d ranks were followed singly: a sample, and the extremes. The others' "
             "times and counts are exact sums, but their waits are scaled from the sample, their "
             "messages are not listed, and a finding that holds for their mean names no ranks.",
             step->ranks.count - 1, step->size);
    const struct rank *stuck = NULL;
    VEC_EACH (rank, step->ranks) {
        const struct wire_process *facts = &(*rank)->process->facts;
        bool followed = !model->evidence->nodes.items[(*rank)->process->node].lost &&
                        !survey->circumstances->unanswered;
        survey->gaps.interrupted |=
            facts->phase == PHASE_ABORTED ||
            (facts->phase == PHASE_RANK && facts->ended != END_EXITED && followed);
        if (facts->stuck_seconds > fmax(NOTABLE_SECONDS, NOTABLE_SHARE * facts->lifetime) &&
            (!stuck || facts->stuck_seconds > stuck->process->facts.stuck_seconds))
            stuck = *rank;
    }
    const struct place *site =
        stuck ? table_get(&step->site_at, stuck->process->facts.stuck) : NULL;
    if (site)
        NOTE(survey, "Rank %d had been in %s in %s for %s when it was ended.", stuck->number,
             site->call, frame_text(&site->frame, &model->arena),
             units_time(stuck->process->facts.stuck_seconds).text);
}

static void note_pauses(struct survey *survey)
{
    double counted = 0, paused = 0;
    VEC_EACH (step, survey->model->steps) {
        VEC_EACH (rank, (*step)->ranks) {
            counted += (*rank)->process->facts.lifetime;
            paused += (*rank)->process->facts.paused;
        }
    }
    if (!(paused > 0))
        return;
    survey->nothing_counted = counted < LEAST_COUNTED;
    survey->gaps.blind |= survey->nothing_counted;
    if (survey->nothing_counted)
        NOTE(survey, "Nothing was measured: all of the run lay outside --start-after and "
                     "--stop-after, or in a pause by MPI_Pcontrol.");
    else
        NOTE(survey,
             "The figures are for %s of the run; --start-after, --stop-after or MPI_Pcontrol left "
             "out the rest.",
             units_percent(counted / (counted + paused)).text);
}

/* Whether this node has only waited for something that it started elsewhere, and no other node has
 * reported. */
static bool heard_from_no_other(const struct survey *survey)
{
    const struct evidence *evidence = survey->model->evidence;
    bool started = false;
    double worked = 0;
    TABLE_EACH (const struct process, process, evidence->processes) {
        bool starter = is_launcher(process) || strcmp(name_of(process), "ssh") == 0;
        started |= starter && process->facts.lifetime > NOTABLE_SHARE * survey->model->wall_time;
        worked = fmax(worked, starter ? 0 : process->facts.cpu_seconds);
    }
    VEC_EACH (node, evidence->nodes)
        started &= strcmp(node->host, evidence->nodes.items[0].host) == 0;
    return survey->circumstances->spans_nodes && started &&
           worked < NOTABLE_SHARE * survey->model->wall_time;
}

/* What ran besides the steps or, without MPI, instead of them. */
static void note_others(struct survey *survey)
{
    const struct model *model = survey->model;
    const struct launch_end *end = survey->circumstances->end;
    const struct process *foreign = NULL, *busiest = NULL;
    bool launcher = false;
    double seen = 0, most = 0;
    TABLE_EACH (const struct process, process, model->evidence->processes) {
        foreign = process->facts.phase == PHASE_UNKNOWN_MPI ? process : foreign;
        launcher |= is_launcher(process);
        seen += process->facts.cpu_seconds;
        double seconds =
            process->facts.world || is_launcher(process) ? 0 : sampled_time(model, process);
        busiest = seconds > most ? process : busiest;
        most = fmax(most, seconds);
    }
    size_t before = survey->gaps.notes.count;
    if (foreign)
        NOTE(survey,
             "%s uses an MPI library that Sounder has no wrappers for, so its MPI calls were "
             "not measured. Sounder knows Open MPI and MPICH, linked dynamically, if it was built "
             "with their headers.",
             name_of(foreign));
    else if (!survey->circumstances->live && !model->steps.count)
        NOTE(survey, "No process has events in this file.");
    else if (survey->gaps.blind || !end || survey->has_mpi || !survey->circumstances->live)
        ;
    else if (survey->circumstances->obstacle)
        NOTE(survey, "%s", survey->circumstances->obstacle);
    else if (heard_from_no_other(survey))
        NOTE(survey,
             "Nothing was measured on other nodes. Their processes ran without the probe, or could "
             "reach this node neither over the network nor through a folder. " OUT_OF_REACH);
    else if (launcher && most < NOTABLE_SECONDS / 4)
        NOTE(survey,
             "The launcher started no MPI rank that had the probe. Let LD_PRELOAD "
             "and " CONTACT_VARIABLE " through to the ranks, and link the program dynamically.");
    else if (!model->steps.count)
        NOTE(survey, "No process loaded the probe. Is the program static, or setuid?");
    else if (end->cpu_seconds > 2 * seen + NOTABLE_SECONDS)
        NOTE(survey,
             "Most of the CPU time went to processes that were too short to be measured, or "
             "that ran without the probe.");
    survey->gaps.blind |= survey->gaps.notes.count > before;
    if (survey->has_mpi && !foreign && busiest &&
        most > fmax(NOTABLE_SECONDS, NOTABLE_SHARE * model->wall_time) && end)
        NOTE(survey,
             "%s computed for %s without MPI and is not part of this report; search it alone.",
             name_of(busiest), units_time(most).text);
}

static void note_unwrapped(struct survey *survey)
{
    struct unwrapped unwrapped = unwrapped_find(survey->model);
    if (!unwrapped.note)
        return;
    VEC_PUSH(survey->gaps.notes, unwrapped.note);
    survey->gaps.blind |= unwrapped.share >= survey->hypotheses->settings.report;
}

static const char *why_unexamined(const struct survey *survey)
{
    if (survey->circumstances->unexamined)
        return survey->circumstances->unexamined;
    if (survey->model->evidence->watched)
        return "a watch makes no experiment; `sounder search` does";
    if (survey->circumstances->census_only)
        return "--overhead 0 allows no experiment; raise it";
    if (!survey->circumstances->end)
        return "the experiments that it needs have not been made yet";
    return "some calls could not be matched with their partners: they never returned, were between "
           "two groups, or their partners were not measured or no longer on record";
}

const char *gaps_lack(const struct binding *binding, const struct model *model, int index)
{
    const struct asl_attribute *attribute = &binding->program->attributes[index];
    const struct evidence *evidence = model->evidence;
    bool count = binding->fields[index] == FIELD_COUNT;
    size_t column = binding->columns[index];
    const char *reason = evidence_lack(evidence, count || binding_is_tool(attribute)
                                                     ? evidence->columns.items[column]
                                                     : attribute->name);
    bool counted =
        count && model->steps.count && cell_of(&model->steps.items[0]->cells, column)->present;
    return reason || counted ? reason : evidence_lack(evidence, attribute->measurement);
}

/* Why an attribute that decides the property was not measured, or NULL. Sets `wholly` if no place
 * has it. */
static const char *find_lack(const struct survey *survey, const struct asl_property *property,
                             bool *wholly)
{
    const struct binding *binding = survey->hypotheses->binding;
    const struct asl_reads *clauses[] = {&property->condition.reads, &property->severity.reads};
    const char *found =
        evidence_lack(survey->model->evidence, binding->program->classes[property->subject].name);
    *wholly = found;
    for (size_t i = 0; i < COUNT_OF(clauses); i++) {
        for (size_t k = 0; k < clauses[i]->count; k++) {
            int index = clauses[i]->items[k];
            const char *reason = gaps_lack(binding, survey->model, index);
            if (!reason || (found && *wholly))
                continue;
            found = reason;
            *wholly = binding->fields[index] != FIELD_COMPUTED || !survey->circumstances->live ||
                      strcmp(binding->program->attributes[index].measurement, SERIES) == 0;
            VEC_EACH (step, survey->model->steps)
                *wholly &= !cell_of(&(*step)->cells, binding->columns[index])->present;
        }
    }
    return found;
}

static void judge_properties(struct survey *survey)
{
    const struct hypotheses *hypotheses = survey->hypotheses;
    const struct asl_program *program = hypotheses->program;
    struct model *model = survey->model;
    struct gaps *gaps = &survey->gaps;
    struct tally {
        double missed;
        bool decided, lacking;
        const struct hypothesis *open;
    } *tallies = arena_alloc(&model->arena, program->property_count * sizeof *tallies);
    VEC_EACH (entry, hypotheses->current) {
        const struct hypothesis *hypothesis = *entry;
        struct tally *tally = &tallies[hypothesis->property];
        double missed = 0;
        for (size_t i = 0; i < hypothesis->deciding; i++) {
            const struct reading *reading = &hypothesis->readings[i];
            if (reading->cell && (reading->value.known || hypothesis->lacking))
                missed = fmax(missed, cell_blind(model, reading->place, reading->cell));
        }
        tally->missed += missed;
        tally->lacking |= hypothesis->lacking;
        tally->decided |= hypothesis->status != STATUS_OPEN;
        tally->open = hypothesis->status == STATUS_OPEN ? hypothesis : tally->open;
    }
    int mpi_class = asl_find_class(program, "MpiSite");
    bool nothing = !model->steps.count || survey->nothing_counted,
         no_mpi = gaps->blind && !survey->has_mpi;
    for (size_t i = 0; i < program->property_count; i++) {
        const struct asl_property *property = &program->properties[i];
        double share = tallies[i].missed / model->core_time;
        bool notable = share > 0 && share >= hypotheses->settings.place;
        gaps->unknown[i] = tallies[i].lacking && (!tallies[i].decided ||
                                                  (notable && hypotheses->totals[i] < share / 100));
        bool wholly = false;
        const char *lack = find_lack(survey, property, &wholly);
        if (nothing || (no_mpi && property->subject == mpi_class)) {
            gaps->unknown[i] = true;
            gaps->properties[i] = nothing ? "no process of the program was measured"
                                          : "no MPI call of the program was measured";
        } else if (lack) {
            gaps->unknown[i] = wholly && !(hypotheses->totals[i] > 0);
            gaps->properties[i] = lack;
        } else if (gaps->unknown[i] || notable) {
            gaps->properties[i] = why_unexamined(survey);
        } else if (property->own && tallies[i].open && !tallies[i].decided) {
            gaps->unknown[i] = true;
            gaps->properties[i] = word_reason(hypotheses, model, tallies[i].open);
        } else if (property->refines >= 0 && gaps->properties[property->refines]) {
            gaps->unknown[i] = gaps->unknown[property->refines];
            gaps->properties[i] = gaps->properties[property->refines];
        }
        gaps->blind |= share > 0 && share >= hypotheses->settings.report &&
                       survey->circumstances->end && !survey->circumstances->census_only;
    }
}

struct gaps gaps_find(struct model *model, const struct hypotheses *hypotheses,
                      const struct circumstances *circumstances)
{
    size_t count = hypotheses->program->property_count;
    struct survey survey = {
        .model = model,
        .hypotheses = hypotheses,
        .circumstances = circumstances,
        .gaps = {.properties = arena_alloc(&model->arena, count * sizeof(const char *)),
                 .unknown = arena_alloc(&model->arena, count * sizeof(bool))},
        .has_mpi = model->steps.count && model->steps.items[0]->world};
    note_agents(&survey);
    VEC_EACH (step, model->steps)
        note_step(&survey, *step);
    note_pauses(&survey);
    note_others(&survey);
    unsampled_note(model, &survey.gaps);
    note_unwrapped(&survey);
    judge_properties(&survey);
    const struct launch_end *end = circumstances->end;
    if (end)
        survey.gaps.interrupted |= end->signal || (end->stopped && end->exit_status);
    return survey.gaps;
}
