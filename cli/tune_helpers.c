/* The commands that `sounder tune` starts within a trial. */
#include "cli/cli.h"

#include "strategies/tuning/remote.h"

#include <string.h>

int cli_run_tuning_helper(char **words)
{
    struct error error;
    bool is_guard = strcmp(words[0], REMOTE_GUARD_COMMAND) == 0;
    if (!is_guard && strcmp(words[0], REMOTE_NODE_COMMAND) != 0)
        return -1;
    int status = (is_guard ? remote_guard : remote_node)(words + 1, &error);
    return status < 0 ? cli_fail(EXIT_OURS, "%s", error.text) : status;
}
