/* What the database keeps of a run. Unknown is NULL for texts, NaN for reals, and 0 for lines and
 * ids. Steps, places, experiments and hypotheses are numbered from 1 within their run; runs and
 * findings within the database. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct db_numbers {
    const int *items;
    size_t count;
};

enum db_state {
    DB_RUNNING,     /* or Sounder was killed before it could say otherwise */
    DB_COMPLETE,    /* the program ended by itself, whatever its exit status */
    DB_INTERRUPTED, /* a kill, a crash or an abort */
    DB_KILLED,      /* never stored: how DB_RUNNING reads once Sounder's process is gone */
};

struct db_run {
    int64_t id;
    const char *const *command; /* ends with NULL */
    const char *folder, *host, *strategy;
    const char *job; /* the batch system's id */
    int pid;         /* Sounder's, on `host` */
    double started;  /* seconds since the epoch */
    double threshold;
    enum db_state state;
    int exit_status; /* -1 until it is known */
    int launches, steps, ranks, threads, nodes;
    double wall_seconds, core_seconds;
    int64_t calls;           /* MPI calls */
    int64_t calls_examined;  /* those that left the probe as events */
    int64_t calls_unmatched; /* examined, but a partner was not found */
    double overhead_seconds; /* Sounder's own cost, in core-seconds */
    bool blind;              /* parts of the program were not measured; the notes say which */
    const char *source;      /* "otf2", "otf" or "perf"; NULL for a search */
    int64_t events;          /* that were read from there */
};

struct db_step {
    int id;
    const char *program;
    int ranks, threads, nodes;
    double core_seconds;
};

struct db_experiment {
    int id, launch;
    const char *purpose;         /* "census", "long calls", "causes" and the like */
    const char *reason;          /* why it was planned, as a sentence */
    const char *const *measured; /* attributes, as Class.name; ends with NULL */
    struct db_numbers places;    /* where; none means everywhere */
    double start, seconds;       /* since the run began, and its length */
    int64_t events;
};

struct db_place {
    int id;
    int parent;       /* the place that calls it */
    const char *kind; /* the ASL class, or "Frame" for a step of a call path */
    const char *call; /* what is called there, such as "MPI_Wait", "write" or "omp parallel" */
    const char *function;
    const char *path; /* of the source file; reports show its last part as "file" */
    int line;
    const char *object, *build_id; /* the binary's path; reports show its last part */
    uint64_t offset;               /* in the object; it stands in for a function without a name */
    const char *label;             /* names a place that has no line, such as a file */
};

/* The key is the first five fields. A value is the whole run's, as known after that experiment. */
struct db_evidence {
    int step, experiment;
    int place; /* 0 for a value of the rank itself */
    int rank;
    const char *attribute;
    double value;
    double coverage;   /* the share of the place's time that was observed */
    const char *basis; /* "measured", "scaled" or "simulated" */
};

/* A value that a hypothesis read, as rendered: "MpiSite.late_sender", "2.0 s (scaled from 12%)". */
struct db_input {
    const char *attribute, *value;
};

struct db_hypothesis {
    int id;
    int parent; /* the hypothesis that it refines */
    int step, place;
    const char *property;
    /* "open", "holds", "rejected", "superseded" (holds, but others say more) or "unmeasured" */
    const char *status;
    const char *reason; /* for that status, as a phrase */
    double severity;
    struct db_numbers experiments; /* those that gave its evidence */
    const struct db_input *inputs;
    size_t input_count;
};

/* A way to a finding's place, with its share of the time there. */
struct db_path {
    int place; /* the direct caller; its parents are the rest */
    double share;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for reading; runs have few
struct db_finding {
    int64_t id, parent; /* the database's; the parent is the nearest refined hypothesis's finding */
    int hypothesis;     /* gives the step, the place, the property and the experiments */
    bool observation;
    double severity, seconds, confidence;
    struct db_numbers ranks;
    const char *advice;
    int cause; /* a place; its parents are the path to it */
    struct db_numbers cause_ranks;
    double cause_seconds; /* the part of `seconds` that it explains */
    bool cause_blocked, cause_indirect;
    const struct db_path *paths; /* the heaviest first */
    size_t path_count;
    const char *library; /* the system library in which much of the place's time is spent */
    double library_share;
    const char *tune; /* a JSON array of objects with `env` and `values` */
};

struct db_figure {
    const char *section, *name;
    int step, place;
    int rank; /* -1 unless it is the figure of one */
    double value;
    const char *unit;          /* "%" marks a share of one; never NULL */
    const char *note;          /* how it was scaled, or why it is not known */
    const char *title, *group; /* for the text: what it is called, and the line that it is on */
    bool superseded;           /* the short text leaves it out */
};

/* A property that the strategy covered: its total, or why there is none. */
struct db_total {
    const char *property, *description;
    bool observation;
    double seconds;
    const char *not_measured; /* the reason and the remedy; may stand beside a partial total */
};

struct db_traffic {
    int step, from, to;
    int64_t count, bytes;
};

/* Messages of `least` bytes or more, but less than twice that. */
struct db_sizes {
    int step, rank;
    int64_t least, count, bytes;
};

/* An ASL file behind a run. */
struct db_file {
    const char *name, *text;
    const char *origin; /* "library", "adapter" or "user" */
};

/* An object of the data model. */
struct db_object {
    const char *class;
    int step, place;
    int rank;               /* -1 unless it is a rank, or a place on one */
    const char *attributes; /* a JSON object */
};

/* What one rank has spent in one function, MPI's or its own, over all steps. */
struct db_usage {
    const char *name;
    bool mpi;
    int rank;
    double seconds, calls;
};

/* "running", "complete", "interrupted" or "killed" */
static inline const char *db_state_name(enum db_state state)
{
    static const char *const names[] = {"running", "complete", "interrupted", "killed"};
    return names[state];
}

/* The figures that asl/library/verdict.asl gives: a run's account, and where it is open. */
#define SECTION_VERDICT "verdict"
#define FIGURE_UNEXPLAINED "unexplained"
#define FIGURE_SOUND_LIMIT "sound_limit"
#define SECTION_UNEXPLAINED "unexplained"

enum db_verdict { VERDICT_PROBLEMS, VERDICT_UNEXPLAINED, VERDICT_SOUND };

static inline enum db_verdict db_verdict(bool has_problems, bool blind, double unexplained,
                                         double sound_limit)
{
    return has_problems                           ? VERDICT_PROBLEMS
           : !blind && unexplained <= sound_limit ? VERDICT_SOUND
                                                  : VERDICT_UNEXPLAINED;
}

static inline const char *db_verdict_name(enum db_verdict verdict)
{
    static const char *const names[] = {"problems", "unexplained", "sound"};
    return names[verdict];
}
