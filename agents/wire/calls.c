#include "agents/wire/calls.h"

static const struct {
    const char *name;
    enum call_kind kind;
} calls[] = {
#define CALL(Name, name, kind, ...) {"MPI_" #Name, KIND_##kind},
#include "agents/wire/mpi_calls.def"
};

const char *call_name(uint32_t id)
{
    return calls[id % CALL_COUNT].name;
}

enum call_kind call_kind(uint32_t id)
{
    return calls[id % CALL_COUNT].kind;
}
