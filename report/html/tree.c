/* The search tree. The hypotheses of one property, refining those of one other, are one node. */
#include "report/html/html.h"

#include "base/hash.h"
#include "base/table.h"

#include <math.h>
#include <string.h>

enum { MOST_PLACES = 10 };

static const char *const STATUSES[] = {"holds", "superseded", "open", "unmeasured", "rejected"};
enum { UNMEASURED = 3 };

struct node {
    const char *property, *lack;
    VEC(const struct db_hypothesis *) members;
    VEC(struct node *) children;
};

static size_t standing_of(const struct db_hypothesis *hypothesis)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(STATUSES) && strcmp(STATUSES[i], hypothesis->status) != 0)
        i++;
    return i;
}

static int compare_members(const void *left, const void *right)
{
    const struct db_hypothesis *a = *(const struct db_hypothesis *const *)left,
                               *b = *(const struct db_hypothesis *const *)right;
    double first = fmax(a->severity, -1), second = fmax(b->severity, -1);
    if (standing_of(a) != standing_of(b))
        return standing_of(a) < standing_of(b) ? -1 : 1;
    return first != second ? (first < second) - (first > second) : strcmp(a->property, b->property);
}

static int compare_nodes(const void *left, const void *right)
{
    const struct node *pair[] = {*(struct node *const *)left, *(struct node *const *)right};
    struct db_hypothesis blanks[2];
    const struct db_hypothesis *firsts[2];
    for (size_t i = 0; i < 2; i++) {
        blanks[i] = (struct db_hypothesis){
            .property = pair[i]->property, .status = STATUSES[UNMEASURED], .severity = NAN};
        firsts[i] = pair[i]->members.count ? pair[i]->members.items[0] : &blanks[i];
    }
    return compare_members(&firsts[0], &firsts[1]);
}

static struct node *child_of(struct table *nodes, struct node *parent, const char *property)
{
    struct node *node = table_ensure(nodes, hash_text((uint64_t)parent, property), sizeof *node);
    if (!node->property)
        VEC_PUSH(parent->children, node);
    node->property = property;
    return node;
}

static struct node *node_of(struct table *nodes, struct node *root,
                            const struct db_snapshot *snapshot,
                            const struct db_hypothesis *hypothesis, int depth)
{
    if (!hypothesis || depth == DB_DEPTH)
        return root;
    return child_of(
        nodes,
        node_of(nodes, root, snapshot, db_find_hypothesis(snapshot, hypothesis->parent), depth + 1),
        hypothesis->property);
}

static const char *tally_of(struct words *words, const struct node *node)
{
    size_t counts[COUNT_OF(STATUSES)] = {0};
    const char *text = NULL;
    VEC_EACH (member, node->members)
        counts[standing_of(*member)]++;
    for (size_t i = 0; i < COUNT_OF(STATUSES); i++)
        if (counts[i])
            text = words_format(words, "%s%s%s at %s", text ? text : "", text ? ", " : "",
                                STATUSES[i], words_count(words, counts[i], "place"));
    return text ? text : STATUSES[UNMEASURED];
}

static void add_children(json_t *parent, struct words *words, struct node *node)
{
    VEC_SORT(node->children, compare_nodes);
    VEC_EACH (each, node->children) {
        const struct node *child = *each;
        size_t count = child->members.count;
        json_t *branch = html_add(
            parent, "branches",
            HTML("property", child->property, "tally", tally_of(words, child), "lack", child->lack,
                 "status", STATUSES[count ? standing_of(child->members.items[0]) : UNMEASURED],
                 "more",
                 count > MOST_PLACES ? words_count(words, count - MOST_PLACES, "more place")
                                     : NULL));
        for (size_t i = 0; i < count && i < MOST_PLACES; i++) {
            const struct db_hypothesis *member = child->members.items[i];
            html_add(branch, "places",
                     HTML("status", member->status, "reason", member->reason, "where",
                          words_place(words, db_find_place(words->snapshot, member->place)),
                          "share",
                          member->severity > 0 ? words_percent(words, member->severity) : NULL));
        }
        add_children(branch, words, *each);
    }
}

void html_add_tree(json_t *page, struct words *words)
{
    struct table nodes = {0};
    struct node root = {0};
    VEC_EACH (hypothesis, words->snapshot->hypotheses) {
        struct node *node = node_of(&nodes, &root, words->snapshot, hypothesis, 0);
        VEC_PUSH(node->members, hypothesis);
    }
    VEC_EACH (total, words->snapshot->totals) {
        struct node *known = NULL;
        TABLE_EACH (struct node, node, nodes)
            known = strcmp(node->property, total->property) == 0 ? node : known;
        if (total->not_measured)
            (known ? known : child_of(&nodes, &root, total->property))->lack = total->not_measured;
    }
    TABLE_EACH (struct node, node, nodes) {
        VEC_SORT(node->members, compare_members);
        /* Places that are too small to matter do not refute what could not be measured. */
        if (node->lack && node->members.count && standing_of(node->members.items[0]) > UNMEASURED)
            node->members.count = 0;
    }
    add_children(page, words, &root);
    TABLE_EACH (struct node, node, nodes) {
        VEC_FREE(node->members);
        VEC_FREE(node->children);
    }
    VEC_FREE(root.children);
    table_free_values(&nodes);
}
