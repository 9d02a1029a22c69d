#include "agents/probe/io.h"

#include "agents/probe/meters.h"
#include "agents/wire/ticks.h"

void io_record(const struct io_call *call, uint32_t file, enum io_manner manner)
{
    struct meter *meter =
        meter_find("IoSite", call->name, call->kind, call->address, file ? file - manner : 0);
    if (!meter)
        return;
    uint64_t *counts = meter->counts, ticks = call->ticks;
    if (!counts[IO_CALLS] || meter->tracing.ticks + ticks >= meter->tracing.next) {
        counts[IO_WITNESS_LEAVE] = call->leave;
        counts[IO_WITNESS_TICKS] = call->ticks;
    }
    counts[IO_CALLS]++;
    counts[IO_BYTES_READ] += call->read;
    counts[IO_BYTES_WRITTEN] += call->written;
    meter_spend(meter, ticks);
}

void io_count(enum io_kind kind, const char *call, const void *address, uint32_t file,
              uint64_t bytes, uint64_t ticks)
{
    struct io_call counted = {.name = call,
                              .address = address,
                              .kind = kind,
                              .leave = ticks_now(),
                              .ticks = ticks,
                              .read = kind == IO_KIND_READ ? bytes : 0,
                              .written = kind == IO_KIND_WRITE ? bytes : 0};
    io_record(&counted, file, io_is_small(&counted) ? IO_SMALL : IO_PLAIN);
}
