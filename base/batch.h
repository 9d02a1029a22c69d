/* Runs a command as a job of Slurm's. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/keeper.h"

enum batch_state { BATCH_QUEUED, BATCH_RUNNING, BATCH_ENDED };

struct batch_job {
    const char *id, *partition; /* the second once it has started */
    enum batch_state state;
    struct kept_end end; /* its seconds are the command's, without the wait */
    const char *stem, *errors;
    double limit, submitted, next_query, missed;
    struct arena arena;
};

/* `options` has lines of sbatch's options. The job's own files start with `stem`; they and the
 * command's must be where all nodes see them, with absolute paths. Free the job either way. */
int batch_submit(struct batch_job *job, const struct kept_command *command, const char *name,
                 const char *options, const char *stem, struct error *error);

/* Brings the state up to date. It asks Slurm the more rarely, the older the job is. A job that
 * Slurm has ended fails, with Slurm's reason in the command's errors. */
void batch_poll(struct batch_job *job);

/* Cancels it unless it has ended. */
void batch_free(struct batch_job *job);

/* Waits between two polls. */
void batch_nap(void);
