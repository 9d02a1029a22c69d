#include "agents/node/subjects.h"

#include "agents/node/blame.h"
#include "agents/node/evaluate.h"
#include "agents/node/order.h"
#include "agents/node/places.h"
#include "agents/node/process.h"
#include "base/clock.h"

#include <math.h>

enum { SUBJECT_LIMIT = 1 << 15, PART_BITS = 16 };

static const double LATER_PATIENCE = 1;

/* A ticket is a subject's serial number and the index of a part or, after those, of a blame. The
 * subjects are kept in the order of their numbers. */
struct subjects {
    VEC(struct entry {
        uint64_t serial;
        struct subject *subject;
    })
    entries;
    uint64_t serial;
};

struct subjects *subjects_create(void)
{
    return xcalloc(1, sizeof(struct subjects));
}

static void destroy(struct subject *subject)
{
    order_release(subject->order);
    VEC_FREE(subject->parts);
    VEC_FREE(subject->blames);
    free(subject);
}

static bool needs_partner(const struct subject *subject, const struct record *record)
{
    if (!(record->flags & RECORD_NUMBERED))
        return false;
    if (record->kind == RECORD_ACCESS ||
        (record->kind == RECORD_SEND && subject->order->needs & NEEDS_STARTED))
        return true;
    return record->flags & (RECORD_ENDS | RECORD_PEEKS);
}

static bool concerns_all(const struct record *record)
{
    return record->kind == RECORD_COLLECTIVE || record->kind == RECORD_ACCESS;
}

static void add_part(struct agent *agent, struct entry entry, const struct record *record,
                     bool later)
{
    struct subject *subject = entry.subject;
    struct part part = {.record = *record,
                        .later = later,
                        .open = needs_partner(subject, record),
                        .first.rank = NO_RANK,
                        .root.rank = NO_RANK};
    if (part.open) {
        static const enum question_kind kinds[] = {[RECORD_SEND] = ASK_RECEIPT,
                                                   [RECORD_RECEIVE] = ASK_SEND,
                                                   [RECORD_COLLECTIVE] = ASK_MEMBERS,
                                                   [RECORD_ACCESS] = ASK_HOLDERS};
        question_ask(agent,
                     &(struct question){.kind = kinds[record->kind % COUNT_OF(kinds)],
                                        .ticket = entry.serial << PART_BITS | subject->parts.count,
                                        .world = subject->world,
                                        .rank = concerns_all(record) ? NO_RANK : record->peer,
                                        .asker = subject->rank,
                                        .record = *record});
        subject->open++;
    }
    VEC_PUSH(subject->parts, part);
}

static bool is_receipt(const struct process *process, const struct record *record)
{
    return record->kind == RECORD_RECEIVE && record->flags & RECORD_ENDS &&
           call_kind(process->shared->sites[record->site % SITES].call) != KIND_OneSided;
}

/* Takes the receipts that have followed the subject; with none yet, it goes on waiting for one. */
static void look_ahead(struct agent *agent, struct entry entry, struct process *process, double now)
{
    struct subject *subject = entry.subject;
    bool over = process->ended || agent->closing || now > subject->began + LATER_PATIENCE;
    uint64_t end = subject->position + subject->parts.count + LATER_RECORDS;
    uint64_t head = ring_head(&process->ring);
    int found = 0;
    for (struct record record;
         subject->cursor < head && subject->cursor < end && found < LATER_MESSAGES;
         subject->cursor++) {
        if (is_receipt(process, ring_peek(&process->ring, subject->cursor)) &&
            ring_read(&process->ring, subject->cursor, &record)) {
            add_part(agent, entry, &record, true);
            found++;
        }
    }
    subject->awaits_later = !found && !over && subject->cursor < end;
}

size_t subject_add(struct agent *agent, struct order *order, struct process *process,
                   uint64_t position)
{
    struct subjects *subjects = agent->subjects;
    VEC(struct record) records = {0};
    struct record record = {0};
    while (!(record.flags & RECORD_LAST) && records.count < CALL_RECORDS &&
           ring_read(&process->ring, position + records.count, &record))
        VEC_PUSH(records, record);
    if (records.count && records.items[0].flags & RECORD_FIRST && record.flags & RECORD_LAST &&
        !(record.flags & RECORD_CUT) && subjects->entries.count < SUBJECT_LIMIT) {
        struct entry entry = {++subjects->serial, xcalloc(1, sizeof *entry.subject)};
        *entry.subject = (struct subject){.world = process->world,
                                          .rank = process->rank,
                                          .position = position,
                                          .order = order,
                                          .cursor = position + records.count,
                                          .began = clock_now()};
        order->users++;
        VEC_PUSH(subjects->entries, entry);
        bool receives = false;
        VEC_EACH (own, records) {
            add_part(agent, entry, own, false);
            receives |= own->kind == RECORD_RECEIVE && own->flags & (RECORD_ENDS | RECORD_PEEKS);
        }
        if (receives && order->needs & NEEDS_LATER)
            look_ahead(agent, entry, process, entry.subject->began);
        place_site(agent, process, record.site)->tried[stratum_of(record.leave - record.enter)] =
            (uint32_t)order->asked.experiment;
    }
    size_t count = records.count;
    VEC_FREE(records);
    return count;
}

