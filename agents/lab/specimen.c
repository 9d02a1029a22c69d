#include "agents/lab/specimen.h"

#include "agents/lab/guard.h"
#include "agents/lab/traps.h"
#include "agents/lab/variables.h"
#include "base/clock.h"

#include <asm/prctl.h>
#include <poll.h>
#include <sys/uio.h>

/* Seconds to wait for the nest to be entered, and for the program to be within it. Other labs wait
 * meanwhile. */
static const double ENTRY_PATIENCE = 0.1, PATIENCE = 0.2;
static const double SECOND_THREAD = 1.5e-3;
/* Iterations: enough to study, the fewest that will do, and the most that are scouted. */
enum { AMPLE = 200, FEWEST = 8, MOST_SCOUTED = 4 << 20, BRIEFLY_SCOUTED = 200000 };
enum { ATTEMPTS = 8, ATTEMPTS_AT_ENTRIES = 3, TURN_MS = 20, LONGEST_PAUSE = 256 /* turns */ };

void strand_adopt(const struct strand *strand)
{
    syscall(SYS_arch_prctl, ARCH_SET_GS, strand->start.thread_pointer);
}

static void restore(const struct strand *strand)
{
    VEC_EACH (saved, strand->saved)
        memcpy((void *)saved->address, saved->bytes, saved->size);
}

uint64_t strand_run(const struct strand *strand, const struct assembler *copy, uint64_t iterations)
{
    restore(strand);
    return copy_run(copy, iterations);
}

static uint64_t fixed_address(const struct body *body, const struct operation *operation,
                              const struct capture *start)
{
    const ZydisDecodedOperandMem *memory = &operation->memory->mem;
    int base = register_number(memory->base);
    return (uint64_t)memory->disp.value +
           (memory->segment == ZYDIS_REGISTER_FS ? start->thread_pointer : 0) +
           (memory->base == ZYDIS_REGISTER_RIP
                ? body->bias + operation->facts->address + operation->code.length
            : base >= 0 ? start->registers[base]
                        : 0);
}

static void fetch_fixed(struct specimen *specimen, struct strand *strand)
{
    strand->saved.count = 0;
    OPERATIONS_EACH (operation, &specimen->body) {
        if (!operation->memory || !operation->fixed || operation->facts->width > LINE)
            continue;
        struct saved saved = {fixed_address(&specimen->body, operation, &strand->start),
                              operation->facts->width,
                              {0}};
        if (replica_fetch(&specimen->replica, saved.address) &&
            replica_fetch(&specimen->replica, saved.address + saved.size - 1) &&
            operation->stores && operation->facts->steers) {
            memcpy(saved.bytes, (const void *)saved.address, saved.size);
            VEC_PUSH(strand->saved, saved);
        }
    }
}

struct scout {
    struct specimen *specimen;
    struct assembler copy;
    uint64_t most, made;
    uint64_t faulted; /* the last address that did */
};

static void run_scout(void *context)
{
    struct scout *scout = context;
    scout->made = copy_run(&scout->copy, scout->most);
}

static enum ending fetch(void *context, uint64_t address, ucontext_t *machine)
{
    (void)machine;
    struct scout *scout = context;
    bool again = address == scout->faulted;
    scout->faulted = address;
    return !again && replica_fetch(&scout->specimen->replica, address) ? ENDING_RETURNED
                                                                       : ENDING_FAULTED;
}

/* Runs only what steers the nest, and so fetches only what that reads. */
static void scout_out(struct specimen *specimen, struct strand *strand, bool briefly,
                      double deadline)
{
    bool reads = false;
    OPERATIONS_EACH (operation, &specimen->body)
        reads |= operation->facts->steers && operation->memory && !operation->fixed;
    struct scout scout = {specimen, .most = reads && !briefly ? MOST_SCOUTED : BRIEFLY_SCOUTED};
    fetch_fixed(specimen, strand);
    strand_adopt(strand);
    strand->iterations = 0;
    if (copy_build(&scout.copy, &specimen->body, &strand->start,
                   (struct recipe){VARIANT_CONTROL, .counted = true})) {
        enum ending ending = guard_run(run_scout, fetch, &scout, deadline - clock_now() + 1e-9);
        strand->complete = ending == ENDING_RETURNED && scout.made < scout.most;
        /* The iteration that was interrupted does not count. */
        uint64_t begun = scout.most + 1 - scout.copy.workspace->counter;
        strand->iterations = ending == ENDING_RETURNED      ? scout.made
                             : begun && begun <= scout.most ? begun - 1
                                                            : 0;
        if (!reads && !strand->complete && ending != ENDING_FAULTED)
            strand->iterations = UINT32_MAX;
    }
    assembler_close(&scout.copy);
    restore(strand);
}

/* The C library keeps a block's size before it, which tells whether it is still there. */
static void list_blocks(struct specimen *specimen, const struct shared_lab *lab)
{
    enum { SLACK = 2 * PAGE };
    uint32_t count = lab->block_count;
    for (uint32_t age = 1; age <= count && age <= HEAP_BLOCKS; age++) {
        struct heap_block block = lab->blocks[(count - age) % HEAP_BLOCKS];
        uint64_t size = 0;
        struct iovec here = {&size, sizeof size},
                     there = {(void *)(block.address - sizeof size), sizeof size};
        if (process_vm_readv(specimen->replica.pid, &here, 1, &there, 1, 0) > 0 &&
            size - block.size < SLACK)
            VEC_PUSH(specimen->blocks, block);
    }
}

