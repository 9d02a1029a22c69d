#include "agents/node/questions.h"

#include "agents/match/holders.h"
#include "agents/node/blame.h"
#include "agents/node/process.h"
#include "agents/node/relay.h"
#include "base/clock.h"
#include "base/hash.h"

enum { HELD_LIMIT = 1 << 16 };

struct held {
    struct question question;
    uint64_t node; /* that asked */
    double asked;
    uint64_t resume;
};

/* The local members of one collective, looked up once for all who ask about it. */
struct gathering {
    size_t count, missing;
    uint64_t pass; /* in which the missing ones were last looked for */
    struct member {
        struct partner call;
        int rank, member;
        uint64_t resume;
        bool lost;
    } members[];
};

struct questions {
    answer_handler *handler;
    VEC(struct held) held;
    struct table gatherings;
    uint64_t pass;
};

struct questions *questions_create(answer_handler *handler)
{
    struct questions *questions = xcalloc(1, sizeof *questions);
    questions->handler = handler;
    return questions;
}

double questions_patience(const struct agent *agent)
{
    return agent->closing ? 0.1 : 5;
}

static void hold(struct agent *agent, const struct question *question, uint64_t node)
{
    if (agent->questions->held.count < HELD_LIMIT)
        VEC_PUSH(agent->questions->held,
                 (struct held){.question = *question, .node = node, .asked = clock_now()});
}

/* The lab's hold has delayed the calls that follow it at once, which is no fault of the program's.
 */
static uint64_t delay_by_lab(const struct process *process, const struct record *record)
{
    enum { AT_ONCE = 4 << 20 }; /* ticks */
    const struct shared_lab *lab = &process->shared->lab;
    if (!lab->held_from || record->enter < lab->held_until ||
        lab->held_at < ring_tail(&process->ring))
        return 0;
    return record->enter - ring_peek(&process->ring, lab->held_at)->enter < AT_ONCE
               ? lab->held_until - lab->held_from
               : 0;
}

static struct partner partner_from(const struct process *process, const struct record *record)
{
    return (struct partner){.rank = process->rank,
                            .call = process->shared->sites[record->site].call,
                            .activity = record->activity,
                            .enter = record->enter - delay_by_lab(process, record),
                            .leave = record->leave,
                            .posted = record->posted};
}

static enum search find(struct process *process, struct wanted wanted, uint64_t near,
                        uint64_t *resume, struct record *found)
{
    if (!process)
        return SEARCH_LOST;
    bool over = process->ended || process->shared->phase == PHASE_FINALIZED;

    enum search search = ring_find(&process->ring, wanted, near, resume, found);

    return search == SEARCH_NOT_YET && over ? SEARCH_LOST : search;
}

static bool answer_half(struct agent *agent, struct held *held, struct answer *answer)
{
    const struct question *question = &held->question;
    bool send = question->kind == ASK_SEND;
    struct wanted wanted = {.kind = send ? RECORD_SEND : RECORD_RECEIVE,
                            .part = send ? RECORD_STARTS : RECORD_ENDS,
                            .comm = question->record.comm,
                            .number = question->record.number,
                            .peer = question->asker,
                            .tag = question->record.tag};
    struct process *process = process_of_rank(agent, question->world, question->rank);
    struct record record;
    enum search search = find(process, wanted, question->record.leave, &held->resume, &record);
    if (search == SEARCH_FOUND) {
        answer->found = 1;
        answer->first = partner_from(process, &record);
    }
    return search != SEARCH_NOT_YET;
}

static bool may_be_member(const struct process *process, const struct question *question)
{
    return process->world == question->world &&
           process->shared->groups[question->record.comm % GROUP_KEYS];
}

static size_t local_members(const struct agent *agent, const struct question *question)
{
    size_t count = 0;
    VEC_EACH (process, agent->processes)
        count += may_be_member(*process, question);
    return count;
}

static uint64_t collective_key(const struct question *question)
{
    return hash_add(hash_add(question->world, question->record.comm), question->record.number) | 1;
}

static struct gathering *gathering_for(struct agent *agent, const struct question *question)
{
    struct table *gatherings = &agent->questions->gatherings;
    uint64_t key = collective_key(question);
    struct gathering *gathering = table_get(gatherings, key);
    if (gathering)
        return gathering;
    size_t count = local_members(agent, question);
    gathering = table_ensure(gatherings, key, sizeof *gathering + count * sizeof(struct member));
    VEC_EACH (process, agent->processes)
        if (gathering->count < count && may_be_member(*process, question))
            gathering->members[gathering->count++] =
                (struct member){.call.rank = NO_RANK, .rank = (*process)->rank};
    gathering->missing = gathering->count;
    return gathering;
}

static void gather(struct agent *agent, const struct question *question,
                   struct gathering *gathering)
{
    struct wanted wanted = {.kind = RECORD_COLLECTIVE,
                            .part = RECORD_STARTS,
                            .comm = question->record.comm,
                            .number = question->record.number};
    gathering->pass = agent->questions->pass;
    for (size_t i = 0; i < gathering->count; i++) {
        struct member *member = &gathering->members[i];
        if (member->lost || member->call.rank != NO_RANK)
            continue;
        struct process *process = process_of_rank(agent, question->world, member->rank);
        struct record record;
        enum search search =
            find(process, wanted, question->record.leave, &member->resume, &record);
        if (search == SEARCH_FOUND) {
            member->call = partner_from(process, &record);
            member->member = record.member;
        }
        member->lost = search == SEARCH_LOST;
        gathering->missing -= search != SEARCH_NOT_YET;
    }
}

