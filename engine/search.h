/* One search: starts the command, runs the loop of experiments while it lives, and stores them. */
#pragma once

#include "agents/wire/study.h"
#include "asl/program.h"
#include "base/bytes.h"
#include "base/values.h"
#include "db/db.h"

/* The properties of this family are about what lies outside a run's core time. */
#define FAMILY_ALLOCATION "Allocation"

/* The measurement whose attributes come from runs at other sizes. */
#define SERIES "series"

/* What a search tries, and in which order. */
struct strategy {
    const char *name, *summary;
    /* Whether the search covers this property; it must cover the one that it refines, too. */
    bool (*covers)(const struct asl_program *program, const struct asl_property *property);
};

/* Another tool, which a further launch can run for some attributes. */
struct tool {
    const char *name;
    const char *const *command; /* with the placeholders of an adapter */
    size_t word_count;
    const struct tool_yield {
        const char *title, *from; /* "Class.name" in the program, and in the tool's evidence */
        double scale;
    } * yields;
    size_t yield_count;

    /* Gives that evidence as a stream, from the folder in which the tool has left its output. */
    int (*harvest)(const struct tool *tool, const char *folder, struct bytes *stream,
                   struct error *error);
    const void *context[2];
};

struct search_options {
    char *const *command; /* ends with NULL */
    const struct asl_program *program;
    const struct strategy *strategy;
    double threshold; /* NaN for the library's */
    double overhead;  /* as a share of core time; 0 leaves the census alone */
    const char *const *events, *const *focus; /* as the user has named them */
    size_t event_count, focus_count;
    double start_after, stop_after; /* seconds since the start; the second is 0 for never */
    const char *otf2;               /* the folder for a trace, or NULL */
    double lab;                     /* seconds for loop experiments */
    struct caches caches;           /* to simulate; none for each node's own */
    const struct excuses *excuses;  /* may be NULL */
    const struct tool *tools;
    size_t tool_count;
    int64_t launches;        /* the most */
    int launched;            /* of those, how many were made before, at other sizes */
    struct reader series;    /* the records of what they have shown */
    double patience;         /* seconds that the end may wait for other users of the database */
    struct port_range ports; /* on which the engine may listen; zeroed for any */
    const char *db;          /* the path of the database, whose folder other nodes may share */
    bool watch;              /* the lightest census, and a row in the table of jobs */
    /* If set, it is called after each round with the experiment that comes next, or NULL for the
     * census alone; and without a database as soon as the command has ended. */
    void (*observe)(struct db *db, int64_t run, const char *purpose, const char *reason);
};

struct search_result {
    struct db_snapshot *snapshot; /* for the caller to destroy; NULL if nothing could be stored */
    int exit_status; /* the command's, 128 + its signal, or 125, 126 or 127 if it was not started */
    int signal;      /* that ended the command, or 0 */
    bool started;
    bool pending; /* the run lies beside the database, for the reason that the error gives */
};

/* Whether a trace can be written into that folder. Nothing is left behind. */
int search_check_otf2(const char *folder, struct error *error);

/* Returns -1 if the command could not be started, or if it ran but its result could not be stored.
 * `result` is filled either way. */
int search_run(const struct search_options *options, struct db *db, struct search_result *result,
               struct error *error);

/* An asl_vetting: whether the agents, the engine or a tool yield the attribute. */
int search_vet_attribute(const struct asl_program *program, int attribute, struct error *error);
