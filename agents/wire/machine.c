#include "agents/wire/machine.h"

#include "agents/wire/launcher.h"
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t machine_key(void)
{
    char boot[256] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file || !fgets(boot, sizeof boot, file))
        gethostname(boot, sizeof boot - 1);
    if (file)
        fclose(file);
    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    return hash_text(network.st_ino, boot);
}

const char *machine_name(void)
{
    static char host[256];
    const char *node = getenv(NODE_VARIABLE);
    if (node && *node)
        return node;
    gethostname(host, sizeof host - 1);
    if (getenv("SLURM_JOB_ID")) /* as Slurm would name it */
        host[strcspn(host, ".")] = '\0';
    return host;
}
