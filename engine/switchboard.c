#include "engine/switchboard.h"

#include "base/clock.h"
#include "engine/pools.h"

#include <math.h>

/* A question to all nodes costs a record for each. Beyond so many a second, and so many at once, it
 * is dropped, and its call counts as unmatched. */
static const double BUDGET = 100e3, BURST = 200e3;
static const double GENERATION = 12; /* seconds; a topic is kept for one or two */

struct asker {
    uint64_t node, ticket;
};

struct topic {
    VEC(struct asker) askers;
    size_t awaited; /* answers */
    uint64_t size, found;
    double latest;
    struct bytes last, root;
};

static void free_topics(struct table *topics)
{
    TABLE_EACH (struct topic, topic, *topics) {
        VEC_FREE(topic->askers);
        bytes_free(&topic->last);
        bytes_free(&topic->root);
    }
    table_free_values(topics);
}

void switchboard_free(struct switchboard *board)
{
    free_topics(&board->topics[0]);
    free_topics(&board->topics[1]);
}

static struct topic *find_topic(const struct switchboard *board, uint64_t key)
{
    struct topic *topic = table_get(&board->topics[0], key);
    return topic ? topic : table_get(&board->topics[1], key);
}

/* Returns how many have got it. */
static size_t ask_all(struct switchboard *board, const struct wire_question *question)
{
    double now = clock_now();
    board->spent = fmax(board->spent - BUDGET * (now - board->refilled), 0);
    board->refilled = now;
    size_t count = 0;
    for (size_t node = 0; board->spent < BURST && node < board->evidence->nodes.count; node++) {
        struct link *link = node == question->node ? NULL : board->link_to(board->context, node);
        if (link)
            wire_put_question(link, question);
        count += link != NULL;
    }
    board->spent += (double)count;
    return count;
}

/* The root goes first, as the asker takes no answer after the one that completes its count. */
static void answer_askers(struct switchboard *board, struct topic *topic)
{
    VEC_EACH (asker, topic->askers) {
        struct link *link = board->link_to(board->context, asker->node);
        struct wire_answer answer = {asker->node, asker->ticket, .body = wire_blob(&topic->root)};
        if (link && topic->root.size)
            wire_put_answer(link, &answer);
        answer.found = topic->found;
        answer.body = wire_blob(&topic->last);
        if (link && topic->last.size)
            wire_put_answer(link, &answer);
    }
    VEC_FREE(topic->askers);
}

static void ask_topic(struct switchboard *board, struct wire_question question)
{
    if (clock_now() > board->turned + GENERATION) {
        free_topics(&board->topics[1]);
        board->topics[1] = board->topics[0];
        board->topics[0] = (struct table){0};
        board->turned = clock_now();
    }
    struct topic *topic = find_topic(board, question.topic);
    topic = topic ? topic : table_ensure(&board->topics[0], question.topic, sizeof *topic);
    VEC_PUSH(topic->askers, (struct asker){question.node, question.ticket});
    topic->size = question.size;
    if (topic->found < topic->size && !topic->awaited) {
        topic->found = topic->last.size = topic->root.size = 0;
        question.node = ASKED_BY_ENGINE;
        question.ticket = question.topic;
        topic->awaited = ask_all(board, &question);
    }
    if (topic->found >= topic->size || !topic->awaited)
        answer_askers(board, topic);
}

/* A rank that has not been announced yet may be on any node. */
bool switchboard_question(struct switchboard *board, size_t from, struct reader frame)
{
    struct wire_question question;
    if (!wire_get_question(frame, &question))
        return false;
    question.node = from;
    long node = pools_locate(board->evidence, question.world, question.rank);
    struct link *link =
        node >= 0 && (size_t)node != from ? board->link_to(board->context, (size_t)node) : NULL;
    if (question.topic)
        ask_topic(board, question);
    else if (node < 0)
        ask_all(board, &question);
    else if (link)
        wire_put_question(link, &question);
    return true;
}

static void keep(struct bytes *kept, struct reader body)
{
    kept->size = 0;
    bytes_put(kept, body.data, body.size);
}

bool switchboard_answer(struct switchboard *board, struct reader frame)
{
    struct wire_answer answer;
    if (!wire_get_answer(frame, &answer))
        return false;
    if (answer.node != ASKED_BY_ENGINE) {
        struct link *link = board->link_to(board->context, answer.node);
        if (link)
            wire_put_answer(link, &answer);
        return true;
    }
    struct topic *topic = find_topic(board, answer.ticket);
    if (!topic || !topic->awaited)
        return true;
    if (answer.found && (!topic->found || answer.latest > topic->latest)) {
        topic->latest = answer.latest;
        keep(&topic->last, answer.body);
    }
    if (answer.has_root)
        keep(&topic->root, answer.body);
    topic->found += answer.found;
    if (!--topic->awaited || topic->found >= topic->size)
        answer_askers(board, topic);
    return true;
}
