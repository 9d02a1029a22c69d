/* All that the agents have reported, as they reported it: places are addresses, processes are not
 * yet sorted into steps. A zeroed one is empty. */
#pragma once

#include "agents/wire/shared.h"
#include "agents/wire/wire.h"
#include "base/arena.h"
#include "base/table.h"
#include "engine/symbols.h"

enum { COLUMN_LIMIT = 4096 };

struct address {
    uint64_t key;
    const struct address *caller;
    uint64_t object; /* its key; 0 for code outside any binary */
    struct binary binary;
    bool system; /* its time belongs to the line that called it */
    uint64_t offset;
    const char *class; /* NULL for a step of a call path */
    const char *call, *label;
    enum call_kind kind;
    struct source_frame source; /* if the agent has named it */
};

struct value {
    const struct address *address; /* NULL for a value of the process itself */
    size_t column;                 /* of its attribute */
    double value, coverage, calls, blind;
    int experiment;
    enum fold fold;
    const char *text;
    double ranks; /* of a pool: how many of its ranks have one */
};

/* A part of a site's time, as struct wire_share describes it. */
struct share {
    const struct address *path; /* NULL for the whole */
    bool blocked;
    double seconds, variance;
    uint64_t site;
    size_t column;
};

struct process {
    size_t node;
    struct wire_process facts;
    struct table values;  /* by place and column */
    struct table shares;  /* tables of struct share, by site and column */
    struct table traffic; /* struct wire_traffic, by destination */
    struct table sizes;   /* struct wire_sizes, by class */
    struct table samples; /* struct wire_sample, by site and stratum */
};

/* The sums of struct wire_blame for one pattern at one address. */
struct blame {
    double observed[STRATA], total[STRATA];
    struct table entries;
    VEC(int) experiments;
};

struct node {
    const char *host;
    struct wire_done done;       /* its latest */
    struct wire_machine machine; /* zeroed until it has reported */
    bool lost;                   /* before the search was over */
};

struct known_object {
    uint64_t key;
    struct binary binary;
    bool system;
};

/* The time of one place in the runs of other sizes. */
typedef VEC(struct wire_pace) pace_list;

typedef VEC(struct wire_stint) stint_list;

struct note {
    enum note_kind kind;
    const char *text;
};

struct evidence {
    struct arena arena;
    VEC(struct node) nodes;
    struct table objects, addresses, processes, blames;
    struct table ranks;  /* processes, by world and rank */
    struct table pools;  /* by world */
    struct table paces;  /* lists, by place */
    struct table stints; /* lists, by node and process */
    struct wire_job job;
    bool watched;              /* the run stands for its job */
    VEC(const char *) columns; /* the attributes' names */
    struct table column_index;
    VEC(struct note) notes;
    struct table
        lacks;      /* struct wire_lack, by the name of an attribute, a measurement or a class */
    size_t sampled; /* the bytes of all samples of calls */
};

void evidence_free(struct evidence *evidence);

/* Forgets all but the columns, so that a binding stays valid for the next run. */
void evidence_clear(struct evidence *evidence);

/* Returns the new node's index. */
size_t evidence_add_node(struct evidence *evidence, const char *host);

/* Takes in a record of that node. False if it is malformed, or of a type that holds no evidence. */
bool evidence_take(struct evidence *evidence, size_t node, enum wire_type type,
                   struct reader frame);

/* Each returns false for a record that does not fit. */
bool evidence_add_place(struct evidence *evidence, struct wire_place record);
bool evidence_add_value(struct evidence *evidence, size_t node, struct wire_value record);
bool evidence_add_blame(struct evidence *evidence, struct wire_blame record);

/* Of a job's several descriptions, it keeps what any of them knows. */
void evidence_add_job(struct evidence *evidence, struct wire_job job);

/* The index of an attribute among the columns; a new name gets the next. */
size_t evidence_column(struct evidence *evidence, const char *name);

/* Both copy the text. A note is kept once, and of the reasons for one lack the first. */
void evidence_note(struct evidence *evidence, enum note_kind kind, const char *text);
void evidence_add_lack(struct evidence *evidence, const char *name, const char *reason);

/* Replaces an earlier reason. */
void evidence_set_lack(struct evidence *evidence, const char *name, const char *reason);

/* These return NULL if there is none. */
const char *evidence_lack(const struct evidence *evidence, const char *name);
const struct table *evidence_shares(const struct process *process, const struct address *site,
                                    size_t column);
const struct process *evidence_rank(const struct evidence *evidence, uint64_t world, int64_t rank);
const struct blame *evidence_blame(const struct evidence *evidence, uint64_t world, uint64_t site,
                                   int pattern);