static int work_while_held(struct specimen *specimen, struct shared_lab *lab, bool threads,
                           double deadline, struct error *error)
{
    replica_survey(&specimen->replica);
    if (replica_reserve(&specimen->replica, error) < 0)
        return -1;
    if (threads && lab->captured == 1)
        capture_await(&lab->captured, 1, (long)(1e9 * SECOND_THREAD));
    specimen->strand_count = 0;
    uint32_t captured = lab->captured;
    for (int i = 0; i < CAPTURES; i++)
        if (captured >> i & 1 &&
            body_find(&specimen->body, lab->captures[i].pc - specimen->body.bias) != EXIT)
            specimen->strands[specimen->strand_count++].start = lab->captures[i];
    for (int i = specimen->strand_count - 1; i >= 0; i--)
        scout_out(specimen, &specimen->strands[i], i > 0,
                  i > 0 ? (2 * clock_now() + deadline) / 3 : deadline);
    return 0;
}

static bool is_gone(const struct shared *shared, int pid)
{
    return shared->ended || kill(pid, 0) != 0;
}

/* Returns the iterations that it has got, or -1. */
static int64_t attempt(struct specimen *specimen, struct shared *shared, bool at_entries,
                       double *allowance, struct error *error)
{
    struct shared_lab *lab = &shared->lab;
    int pid = specimen->replica.pid, status = 0;
    struct traps traps = {.pid = pid, .lab = lab};
    lab->arrived = lab->captured = 0;
    lab->patience = (uint32_t)(2e9 * *allowance);
    lab->holding = 1;
    double end = clock_now() + (at_entries ? ENTRY_PATIENCE : PATIENCE);
    while (!lab->captured && status == 0 && clock_now() < end) {
        status = is_gone(shared, pid) ? error_set(error, "the program did not come back to it")
                 : !lab->listening    ? error_set(error, "the program handles SIGURG itself")
                                      : traps_set(&traps, &specimen->body, at_entries, error);
        if (status == 0)
            capture_await(&lab->captured, 0, 3000000);
        if (at_entries && !traps.descriptors.count)
            break;
    }
    double start = clock_now();
    specimen->strand_count = 0;
    if (lab->captured)
        status = work_while_held(specimen, lab, traps.threads > 1, start + *allowance, error);
    bool overdue = lab->captured && lab->held_until != UINT64_MAX;
    lab->holding = 0;
    capture_wake(&lab->holding);
    *allowance -= clock_now() - start;
    specimen->body.study->threaded |= traps.threads > 1;
    traps_clear(&traps);
    capture_await(&lab->holding, 0, 1000000); /* for the threads to leave */
    return status < 0                           ? -1
           : specimen->strand_count && !overdue ? (int64_t)specimen->strands->iterations
                                                : 0;
}

/* Returns 1 if the program is elsewhere. */
static int capture(struct specimen *specimen, struct shared *shared, double hold,
                   struct error *error)
{
    const struct body *body = &specimen->body;
    shared->lab.low = UINT64_MAX;
    shared->lab.high = 0;
    OPERATIONS_EACH (operation, body) {
        uint64_t address = body->bias + operation->facts->address;
        shared->lab.low =
            operation->facts->address && address < shared->lab.low ? address : shared->lab.low;
        shared->lab.high = address >= shared->lab.high ? address + 1 : shared->lab.high;
    }
    int64_t iterations = 0;
    double spare = 2 * hold;
    for (int i = 0; i < ATTEMPTS && spare > hold / 2; i++) {
        double allowance = hold < spare ? hold : spare, given = allowance;
        bool alone = i && body->study->threaded && specimen->strand_count == 1;
        iterations = attempt(specimen, shared,
                             i < ATTEMPTS_AT_ENTRIES && (!i || specimen->strand_count) && !alone,
                             &allowance, error);
        spare -= given - allowance;
        alone = body->study->threaded && specimen->strand_count == 1 && spare > hold;
        if (iterations < 0 ||
            (iterations >= (i < 2 ? AMPLE : FEWEST) && (!alone || i > ATTEMPTS_AT_ENTRIES)) ||
            (i && !shared->lab.captured))
            break;
    }
    if (iterations < 0)
        return -1;
    if (!specimen->strand_count)
        return 1;
    if (iterations < FEWEST && specimen->strands->complete)
        return error_set(error, "it ends, or calls a function, within %d iterations", FEWEST);
    return iterations < FEWEST
               ? error_set(error, "its data could not be fetched while the program was held")
               : 0;
}

static void take_turn(struct shared_lab *lab)
{
    for (int32_t owner = 0; !atomic_compare_exchange_strong(&lab->owner, &owner, getpid());) {
        poll(NULL, 0, TURN_MS / 2);
        owner = kill(owner, 0) == 0 ? 0 : owner;
    }
}

int specimen_take(struct specimen *specimen, struct study *study, struct shared *shared, int pid,
                  struct error *error)
{
    specimen->replica.pid = pid;
    replica_survey(&specimen->replica);
    if (!variables_find_bias(&specimen->replica, study->binary, &specimen->body.bias))
        return error_set(error, "the program did not come back to it");
    if (body_decode(&specimen->body, study, error) < 0)
        return -1;
    int status = 1;
    for (unsigned pause = 1; status > 0; pause += pause < LONGEST_PAUSE ? pause : 0) {
        take_turn(&shared->lab);
        status = capture(specimen, shared, study->hold, error);
        shared->lab.owner = 0;
        if (status > 0)
            poll(NULL, 0, (int)pause * TURN_MS);
    }
    if (status == 0)
        list_blocks(specimen, &shared->lab);
    replica_settle(&specimen->replica);
    return status;
}
