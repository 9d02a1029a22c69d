#include "agents/node/instruments.h"

const struct instrument *const instruments[INSTRUMENT_COUNT] = {
#define INSTRUMENT(name) &instrument_##name,
#include "agents/node/instruments.def"
};

static const char *const names[INSTRUMENT_COUNT] = {
#define INSTRUMENT(name) #name,
#include "agents/node/instruments.def"
};

bool instruments_excuse(struct agent *agent, struct process *process,
                        const struct sighting *sighting)
{
    for (size_t i = 0; i < INSTRUMENT_COUNT; i++)
        if (instruments[i]->excuse && instruments[i]->excuse(agent, process, sighting))
            return true;
    return false;
}

bool instruments_request(struct agent *agent, const struct wire_request *request)
{
    for (size_t i = 0; request->name && i < INSTRUMENT_COUNT; i++)
        if (instruments[i]->request && strcmp(names[i], request->name) == 0)
            return instruments[i]->request(agent, request->body);
    return false;
}
