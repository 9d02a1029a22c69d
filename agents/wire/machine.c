#include "agents/wire/machine.h"

#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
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
    const char *node = getenv("SLURMD_NODENAME");
    if (node && *node)
        return node;
    gethostname(host, sizeof host - 1);
    return host;
}
