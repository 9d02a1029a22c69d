#include "agents/node/relay.h"

#include <math.h>

/* One description of each struct serves for writing and for reading. */
struct codec {
    const struct timebase *timebase;
    struct bytes out;
    struct reader *in; /* NULL when writing */
};

static int64_t number(struct codec *codec, int64_t value)
{
    if (codec->in)
        return reader_int(codec->in);
    bytes_put_int(&codec->out, value);
    return value;
}

#define NUMBER(field) ((field) = (__typeof__(field))number(codec, (int64_t)(field)))

static double real(struct codec *codec, double value)
{
    if (!codec->in) {
        bytes_put_real(&codec->out, value);
        return value;
    }
    value = reader_real(codec->in);
    codec->in->failed |= !(fabs(value) < 1e9);
    return codec->in->failed ? 0 : value;
}

static void moment(struct codec *codec, uint64_t *ticks)
{
    const struct timebase *timebase = codec->timebase;
    double time = real(codec, *ticks ? timebase_time(timebase, *ticks) + timebase->offset : 0);
    if (codec->in)
        *ticks = time != 0 ? timebase_ticks(timebase, time - timebase->offset) : 0;
}

static void duration(struct codec *codec, uint64_t *ticks)
{
    double seconds = real(codec, (double)*ticks * codec->timebase->tick);
    *ticks = (uint64_t)(fabs(seconds) / codec->timebase->tick);
}

static void code_question(struct codec *codec, struct question *question)
{
    NUMBER(question->kind);
    NUMBER(question->asker);
    NUMBER(question->record.comm);
    NUMBER(question->record.number);
    NUMBER(question->record.peer);
    NUMBER(question->record.tag);
    NUMBER(question->record.member);
    NUMBER(question->record.shape);
    NUMBER(question->record.neighbours);
    moment(codec, &question->record.enter);
    moment(codec, &question->record.leave);
    if (question->kind != ASK_BLAME)
        return;
    moment(codec, &question->late);
    moment(codec, &question->since);
    duration(codec, &question->wait);
    NUMBER(question->activity);
    NUMBER(question->weight);
    NUMBER(question->blame.world);
    NUMBER(question->blame.site);
    NUMBER(question->blame.pattern);
    NUMBER(question->blame.stratum);
    NUMBER(question->blame.rank);
    NUMBER(question->blame.experiment);
}

/* Each end adds the error of its own clock. */
static void code_partner(struct codec *codec, struct partner *partner)
{
    NUMBER(partner->rank);
    if (partner->rank == NO_RANK)
        return;
    NUMBER(partner->call);
    NUMBER(partner->activity);
    moment(codec, &partner->enter);
    moment(codec, &partner->leave);
    moment(codec, &partner->posted);
    const struct timebase *timebase = codec->timebase;
    double error = fmin(timebase_error(timebase, timebase_time(timebase, partner->enter)), 1e6);
    double sent = real(codec, error);
    partner->error = (uint64_t)((fabs(sent) + error) / timebase->tick);
}

static void code_answer(struct codec *codec, struct answer *answer)
{

    code_partner(codec, &answer->first);
    code_partner(codec, &answer->root);
    duration(codec, &answer->held);
}

void relay_question(struct agent *agent, const struct question *question, uint64_t topic)
{
    struct codec codec = {.timebase = &agent->timebase};
    struct question copy = *question;
    code_question(&codec, &copy);
    wire_put_question(&agent->link, &(struct wire_question){question->world, question->rank,
                                                            agent->node, question->ticket, topic,
                                                            (uint64_t)question->record.size,
                                                            wire_blob(&codec.out)});
    bytes_free(&codec.out);
}

void relay_answer(struct agent *agent, uint64_t node, const struct answer *answer)
{
    struct codec codec = {.timebase = &agent->timebase};
    struct answer copy = *answer;
    code_answer(&codec, &copy);
    double latest =
        answer->first.rank == NO_RANK
            ? -INFINITY
            : timebase_time(&agent->timebase, answer->first.enter) + agent->timebase.offset;
    wire_put_answer(&agent->link,
                    &(struct wire_answer){node, answer->ticket, (uint64_t)answer->found, latest,
                                          answer->root.rank != NO_RANK, wire_blob(&codec.out)});
    bytes_free(&codec.out);
}

bool relay_read_question(const struct agent *agent, const struct wire_question *record,
                         struct question *question)
{
    struct reader body = record->body;
    *question = (struct question){
        .ticket = record->ticket, .world = record->world, .rank = (int)record->rank};
    code_question(&(struct codec){.timebase = &agent->timebase, .in = &body}, question);
    return !body.failed && question->kind < ASK_KINDS;
}

bool relay_read_answer(const struct agent *agent, const struct wire_answer *record,
                       struct answer *answer)
{
    struct reader body = record->body;
    *answer = (struct answer){.ticket = record->ticket, .found = (int)record->found};
    code_answer(&(struct codec){.timebase = &agent->timebase, .in = &body}, answer);
    return !body.failed;
}
