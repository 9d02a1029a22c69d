/* What the database keeps of a tuning. Unknown is as in record.h. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "base/vec.h"
#include "db/db.h"
#include "db/record.h"

enum { MOST_PARAMETERS = 64 };

/* The position of each parameter's value. Zeroed, it is the baseline. */
struct setting {
    uint16_t at[MOST_PARAMETERS];
};

bool setting_equals(const struct setting *a, const struct setting *b);

/* How many parameters differ from the baseline. */
int setting_changes(const struct setting *setting);

enum trial_purpose { TRIAL_SEARCH, TRIAL_BASELINE, TRIAL_EXPLORATION, TRIAL_CONFIRMATION };

enum trial_status {
    TRIAL_RUNNING,
    TRIAL_OK,
    TRIAL_FAILED,
    TRIAL_TIMEOUT,
    TRIAL_HOPELESS,    /* stopped once it could no longer win */
    TRIAL_INVALID,     /* its result is wrong */
    TRIAL_UNBUILT,     /* its build or preparation failed, so the command was not started */
    TRIAL_INTERRUPTED, /* by a signal or the budget, which says nothing of the setting */
};

extern const char *const trial_purposes[TRIAL_CONFIRMATION + 1];
extern const char *const trial_statuses[TRIAL_INTERRUPTED + 1];

struct db_trial {
    enum trial_purpose purpose;
    enum trial_status status;
    struct setting setting;
    double seconds, value;
    const char *note;
    bool differs;         /* its outputs alone make it invalid */
    struct bytes outputs; /* the record of them, or empty; a complete tuning keeps none */
    bool revised;         /* since it was last written */
};

struct db_choice {
    const char *text;       /* NULL leaves a variable as it is */
    const char *companions; /* lines of NAME=VALUE that are set with it */
    double relative;        /* the modelled cost of the candidate with this value, over its own */
};

/* The `relative` from which a value counts as worse. */
#define LEAST_EFFECT 1.03

struct db_parameter {
    const char *name;
    VEC(struct db_choice) values;
    int64_t finding; /* that suggested it */
    const char *property;
    bool mattered;
};

struct db_tuning {
    int64_t id, identity;
    const char *command, *folder, *host;
    int pid;
    double started;
    const char *objective, *method;
    bool maximize;
    int64_t run;
    enum db_state state;
    double seconds;
    VEC(struct db_parameter) parameters;
    VEC(struct db_trial) trials;

    bool improved;
    struct setting candidate;
    int pairs;
    double ratio, low, high;
    const char *reason, *recipe;
    const char *compared; /* how the results were checked, in sentences */
    struct arena arena;
};

/* Writes the tuning's own row, its last trial and the revised ones, or with `whole` all of it.
 * Gives a new one its id. */
int db_write_tuning(struct db *db, struct db_tuning *tuning, bool whole, struct error *error);

/* Reads the latest that has the id and the identity, where 0 matches any. If there is none, the id
 * stays 0. */
int db_read_tuning(struct db *db, int64_t id, int64_t identity, struct db_tuning *tuning,
                   struct error *error);
void db_tuning_free(struct db_tuning *tuning);

/* How often the command was started. */
size_t db_tuning_runs(const struct db_tuning *tuning);
