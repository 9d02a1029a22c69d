// Where ranks and threads run. A CPU is a hardware thread of a core.

// The counts are those of the situation in which the rank waited longest for a CPU.
EXTEND Process {
    /// Of all its threads, in the kernel too.
    TIME cpu_time BY census;
    /// For which its working threads were ready to run, but had no CPU.
    TIME queued_time BY census;
    /// Asleep, or blocked on something other than MPI, a file or a lock.
    TIME sleep_time BY samples;
    /// In the most crowded set of CPUs that one of its threads is bound to: the job's working
    /// threads that cannot leave that set, its CPUs, and its cores.
    NUMBER binding_threads BY topology;
    NUMBER binding_cpus BY topology;
    NUMBER binding_cores BY topology;
    /// The job's working threads on its node, and what the job's cpuset has there.
    NUMBER node_threads BY topology;
    NUMBER node_cpus BY topology;
    NUMBER node_cores BY topology;
    /// The CPUs' worth of time that its cgroup allows; `node_cpus` if that sets no limit.
    NUMBER cpu_quota BY topology;
}

/// A rank is crowded when the lack of a CPU holds it up for this much of its time, and this long.
CONST NUMBER crowded_share = 20%;
CONST TIME crowded_time = 50 ms;
/// Less will do where the binding is plainly at fault.
CONST NUMBER pinned_share = 3%;
/// What a thread is taken to lose by sharing its core with another.
CONST NUMBER shared_core_loss = 25%;

/// There would be room on the node, but not where the threads are bound.
FUNCTION BOOL is_pinned_badly(Process p) =
    KNOWN(p.node_threads) AND p.binding_threads > p.binding_cpus AND p.binding_cpus < p.cpu_quota
    AND p.binding_threads / p.binding_cpus > p.node_threads / p.cpu_quota;

/// A rank that waits for others far longer than it is held up delays nobody.
FUNCTION BOOL crowds(Process p, TIME delay) =
    delay >= crowded_time AND delay >= crowded_share * MIN(mpi_after_start(p), span_of(p))
    AND delay >= (IF is_pinned_badly(p) THEN pinned_share ELSE crowded_share) * span_of(p);

/// The time in which the rank had work, or was in MPI, but did not run its own code.
FUNCTION TIME unworked(Process p) =
    MAX(span_of(p) - idle_outside_mpi(p) - or_none(p.unsampled_time)
        - SUM(f.time + f.blocked_time WHERE f IN p.functions), 0 s);

FUNCTION TIME teardown_of(Process p) =
    p.threads * SUM(s.time WHERE s IN p.sites AND s.kind == Teardown);

/// A rank that waits for another loses nothing by having no CPU meanwhile, so `waits` do not count.
/// Nor does what the samples may have missed of its sleeps.
FUNCTION TIME held_up_besides(Process p, TIME waits) =
    LET doubt = 15% * SUM(f.blocked_time WHERE f IN p.functions); IN
    MAX(MIN(p.queued_time, unworked(p) - waits - idle_in_mpi(p) - p.thread_wait_time - doubt), 0 s);

FUNCTION TIME mpi_waits_of(Process p) =
    SUM(IF s.time > 2% * p.lifetime THEN s.waiting ELSE s.time
        WHERE s IN p.sites AND s.kind != Setup);

/// The census alone decides where the rank is held up outside MPI.
FUNCTION TIME held_up(Process p) =
    LET surely = held_up_besides(p, mpi_after_start(p)); IN
    IF NOT crowds(p, p.queued_time) THEN 0 s
    ELSE IF crowds(p, surely) THEN surely
    ELSE held_up_besides(p, mpi_waits_of(p));

FUNCTION BOOL is_crowded(Process p) = crowds(p, held_up(p));

/// A thread that is held up can keep all others waiting for as long.
FUNCTION TIME crowding_loss(Step t, TIME delay) =
    MIN(delay * SUM(p.threads WHERE p IN t.processes),
        MAX(delay, SUM(unworked(p) - teardown_of(p) WHERE p IN t.processes)));

FUNCTION BOOL shares_a_core(Process p) =
    KNOWN(p.node_threads) AND p.binding_threads > p.binding_cores
    AND p.binding_threads <= p.binding_cpus AND p.node_threads <= p.node_cores;

/// A value for TUNE: the threads for each rank that its node has CPUs for, if that is fewer.
FUNCTION TEXT fitting_threads(Process p) =
    LET fitting = MAX(1, FLOOR(p.threads * p.cpu_quota / p.node_threads)); IN
    IF KNOWN(fitting) AND fitting < p.threads THEN "{fitting}" ELSE "";

