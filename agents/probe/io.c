#include "agents/probe/io.h"

#include "agents/probe/meters.h"

uint32_t io_file(const char *path)
{
    return probe_text(path);
}

void io_count(enum io_operation operation, const char *call, const void *address, uint32_t file,
              uint64_t bytes, uint64_t ticks)
{
    struct meter *meter = meter_find("IoSite", call, operation, address, file);
    if (!meter)
        return;
    meter->counts[0]++;
    meter->counts[1] += bytes;
    meter_spend(meter, ticks);
}
