/* The parameters of a tuning, and the settings that they allow. */
#pragma once

#include "base/random.h"
#include "db/read.h"
#include "db/tunings.h"

enum { MOST_VALUES = 10000, MOST_CONSTRAINTS = 100 };

/* In a TUNE clause, this stands for the number of ranks. */
#define RANKS_PARAMETER "RANKS"

struct value {
    const char *text;         /* NULL leaves a variable as it is */
    const char *const *words; /* of a value that is a list, ending with NULL; else NULL */
    const char *companions;   /* lines of NAME=VALUE that are set with it, or NULL */
    double number;            /* NaN if it is none */
    double position;          /* among ordered values, from 0 to 1 */
};

struct parameter {
    const char *name;
    VEC(struct value) values; /* the first is the baseline's */
    bool variable;            /* it goes into the environment */
    bool in_build;            /* another value needs another build */
    bool ordered;             /* its values are numbers, and neighbours are alike */
    int64_t finding;
    const char *property;
};

struct space {
    VEC(struct parameter) parameters;
    VEC(struct constraint *) constraints;
    const char *build, *prepare, *validate; /* shell commands, or NULL */
    bool always_build;                      /* no build is put back from a copy */
    bool suggested;                         /* the findings gave it */
    int ranks, threads;                     /* of the run that they are from */
    struct arena arena;
};

/* Reads a file. Its placeholders are checked against the command and the scripts that the space
 * already has, which the file does not replace. Messages start with FILE:LINE:COLUMN:. */
int space_read(struct space *space, const char *path, const char *const *command,
               struct error *error);

/* Adds what the TUNE clauses of a run's findings suggest for that command. */
void space_suggest(struct space *space, const struct db_snapshot *snapshot,
                   const char *const *command);

void space_free(struct space *space);

/* A value with that text, and its number. */
struct value space_value(const char *text);

/* Orders the values of a parameter that has them all. */
void space_settle(struct parameter *parameter);

/* The index of the parameter whose name is the `length` bytes at `name`, or -1. */
int space_find(const struct space *space, const char *name, size_t length);

static inline const struct value *space_chosen(const struct space *space,
                                               const struct setting *setting, size_t parameter)
{
    return &space->parameters.items[parameter].values.items[setting->at[parameter]];
}

/* The number of settings, with those that the constraints forbid. */
double space_size(const struct space *space);

/* Equal for spaces whose trials may stand for each other. */
uint64_t space_digest(const struct space *space);

bool space_allows(const struct space *space, const struct setting *setting);

/* Moves to the next allowed setting, starting from the baseline. False after the last. */
bool space_next(const struct space *space, struct setting *setting);

/* Any setting, allowed or not. */
struct setting space_draw(const struct space *space, struct random *random);

uint64_t setting_key(const struct setting *setting);
