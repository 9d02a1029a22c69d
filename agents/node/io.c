/* Turns the probe's meters of calls on files into values of sites, files and processes. */
#include "agents/wire/io.h"
#include "agents/node/instruments.h"
#include "agents/node/io_waiting.h"
#include "agents/node/ledger.h"
#include "agents/node/meters.h"
#include "agents/node/places.h"
#include "agents/wire/system.h"

static const double CALL_COST = 30e-9; /* what the probe adds to a call that it counts */

/* What a meter's growth amounts to. */
struct portion {
    const char *file;
    enum io_kind kind;
    double calls, seconds, read, written;
    bool small, syncs, through_mpi;
};

static struct portion portion_of(const struct growth *growth)
{
    enum io_manner manner = io_manner_of(growth->label);
    return (struct portion){.file = growth->label ? growth->label + manner : "other files",
                            .kind = (enum io_kind)growth->meter->kind,
                            .calls = (double)growth->counts[IO_CALLS],
                            .seconds = growth->seconds,
                            .read = (double)growth->counts[IO_BYTES_READ],
                            .written = (double)growth->counts[IO_BYTES_WRITTEN],
                            .small = manner == IO_SMALL,
                            .syncs =
                                manner == IO_SYNCHRONOUS || growth->meter->kind == IO_KIND_SYNC,
                            .through_mpi = strncmp(growth->call, "MPI_", strlen("MPI_")) == 0};
}

static bool is_collective(const char *call, const struct portion *portion)
{
    bool transfers = portion->kind == IO_KIND_READ || portion->kind == IO_KIND_WRITE;
    return portion->through_mpi && (!transfers || strstr(call, "_all") || strstr(call, "_ordered"));
}

static void enter_site(struct process *process, const struct growth *growth,
                       const struct portion *portion)
{
    uint64_t site = growth->place;
    double bytes = portion->read + portion->written;
    ledger_add(process, site, "calls", portion->calls);
    ledger_add(process, site, "time", portion->seconds);
    ledger_add(process, site, "bytes", bytes);
    ledger_add(process, site, "small_calls", portion->small ? portion->calls : 0);
    ledger_add(process, site, "small_time", portion->small ? portion->seconds : 0);
    ledger_add(process, site, "small_bytes", portion->small ? bytes : 0);
    ledger_add(process, site, "syncs", portion->syncs ? portion->calls : 0);
    ledger_add(process, site, "sync_time", portion->syncs ? portion->seconds : 0);
    ledger_raise(process, site, "operation", portion->kind);
    ledger_raise(process, site, "is_collective", is_collective(growth->call, portion));
    double seconds = ledger_entry(process, site, "time")->value;
    ledger_text(process, site, "main_file", portion->file, seconds);
}

static void enter_waiting(struct agent *agent, struct process *process, const struct growth *growth)
{
    const uint64_t *counts = growth->meter->counts;
    double share =
        io_awaited_share(agent, process, counts[IO_WITNESS_LEAVE], counts[IO_WITNESS_TICKS]);
    ledger_add(process, growth->place, "witnessed_time", share < 0 ? 0 : growth->seconds);
    ledger_add(process, growth->place, "awaited_time", share < 0 ? 0 : share * growth->seconds);
}

static void enter_file(struct agent *agent, struct process *process, const struct portion *portion)
{
    uint64_t file =
        place_tell(agent, NULL, (struct wire_place){.class = "File", .label = portion->file});
    bool opens = portion->kind == IO_KIND_OPEN;
    ledger_add(process, file, "calls", portion->calls);
    ledger_add(process, file, "time", portion->seconds);
    ledger_add(process, file, "bytes_read", portion->read);
    ledger_add(process, file, "bytes_written", portion->written);
    ledger_add(process, file, "opens", opens ? portion->calls : 0);
    ledger_add(process, file, "metadata_calls",
               opens || portion->kind == IO_KIND_METADATA ? portion->calls : 0);
    ledger_add(process, file, "syncs", portion->syncs ? portion->calls : 0);
}

/* The probe knows when a thread is inside MPI, but not the threads that MPI has started. */
static void take(struct agent *agent, struct process *process, const struct growth *growth)
{
    if (!growth->call)
        return;
    struct portion portion = portion_of(growth);
    if (!portion.through_mpi && binary_is_mpi(shared_text(process->shared, growth->meter->object)))
        return;
    enter_site(process, growth, &portion);
    enter_waiting(agent, process, growth);
    enter_file(agent, process, &portion);
    ledger_add(process, 0, "io_time", portion.through_mpi ? 0 : portion.seconds);
    agent->instrument_cost += portion.calls * CALL_COST;
}

static void begin(struct agent *agent, struct process *process)
{
    (void)agent;
    ledger_set(process, 0, "io_time", 0);
}

static void read_meters(struct agent *agent, struct process *process)
{
    meters_read(agent, process, "IoSite", take);
}

/* A witness must be read while the other ranks' rings still hold its moment, and only a new trace
 * brings one. */
static void look(struct agent *agent, struct process *process)
{
    uintptr_t traces = process->shared->trace_head;
    if (process->world && traces != (uintptr_t)process->states[INSTRUMENT_io])
        read_meters(agent, process);
    process->states[INSTRUMENT_io] = (void *)traces;
}

const struct instrument instrument_io = {.begin = begin, .look = look, .report = read_meters};
