#include "base/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int pipe_open(struct pipe *pipe, const char *const *command)
{
    int ends[2], complaints = memfd_create("stderr", MFD_CLOEXEC);
    if (complaints < 0 || pipe2(ends, O_CLOEXEC) < 0) {
        int number = errno;
        close(complaints);
        return number;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    int number =
        posix_spawnp(&pipe->pid, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (number) {
        close(ends[0]);
        close(complaints);
        return number;
    }
    pipe->out = fdopen(ends[0], "r");
    pipe->complaints = fdopen(complaints, "r");
    return 0;
}

int pipe_close(struct pipe *pipe, struct error *complaint)
{
    int status = 0;
    fclose(pipe->out);
    TEMP_FAILURE_RETRY(waitpid(pipe->pid, &status, 0));
    char line[256] = "";
    rewind(pipe->complaints);
    while (!*line && fgets(line, sizeof line, pipe->complaints))
        line[strcspn(line, "\n")] = '\0';
    fclose(pipe->complaints);
    return status ? error_set(complaint, "%s", *line ? line : "it gives no reason") : 0;
}