static int compare_serial(const void *key, const void *entry)
{
    uint64_t serial = *(const uint64_t *)key, other = ((const struct entry *)entry)->serial;
    return (serial > other) - (serial < other);
}

/* The members of a collective are spread over several answers. */
static void answer_part(struct subject *subject, struct part *part, const struct answer *answer)
{
    if (!part->open)
        return;
    part->found += answer->found;
    part->held += answer->held;
    if (answer->first.rank != NO_RANK && answer->first.enter > part->first.enter)
        part->first = answer->first;
    if (answer->root.rank != NO_RANK)
        part->root = answer->root;
    if (!concerns_all(&part->record) || part->found >= part->record.size) {
        part->open = false;
        subject->open--;
    }
}

static struct side waiting_side(struct process *process, const struct question *question)
{
    return (struct side){.process = process,
                         .activity = question->record.activity,
                         .enter = question->record.enter,
                         .other = question->rank,
                         .comm = question->record.comm,
                         .wait = question->wait,
                         .waiting = question->record.enter};
}

/* The late side has been added from `since` on, so the waiting side is taken off. */
static void answer_blame(struct agent *agent, struct subject *subject,
                         const struct question *question, const struct answer *answer)
{
    subject->open -= subject->open > 0;
    struct process *process = process_of_rank(agent, subject->world, subject->rank);
    uint64_t since = answer->first.enter;
    if (!answer->found || !process || since >= question->late)
        return;
    struct side side = waiting_side(process, question);
    blame_side(agent, &side, since, -(double)question->weight, question->blame);
    struct wire_blame observed = question->blame;
    observed.kind = BLAME_OBSERVED;
    observed.seconds = question->weight *
                       fmin((double)question->wait, (double)(question->late - since)) *
                       agent->timebase.tick;
    blame_add(agent, observed);
}

void subjects_answer(struct agent *agent, const struct answer *answer)
{
    const struct subjects *subjects = agent->subjects;
    uint64_t serial = answer->ticket >> PART_BITS;
    const struct entry *entry =
        !subjects->entries.count ? NULL
                                 : bsearch(&serial, subjects->entries.items,
                                           subjects->entries.count, sizeof *entry, compare_serial);
    if (!entry)
        return;
    struct subject *subject = entry->subject;
    size_t index = answer->ticket % (1U << PART_BITS);
    if (index < subject->parts.count)
        answer_part(subject, &subject->parts.items[index], answer);
    else if (index - subject->parts.count < subject->blames.count)
        answer_blame(agent, subject, &subject->blames.items[index - subject->parts.count], answer);
}

static void ask_blames(struct agent *agent, struct entry entry, struct process *process)
{
    struct subject *subject = entry.subject;
    VEC_EACH (part, subject->parts)
        part->open = false;
    subject->open = subject->blames.count;
    subject->began = clock_now();
    for (size_t i = 0; i < subject->blames.count; i++) {
        struct question *question = &subject->blames.items[i];
        struct side side = waiting_side(process, question);
        question->ticket = entry.serial << PART_BITS | (subject->parts.count + i);
        /* Of a lock's holder, all counts that it did during the wait. */
        question->since = question->record.kind == RECORD_ACCESS ? side.enter : blame_since(&side);
        question_ask(agent, question);
    }
}

/* Returns whether the subject is done with. */
static bool settle(struct agent *agent, struct entry entry, double now)
{
    struct subject *subject = entry.subject;
    struct process *process = process_of_rank(agent, subject->world, subject->rank);
    if (!process)
        return true;
    if (subject->awaits_later)
        look_ahead(agent, entry, process, now);
    /* An agent that holds a question answers when its own patience ends, so the asker's is
     * longer. */
    bool expired = now > subject->began + 2 * questions_patience(agent);
    if ((subject->open || subject->awaits_later) && !expired)
        return false;
    if (subject->blames.count)
        return true;
    evaluate_subject(agent, process, subject);
    ask_blames(agent, entry, process);
    return !subject->blames.count;
}

void subjects_settle(struct agent *agent)
{
    struct subjects *subjects = agent->subjects;
    double now = clock_now();
    size_t kept = 0;
    VEC_EACH (entry, subjects->entries) {
        if (settle(agent, *entry, now))
            destroy(entry->subject);
        else
            subjects->entries.items[kept++] = *entry;
    }
    subjects->entries.count = kept;
}

size_t subjects_pending(const struct agent *agent, const struct order *order)
{
    return order ? order->users - 1 : agent->subjects->entries.count;
}
