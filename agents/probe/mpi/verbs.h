/* The verbs of mpi_calls.def, and the body of a wrapper. They reach the arguments through macros
 * that each language defines, such as INT, OUT, TYPE and COMM. */
#pragma once

#include "agents/probe/mpi/collectives.h"
#include "agents/probe/mpi/kept.h"
#include "agents/probe/mpi/life.h"
#include "agents/probe/mpi/parameters.h"
#include "agents/probe/mpi/windows.h"

/* A receive that was cut short has still taken its message. */
#define SUCCEEDED(result)                                                                          \
    (!RARELY((result) != MPI_SUCCESS) || error_class(result) == MPI_ERR_TRUNCATE)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements
#define MEASURE(quick, Name, kind, address, before, invoke, after)                                 \
    struct call call;                                                                              \
    if (!call_enter(&call, quick, CALL_##Name, KIND_##kind, address))                              \
        return invoke;                                                                             \
    before;                                                                                        \
    int result = invoke;                                                                           \
    bool found = KIND_##kind != KIND_Poll;                                                         \
    call_leave(&call, KIND_##kind);                                                                \
    if (SUCCEEDED(result)) {                                                                       \
        after;                                                                                     \
    }                                                                                              \
    if (found)                                                                                     \
        call_finish(&call);                                                                        \
    else                                                                                           \
        call_fail(&call);                                                                          \
    return result
// NOLINTEND(bugprone-macro-parentheses)

#define IF_FOUND(condition) if ((found = (condition)) && (call_found(&call), true))
#define NO_REQUEST MPI_REQUEST_NULL
#define NO_MESSAGE MPI_MESSAGE_NULL
#define ABORTING call.shared->phase = PHASE_ABORTED

/* Before the call, a null pointer is for MPI to complain about. */
#define KEEP_STATUS                                                                                \
    MPI_Status own_status;                                                                         \
    if (IGNORED(status))                                                                           \
    status = (void *)&own_status
#define KEEP_REQUEST MPI_Request kept_request = request ? REQUEST(request) : NO_REQUEST
#define KEEP_MESSAGE MPI_Message kept_message = message ? MESSAGE(message) : NO_MESSAGE
#define KEEP_REQUESTS                                                                              \
    __attribute__((cleanup(kept_release))) struct kept kept;                                       \
    int kept_count = kept_reserve(&kept, requests ? INT(count) : 0);                               \
    for (int i = 0; i < kept_count; i++)                                                           \
    kept.handles[i] = REQUEST(requests + i)
#define KEEP_STATUSES                                                                              \
    if (kept_count > 0 && ALL_IGNORED(statuses))                                                   \
    statuses = (void *)kept.statuses

#define KEEP_COMM                                                                                  \
    __attribute__((cleanup(comm_let_go))) struct held_comm held = comm_hold(&call, COMM(comm))
#define KEPT_COMM (held.comm ? held.comm : comm_find(held.handle))

#define SENT(count, type, dest, tag)                                                               \
    message_sent(&call, KEPT_COMM, INT(dest), INT(tag), INT(count), TYPE(type))
#define RECEIVED                                                                                   \
    message_received(&call, KEPT_COMM, STATUS(status, 0), RECORD_STARTS | RECORD_ENDS, true)
#define PROBED(message) message_probed(&call, KEPT_COMM, STATUS(status, 0), message)
#define POLLED(message) message_probed(&call, comm_find(COMM(comm)), STATUS(status, 0), message)
#define CLAIMED(request) message_claimed(&call, kept_message, request)
#define REQUESTED(kind, peer, persistent)                                                          \
    request_made(&call, REQUEST(request), kind, COMM(comm), INT(peer), INT(tag),                   \
                 (kind) == RECORD_SEND ? BYTES_WITH(peer, INT(count), type) : 0, persistent)
#define BYTES_WITH(peer, count, type) (INT(peer) == MPI_PROC_NULL ? 0 : bytes_of(count, TYPE(type)))
#define EXCHANGED(rcount, rtype)                                                                   \
    request_exchanges(                                                                             \
        &call, REQUEST(request), COMM(comm),                                                       \
        (struct envelope){INT(dest), INT(tag), BYTES_WITH(dest, INT(count), type)},                \
        (struct envelope){INT(source), INT(rtag), BYTES_WITH(source, INT(rcount), rtype)})
#define PARTITIONED(kind, peer)                                                                    \
    request_partitioned(                                                                           \
        REQUEST(request), kind, COMM(comm), INT(parts),                                            \
        (struct envelope){INT(peer), INT(tag),                                                     \
                          BYTES_WITH(peer, (MPI_Count)INT(parts) * INT(each), type)})
#define READY(parts) partitions_ready(&call, HANDLE(handle), parts)
#define STARTED request_started(&call, kept_request, REQUEST(request))
#define STARTED_ALL                                                                                \
    for (int i = 0; i < kept_count; i++)                                                           \
    request_started(&call, kept.handles[i], REQUEST(requests + i))
#define CANCELLING request_cancelling(REQUEST(request))
#define FREEING_REQUEST request_freeing(call.shared, request ? REQUEST(request) : NO_REQUEST)

#define COMPLETED request_completed(&call, kept_request, STATUS(status, 0))
#define IF_KEPT(index) if ((index) >= 0 && (index) < kept_count)
#define COMPLETED_ONE                                                                              \
    IF_KEPT(OUT(which) - FIRST_INDEX)                                                              \
    request_completed(&call, kept.handles[OUT(which) - FIRST_INDEX], STATUS(status, 0))
#define COMPLETED_EACH(count, index)                                                               \
    for (int i = 0; open_receives && i < (count); i++)                                             \
        IF_KEPT(index) request_arrived(kept.handles[index], STATUS(statuses, i));                  \
    for (int i = 0; i < (count); i++)                                                              \
    IF_KEPT(index) request_completed(&call, kept.handles[index], STATUS(statuses, i))
#define COMPLETED_ALL                                                                              \
    {                                                                                              \
        COMPLETED_EACH(kept_count, i);                                                             \
    }
#define COMPLETED_SOME                                                                             \
    {                                                                                              \
        COMPLETED_EACH(OUT(done), indices[i] - FIRST_INDEX);                                       \
    }

#define NOTHING ((struct volume){.spread = SPREAD_ONE})
#define ONE(number, datatype) EACH(ONE, number, datatype)
#define EACH(parts, number, datatype)                                                              \
    ((struct volume){.spread = SPREAD_##parts, .count = INT(number), .type = TYPE(datatype)})
#define LIST(parts, numbers, datatype)                                                             \
    ((struct volume){.spread = SPREAD_##parts, .COUNTS = (numbers), .type = TYPE(datatype)})
#define MIXED(parts, numbers, datatypes)                                                           \
    ((struct volume){.spread = SPREAD_##parts, .COUNTS = (numbers), .TYPES = (datatypes)})
#define GATHERED(shape, root, sent, received, request)                                             \
    collective_called(&call, KEPT_COMM, held.handle, SHAPE_##shape, root, sent, received, request)
#define MET GATHERED(AllToAll, 0, NOTHING, NOTHING, NO_REQUEST)
#define PREPARED(shape, root, sent, received)                                                      \
    collective_prepared(&call, KEPT_COMM, held.handle, SHAPE_##shape, root, sent, received,        \
                        REQUEST(request))

/* Copying an attribute runs the program's callback. */
#define COPYING                                                                                    \
    KEEP_COMM;                                                                                     \
    call_admit_others()
/* Making a communicator is a collective operation on its parent. */
#define MADE_BY_ALL                                                                                \
    MET;                                                                                           \
    MADE_BY_SOME
#define MADE_BY_SOME comm_made(KEPT_COMM, MADE(made), false)
#define MADE_FROM_TWO comm_made(&comm_world, MADE(made), false)
#define MADE_FROM_GROUP                                                                            \
    MADE_FROM_TWO;                                                                                 \
    MEETING(comm_known(MADE(made)), AllToAll)
#define DUPLICATED(request)                                                                        \
    GATHERED(AllToAll, 0, NOTHING, NOTHING, request);                                              \
    comm_made(KEPT_COMM, MADE(made), true)
#define FREEING_COMM                                                                               \
    MPI_Comm kept_handle = made ? MADE(made) : MPI_COMM_NULL;                                      \
    rank_lock();                                                                                   \
    const struct comm *kept_comm = comm_known(kept_handle);                                        \
    rank_unlock();                                                                                 \
    call_admit_others()
#define FREED_COMM comm_freed(kept_handle, kept_comm)

/* A window or a file is a communicator of its own, which is known by that handle. */
#define BYTES(count) bytes_of(INT(count), TYPE(type))
#define MEETING(own, shape)                                                                        \
    collective_called(&call, own, MPI_COMM_NULL, SHAPE_##shape, 0, NOTHING, NOTHING, NO_REQUEST)
#define FREEING_OBJECT(handle) uint64_t kept_key = HANDLE_KEY(handle)
#define FREED_TOGETHER                                                                             \
    MEETING(comm_of_object(kept_key), AllToAll);                                                   \
    comm_object_freed(kept_key)

#define WINDOW comm_of_object(HANDLE_KEY(WIN(win)))
#define ON_WINDOW &call, WINDOW
#define MADE_WINDOW                                                                                \
    MEETING(KEPT_COMM, AllToAll);                                                                  \
    comm_object_made(KEPT_COMM, HANDLE_KEY(MADE_WIN(window)))
#define FREEING_WINDOW FREEING_OBJECT(window ? MADE_WIN(window) : MPI_WIN_NULL)
#define FENCED MEETING(WINDOW, Barrier)
#define FLUSHED(target) window_flushed(ON_WINDOW, target)
#define ACCESSED(sent, received)                                                                   \
    if (INT(dest) != MPI_PROC_NULL)                                                                \
    window_accessed(ON_WINDOW, INT(dest), sent, received)

HOT void file_called(struct call *call, const struct comm *file, enum io_kind kind,
                     const char *name, const void *address, uint64_t bytes)
{
    *(kind == IO_KIND_READ ? &call->received : &call->sent) = bytes;
    sounder_wrappers.probe->io_count(kind, name, address, file ? file->label : 0, bytes,
                                     call->leave - call->enter);
}

HOT void file_opened(struct comm *file, const char *path)
{
    if (file)
        file->label = sounder_wrappers.probe->io_file(path);
}

#define OPEN_FILE comm_of_object(HANDLE_KEY(FILE_HANDLE(fh)))
#define COUNT_ON(file, Name, KIND, bytes)                                                          \
    file_called(&call, file, IO_KIND_##KIND, "MPI_" #Name, call.caller, bytes)
#define ON_FILE(Name, KIND, bytes) COUNT_ON(OPEN_FILE, Name, KIND, bytes)
#define TOGETHER MEETING(OPEN_FILE, AllToAll)
#define OPENED(Name)                                                                               \
    MEETING(KEPT_COMM, AllToAll);                                                                  \
    struct comm *opened = comm_object_made(KEPT_COMM, HANDLE_KEY(MADE_FILE(file)));                \
    file_opened(opened, TEXT(path));                                                               \
    COUNT_ON(opened, Name, OPEN, 0)
#define CLOSING FREEING_OBJECT(file ? MADE_FILE(file) : MPI_FILE_NULL)
#define CLOSED(Name)                                                                               \
    COUNT_ON(comm_of_object(kept_key), Name, METADATA, 0);                                         \
    FREED_TOGETHER
#define DELETED(Name)                                                                              \
    sounder_wrappers.probe->io_count(IO_KIND_METADATA, "MPI_" #Name, call.caller,                  \
                                     sounder_wrappers.probe->io_file(TEXT(path)), 0,               \
                                     call.leave - call.enter)
