#include "agents/probe/mpi/life.h"

#include "agents/probe/mpi/collectives.h"
#include "agents/probe/mpi/world.h"
#include "agents/wire/launcher.h"
#include "base/hash.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { SMALLEST_PAGE = 4096 };
enum { MEETING_INIT, MEETING_FINALIZE, MEETING_SESSIONS };

function *next[CALL_COUNT][BINDING_COUNT];

static void unloaded(void)
{
    rank.unloaded = true;
    sites_forget_recent();
}

/* Whether this thread is in MPI_Init or MPI_Finalize, where `thread.call` does not tell. */
static _Thread_local bool in_transition;

static bool in_call(void)
{
    return in_transition || thread.call;
}

/* The languages' files add their wrappers when the library is loaded. */
struct wrappers sounder_wrappers = {.next = next, .unloaded = unloaded, .in_call = in_call};

static void stop_measuring(void)
{
    rank.shared = NULL;
    sites_forget_recent();
}

/* The launcher tells all ranks of one world the same, and no two worlds. Slurm's step counts only
 * if srun is that launcher: mpirun starts some of its ranks inside a step, and others outside. */
static uint64_t world_key(void)
{
    static const char *const variables[] = {"PMIX_NAMESPACE",
#ifdef OPEN_MPI
                                            "OMPI_MCA_orte_precondition_transports"
#else
                                            "PALS_APID", LAUNCH_VARIABLE
#endif
    };
    uint64_t key = hash_add(0, comm_world.size == 1 ? ticks_now() : (uint64_t)comm_world.size);
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        key = hash_text(key, getenv(variables[i]));
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !(getenv(HYDRA_VARIABLE) && getenv(LAUNCH_VARIABLE)))
        key = hash_text(hash_text(key, getenv("SLURM_JOB_ID")), getenv(STEP_VARIABLE));
    return key | 1;
}

/* MPI_Init and MPI_Finalize hold the ranks as a barrier does. They are numbered apart from the
 * world's collectives, which callbacks may still call during MPI_Finalize. */
static void record_meeting(struct call *call, uint32_t number)
{
    struct record *record =
        transfer_record(call, RECORD_COLLECTIVE, RECORD_STARTS | RECORD_ENDS | RECORD_NUMBERED,
                        comm_world.id + GROUP_KEYS, NO_RANK, comm_world.size, 0);
    record->shape = SHAPE_Barrier;
    record->number = number;
    record->member = comm_world.rank;
}

static bool status_is_as_expected(void)
{
    MPI_Status status = {0};
    MPI_Count bytes = INT32_MAX - 6;
    PMPI_Status_set_elements_x(&status, MPI_BYTE, bytes);
    return status_bytes(&status) == (uint64_t)bytes;
}

/* Once, when the process becomes a rank. */
static bool prepare(struct shared *shared)
{
    comms_begin(shared);
    destinations = calloc((size_t)comm_world.size, sizeof *destinations);
    if (!destinations || pthread_atfork(NULL, NULL, stop_measuring) != 0)
        return false;
    shared->world = world_key();
    shared->rank = comm_world.rank;
    shared->size = comm_world.size;
    return true;
}

/* MPI is not initialised here if another library's MPI_Init came first. A session has a level of
 * thread support of its own, so with sessions any thread may call. */
static bool open_world(struct shared *shared, const session_handle *session)
{
    int initialised = 1, level = MPI_THREAD_MULTIPLE;
    if (session)
        world_meet_sessions();
    else if (PMPI_Initialized(&initialised) == MPI_SUCCESS && initialised)
        PMPI_Query_thread(&level);
    if (initialised && level == MPI_THREAD_MULTIPLE) {
        rank.threaded = true;
        sites_forget_recent();
    }
    if (initialised && !(session && shared->world))
        requests_begin(!session);
    rank_lock();
    bool usable = initialised && world_opened(session) && status_is_as_expected() &&
                  (shared->world || prepare(shared));
    if (usable && !session)
        comms_name_self();
    if (usable) {
        shared->phase = PHASE_RANK;
        rank.shared = shared;
    } else if (!shared->world) {
        shared->phase = PHASE_UNKNOWN_MPI;
    }
    rank_unlock();
    return usable;
}

struct opening {
    const session_handle *session;
    bool usable;
};

static void open_on_own_stack(void *context)
{
    struct opening *opening = context;
    struct shared *shared = sounder_wrappers.probe->shared();
    opening->usable = shared && open_world(shared, opening->session);
}

uint64_t life_beginning(void)
{
    struct shared *shared = sounder_wrappers.probe->shared();
    in_transition = true;
    if (!shared || shared->initialising)
        return ticks_now();
    shared->initialising = ticks_now();
    /* Page faults would double the cost of the calls on the ring's first lap. Here, MPI_Init evens
     * out what they take. */
    for (size_t i = 0; i < RING_RECORDS; i += SMALLEST_PAGE / sizeof *shared->ring)
        ((volatile struct record *)shared->ring)[i].enter = 0;
    return shared->initialising;
}

void life_begin(enum call_id id, const void *address, uint64_t enter, bool succeeded,
                const session_handle *session)
{
    int saved = errno;
    in_transition = false;
    struct opening opening = {session, false};
    if (succeeded)
        sounder_wrappers.probe->on_own_stack(open_on_own_stack, &opening);
    struct call call;
    if (opening.usable && call_enter(&call, false, id, KIND_Setup, address)) {
        call.enter = enter;
        call_leave(&call, KIND_Setup);
        if (!session)
            record_meeting(&call, MEETING_INIT);
        call_finish(&call);
    }
    errno = saved;
}

bool life_ending(struct call *call, enum call_id id, const void *address)
{
    bool measured = call_enter(call, false, id, KIND_Teardown, address);
    call_admit_others();
    in_transition = measured;
    return measured;
}

/* Of the sessions, only the last holds the ranks. */
void life_end(struct call *call, const session_handle *session)
{
    static uint32_t last_sessions;
    in_transition = false;
    call_leave(call, KIND_Teardown);
    bool goes_on = world_closed(session);
    if (!session)
        record_meeting(call, MEETING_FINALIZE);
    else if (!goes_on)
        record_meeting(call, MEETING_SESSIONS + last_sessions++);
    call_finish(call);
    if (goes_on)
        return;
    call->shared->phase = PHASE_FINALIZED;
    stop_measuring();
}
