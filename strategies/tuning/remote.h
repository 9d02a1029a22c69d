/* Keeps what a trial starts through a daemon, as on other nodes, from the user's files too.
 *
 * In a view, srun, ssh and their like are replaced by guards. A guard either refuses, or has the
 * real launcher run its command under `sounder tune-node`, which makes a view on that node. Each
 * such launch has a folder that all nodes see, through which the changes so far travel there, and
 * those made there come back. The guards ask the process that owns the view for both. */
#pragma once

#include "strategies/tuning/view.h"

#define REMOTE_GUARD_COMMAND "tune-guard"
#define REMOTE_NODE_COMMAND "tune-node"

struct remote {
    struct view *view;
    const char *self;      /* the path of `sounder` */
    const char *parent;    /* in which `shared` is made when it is first needed */
    struct janitor shared; /* with the launches */
    int descriptor;        /* at which the guards ask */
    word_list launches;    /* whose changes have not come back yet */
    bool launched;         /* anything at all */
    struct error refusal;  /* why the tuning cannot go on; empty if it can */
    struct arena arena;
};

/* Puts the guards into the view. `named` as for view_open. It must be closed either way, and a
 * zeroed one may be. */
int remote_open(struct remote *remote, struct view *view, const char *parent,
                const char *const *named, struct error *error);
void remote_close(struct remote *remote);

/* Answers a guard that waits at the descriptor. */
void remote_attend(void *context);

/* Starts a launch, and returns its folder, or NULL after setting `refusal`. The views of its nodes
 * get the passages, of which there may be none. */
const char *remote_depart(struct remote *remote, const struct passage *passages, size_t count);

/* After a command, brings the changes of its remaining launches into the view, or drops them. */
void remote_settle(struct remote *remote, bool wanted);

/* Sets the variables under which MPI launches in a way that the guards can follow. */
void remote_set_environment(void);

/* `sounder tune-guard OWN LAUNCHER ORIGINAL ARGUMENT...` and `sounder tune-node LAUNCH FOLDER
 * COMMAND...`, of which they get the words after the second. They return the command's exit status,
 * or -1. */
int remote_guard(char **words, struct error *error);
int remote_node(char **words, struct error *error);

/* For remote*.c */

/* A request is one of these and a text; the answer is a path, or empty. The text of a return is 0
 * if the launcher has succeeded and else 1, and then the launch. */
enum { REMOTE_DEPART = 'd', REMOTE_RETURN = 'r', REMOTE_REFUSE = 'x' };

/* srun reads a number from this variable, and so one that has no guard fails on its text. */
#define REMOTE_SRUN_LOCK "SLURM_THREADS"

/* Returns false, with errno, if one cannot be written. */
bool remote_place_guards(struct remote *remote, const char *const *named);

/* Connects to, or listens at, the socket in a view's own folder. Returns it, or -1. */
int remote_socket(const char *own, bool listening);

/* Runs the program, passes signals on to it, and returns its exit status as a shell gives it. */
int remote_run(const char *program, char *const *words);