/// More threads want to run than the node has CPUs for.
PROPERTY Oversubscription(Step t) FAMILY Node {
    LET crowded = {p WHERE p IN t.processes AND NOT is_pinned_badly(p) AND is_crowded(p)};
        worst = ARGMAX(p BY p.queued_time WHERE p IN crowded);
        by_itself = KNOWN(worst.node_threads) AND worst.node_threads > worst.cpu_quota;
    IN
    CONDITION:  COUNT(crowded) > 0;
    CONFIDENCE: IF by_itself THEN 0.95 ELSE 0.7;
    SEVERITY:   share_of_run(crowding_loss(t, SUM(held_up(p) WHERE p IN crowded)));
    RANKS:      crowded;
    ADVICE:     IF NOT by_itself
                THEN "something else uses the job's CPUs, or the kernel keeps its threads on too "
                     "few: get the node for the job alone, and bind each thread to a core"
                ELSE IF worst.cpu_quota < worst.node_cpus
                THEN "the cgroup allows the time of {worst.cpu_quota} CPUs to "
                     "{worst.node_threads} threads: raise its quota, or start fewer"
                ELSE "{worst.node_threads} threads take turns on {worst.node_cpus} CPUs, and wait "
                     "for each other meanwhile: start fewer ranks or threads, or get more cores";
    TUNE:       OMP_NUM_THREADS IN {IF by_itself THEN fitting_threads(worst) ELSE ""},
                OMP_WAIT_POLICY IN {"passive"}, OMPI_MCA_mpi_yield_when_idle IN {1};
}

/// Threads are bound to the same CPUs or cores, while others are free.
PROPERTY BadPinning(Step t) FAMILY Node {
    LET crowded = {p WHERE p IN t.processes AND is_pinned_badly(p) AND is_crowded(p)};
        sharing = {p WHERE p IN t.processes AND shares_a_core(p)};
        worst = ARGMAX(p BY p.queued_time WHERE p IN crowded);
    IN
    CONDITION:  (cpus) COUNT(crowded) > 0 OR (cores) COUNT(sharing) > 0;
    CONFIDENCE: IF cpus THEN 0.95 ELSE 0.6;
    SEVERITY:   share_of_run(IF cpus THEN crowding_loss(t, SUM(held_up(p) WHERE p IN crowded))
                             ELSE shared_core_loss * SUM(useful_of(p) WHERE p IN sharing));
    RANKS:      IF cpus THEN crowded ELSE sharing;
    ADVICE:     IF cpus
                THEN "{worst.binding_threads} threads are bound to {worst.binding_cpus} of the "
                     "node's {worst.node_cpus} CPUs: give each its own, as with `mpirun --map-by "
                     "slot:PE={worst.threads}` or `srun -c {worst.threads}`, and check taskset and "
                     "OMP_PLACES"
                ELSE "threads share a core while other cores are free: bind to cores, as with "
                     "`--bind-to core` and OMP_PLACES=cores";
    TUNE:       OMP_PLACES IN {"cores"}, OMP_PROC_BIND IN {"spread", "false"},
                OMPI_MCA_hwloc_base_binding_policy IN {"none", "socket", "core"}
                AND PRTE_MCA_hwloc_default_binding_policy;
}

// Tests

TEST "two ranks share a CPU: because there is no other, or because they are bound to it" {
    Run run { core_time = 10 s }
    Function work { time = 2.5 s; blocked_time = 0 s }
    Process cramped { threads = 1; team = 1; lifetime = 5 s; mpi_time = 0 s; setup_time = 0 s;
        queued_time = 2.5 s; thread_wait_time = 0 s; sites = {}; functions = {work};
        binding_threads = 2; binding_cpus = 1; binding_cores = 1; node_threads = 2; node_cpus = 1;
        node_cores = 1; cpu_quota = 1 }
    Process bound { threads = 1; team = 1; lifetime = 5 s; mpi_time = 0 s; setup_time = 0 s;
        queued_time = 2.5 s; thread_wait_time = 0 s; sites = {}; functions = {work};
        binding_threads = 2; binding_cpus = 1; binding_cores = 1; node_threads = 2; node_cpus = 2;
        node_cores = 2; cpu_quota = 2 }
    Step small_node { processes = {cramped, cramped} }
    Step large_node { processes = {bound, bound} }
    EXPECT: SEVERITY(Oversubscription(small_node)) == 50%;
    EXPECT: SEVERITY(BadPinning(large_node)) == 50%;
    EXPECT: NOT BadPinning(small_node) AND NOT Oversubscription(large_node);
}
