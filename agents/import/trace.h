/* Replays a trace, whatever its format. A reader defines what the trace has, and then gives its
 * events in the order of time. Memory grows with locations and call paths, not with events. */
#pragma once

#include "agents/import/import.h"
#include "agents/wire/calls.h"

enum region_role {
    REGION_FUNCTION,
    REGION_SAMPLED, /* a function whose entries and exits were made up from samples */
    REGION_IGNORED, /* its time is that of the function around it */
    REGION_MPI,
    REGION_PARALLEL,
    REGION_BARRIER,
    REGION_LOCK,
};

struct replay;
struct region;
struct location;
struct comm;

/* Definitions. All texts are copied. Regions that are alike are one; MPI's are known by their
 * names. */
struct region *trace_region(struct replay *trace, const char *name, const char *path, int line,
                            enum region_role role);

/* `number` is the reader's own for the process. A location with a negative `rank` is not the one
 * that is a rank of MPI_COMM_WORLD, but its process may have another that is. Its first thread is
 * defined first. */
struct location *trace_location(struct replay *trace, uint64_t number, int rank, const char *host);

/* `ranks` are the members' world ranks, and `remote` those of an intercommunicator's other group.
 * With none it is MPI_COMM_SELF. With `global`, events name world ranks rather than members. */
struct comm *trace_comm(struct replay *trace, const int *ranks, size_t count, const int *remote,
                        size_t remote_count, bool global);

/* A count of events that only grows. Returns its number, or -1 if there are too many. */
int trace_counter(struct replay *trace, const char *name);

/* Each rank's clock has its own zero. */
void trace_distrust_clocks(struct replay *trace);

enum event_type {
    EVENT_MOMENT, /* only shows that the location is there */
    EVENT_ENTER,  /* `number` is the line of the call, or 0 */
    EVENT_LEAVE,  /* without a region, of the innermost one */
    EVENT_SEND,
    EVENT_SEND_START,
    EVENT_SEND_END,
    EVENT_POST,
    EVENT_RECEIVE,     /* of the call's own, or of a request that the trace does not name */
    EVENT_RECEIVE_END, /* of a request */
    EVENT_CANCEL,
    EVENT_COLLECTIVE, /* `peer` is the root, `tag` an enum shape, and `number` its series */
    EVENT_COLLECTIVE_START,
    EVENT_COLLECTIVE_END,
    EVENT_COUNT, /* `number` is the counter, and `bytes` its reading */
    EVENT_PAUSE,
    EVENT_RESUME,
};

/* The collectives of one series on a communicator are in the same order on all members. */
enum { SERIES_PLAIN, SERIES_HANDLES, SERIES_WINDOWS, SERIES_REQUESTS, SERIES_COUNT };

struct event {
    double time;
    union {
        struct region *region;
        struct comm *comm;
    };
    uint64_t bytes, request;
    int32_t peer, tag, number;
    enum event_type type;
};

void trace_event(struct replay *trace, struct location *location, const struct event *event);

/* What a reader adds to the times of a location, whose first is given, before it sorts the events.
 */
double trace_bias(const struct replay *trace, const struct location *location, double first);

/* The reader calls this now and then, and stops early if it returns false. */
bool trace_advance(struct replay *trace, double share);

/* Defines and plays the whole trace, and sets import->events. It is called again if the clocks have
 * to be set right. */
typedef int trace_reader(struct replay *trace, struct import *import, const void *source,
                         struct error *error);

int trace_import(struct import *import, const char *anchor, trace_reader *reader,
                 const void *source, struct error *error);
