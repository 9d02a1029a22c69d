/* Reads what another program prints. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct pipe {
    FILE *out, *complaints;
    int pid;
};

/* Starts the command, from PATH, with no input. Returns an errno. */
int pipe_open(struct pipe *pipe, const char *const *command);

/* Waits for it. If it failed, `complaint` gets the first line of its standard error. */
int pipe_close(struct pipe *pipe, struct error *complaint);