static bool counts_for(const struct record *asker, const struct member *member)
{
    return asker->shape == SHAPE_Scan ? member->member <= asker->member
           : asker->shape == SHAPE_Neighbours
               ? member->member == asker->member ||
                     asker->neighbours >> member->member % NEIGHBOUR_BITS & 1
               : true;
}

static bool answer_members(struct agent *agent, const struct question *question, bool expired,
                           struct answer *answer)
{
    struct gathering *gathering = gathering_for(agent, question);
    if (gathering->missing && gathering->pass != agent->questions->pass)
        gather(agent, question, gathering);
    for (size_t i = 0; i < gathering->count; i++) {
        const struct member *member = &gathering->members[i];
        if (member->call.rank == NO_RANK)
            continue;
        answer->found++;
        if (member->rank == question->record.peer)
            answer->root = member->call;
        if (counts_for(&question->record, member) && member->call.enter > answer->first.enter)
            answer->first = member->call;
    }
    return !gathering->missing || expired ||
           (answer->found && answer->found == question->record.size);
}

/* A lock is free a moment before the call that releases it is on record. */
static bool is_releasing(const struct process *process, uint64_t before)
{
    const struct shared *shared = process->shared;
    for (size_t i = 0; !process->ended && i < ACTIVITIES && shared->activities[i].tid; i++) {
        uint64_t enter = shared->activities[i].enter;
        uint32_t call = shared->sites[shared->activities[i].site % SITES].call;
        if (enter && enter <= before && (call == CALL_Win_unlock || call == CALL_Win_unlock_all))
            return true;
    }
    return false;
}

static bool answer_holders(struct agent *agent, const struct question *question, bool expired,
                           struct answer *answer)
{
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        if (!may_be_member(process, question))
            continue;
        answer->found++;
        if (process->rank == question->asker)
            continue;
        if (!expired && is_releasing(process, question->record.leave))
            return false;
        struct record release;
        uint64_t ticks = holders_overlap(&process->ring, &question->record, &release);
        answer->held += ticks;
        if (ticks && release.enter > answer->first.enter)
            answer->first = partner_from(process, &release);
    }
    return true;
}

static bool answer_blame(struct agent *agent, const struct question *question,
                         struct answer *answer)
{
    struct side side = {.process = process_of_rank(agent, question->world, question->rank),
                        .activity = question->activity,
                        .enter = question->late,
                        .other = question->asker,
                        .comm = question->record.comm,
                        .wait = question->wait,
                        .waiting = question->record.enter};
    if (!side.process)
        return true;
    uint64_t since = blame_since(&side);
    since = since > question->since ? since : question->since;
    blame_side(agent, &side, since, question->weight, question->blame);
    answer->found = 1;
    answer->first = (struct partner){.rank = question->rank, .enter = since};
    return true;
}

/* Returns whether the question is dealt with. */
static bool serve(struct agent *agent, struct held *held, double now)
{
    const struct question *question = &held->question;
    bool expired = now > held->asked + questions_patience(agent);
    struct answer answer = {
        .ticket = question->ticket, .first.rank = NO_RANK, .root.rank = NO_RANK};
    bool ready = question->kind == ASK_BLAME     ? answer_blame(agent, question, &answer)
                 : question->kind == ASK_MEMBERS ? answer_members(agent, question, expired, &answer)
                 : question->kind == ASK_HOLDERS ? answer_holders(agent, question, expired, &answer)
                                                 : answer_half(agent, held, &answer) || expired;
    if (ready && held->node == agent->node)
        agent->questions->handler(agent, &answer);
    else if (ready)
        relay_answer(agent, held->node, &answer);
    return ready;
}

/* An answer may lead to new questions, which join the end of the queue. */
void questions_serve(struct agent *agent)
{
    struct questions *questions = agent->questions;
    double now = clock_now();
    size_t kept = 0;
    questions->pass++;

    for (size_t i = 0; i < questions->held.count; i++) {
        struct held held = questions->held.items[i];
        if (!serve(agent, &held, now))
            questions->held.items[kept++] = held;
    }
    questions->held.count = kept;
    if (!kept || questions->gatherings.entries.count > HELD_LIMIT)
        table_free_values(&questions->gatherings);
}

void question_ask(struct agent *agent, const struct question *question)
{
    bool all = question->rank == NO_RANK;
    bool spread = all && local_members(agent, question) < (size_t)question->record.size;
    bool alike = spread && question->kind == ASK_MEMBERS && question->record.shape != SHAPE_Scan &&
                 question->record.shape != SHAPE_Neighbours;
    bool local = all ? !alike : process_of_rank(agent, question->world, question->rank) != NULL;
    if (local)
        hold(agent, question, agent->node);
    if (!local || spread)
        relay_question(agent, question, alike ? collective_key(question) : 0);
}

bool question_received(struct agent *agent, const struct wire_question *record)
{
    struct question question;
    if (!relay_read_question(agent, record, &question))
        return false;
    if (question.rank == NO_RANK ? record->topic || local_members(agent, &question) > 0
                                 : process_of_rank(agent, question.world, question.rank) != NULL)
        hold(agent, &question, record->node);
    return true;
}

bool answer_received(struct agent *agent, const struct wire_answer *record)
{
    struct answer answer;
    if (!relay_read_answer(agent, record, &answer))
        return false;
    agent->questions->handler(agent, &answer);
    return true;
}
