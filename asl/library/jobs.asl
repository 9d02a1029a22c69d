// A job that is watched, against what it has asked the batch system for.

EXTEND Run {
    /// As Slurm counts them: cores, or on some machines hardware threads.
    NUMBER allocated_cpus BY job;
    NUMBER threads_per_core BY job;
    NUMBER allocated_nodes BY job;
    /// For each node, or for the smallest.
    BYTES allocated_memory BY job;
    /// With --mem-per-cpu, the CPUs of the smallest node; else 0.
    NUMBER memory_cpus BY job;
    BOOL has_gpus BY job;
    BOOL hit_time_limit BY job;
    /// It is not running, and neither it nor a rank was killed.
    BOOL has_finished BY job;
    /// All that the smallest of its nodes has.
    BYTES node_memory BY job;
    /// The most threads, processes and nodes that worked at once. These five are unknown if a part
    /// of the job was not measured.
    NUMBER used_cores BY job;
    NUMBER used_tasks BY job;
    NUMBER used_nodes BY job;
    /// The core time of all its working processes, with or without MPI.
    TIME used_time BY job;
    /// The peak sizes of the processes that lived at once, summed on its fullest node.
    BYTES used_memory BY job;
}

// A watch counts these from a process's first fifth of a second on, in MPI too.
EXTEND Process {
    NUMBER total_cycles BY rates;
    NUMBER total_instructions BY rates;
    /// Of the last level.
    NUMBER total_cache_misses BY rates;
    /// On floating-point numbers.
    NUMBER total_operations BY rates;
    /// The CPU time in which they were counted.
    TIME counted_time BY rates;
}

/// An allocation is idle from this share of its CPUs, or of its time on them.
CONST NUMBER idle_cpu_share = 25%;
CONST NUMBER idle_time_share = 50%;
/// Starting and ending a job's steps may take so long.
CONST TIME job_overhead = 30 s;
/// A job that fills so much of a node's memory may leave CPUs idle for the sake of that.
CONST NUMBER full_memory = 50%;

FUNCTION NUMBER cpus_per_node(Run r) = r.allocated_cpus / r.allocated_nodes;

/// A thread that has a core to itself takes all the CPUs of that.
FUNCTION NUMBER occupied_cpus(Run r) =
    IF r.used_memory > full_memory * r.node_memory THEN r.used_nodes * cpus_per_node(r)
    ELSE MAX(r.used_cores, MIN(r.used_cores * r.threads_per_core, r.used_nodes * cpus_per_node(r)));

FUNCTION NUMBER rounded_up(NUMBER n) = -FLOOR(-n);

/// Memory is over-requested if a job uses less than this share, and leaves so much on each node.
CONST NUMBER used_memory_share = 40%;
CONST BYTES notable_spare_memory = 512 MiB;
/// What the advice adds to the use.
CONST NUMBER memory_headroom = 30%;
CONST BYTES least_memory_headroom = 100 MiB;

/// Whether it would do with fewer CPUs, and the nodes and the CPUs of a task that it needs then.
FUNCTION BOOL can_shrink(Run r) =
    KNOWN(occupied_cpus(r) + r.allocated_cpus)
    AND r.allocated_cpus - occupied_cpus(r) >= idle_cpu_share * r.allocated_cpus;
FUNCTION NUMBER needed_nodes(Run r) =
    MIN(r.used_nodes, rounded_up(occupied_cpus(r) / cpus_per_node(r)));
FUNCTION NUMBER cpus_per_task(Run r) = rounded_up(r.used_cores / r.used_tasks);

/// On one node, and the CPUs that --mem-per-cpu would count for there, once it has shrunk.
FUNCTION BYTES needed_memory(Run r) =
    (1 + memory_headroom) * r.used_memory
    * (IF can_shrink(r) THEN rounded_up(r.used_nodes / needed_nodes(r)) ELSE 1)
    + least_memory_headroom;
FUNCTION NUMBER paying_cpus(Run r) =
    IF can_shrink(r) THEN MIN(r.memory_cpus, MAX(1, FLOOR(r.used_cores / needed_nodes(r))))
    ELSE r.memory_cpus;

FUNCTION TEXT memory_option(Run r) =
    IF r.memory_cpus > 0
    THEN "--mem-per-cpu={rounded_up(needed_memory(r) / paying_cpus(r) / 1 MiB)}M"
    ELSE "--mem={rounded_up(needed_memory(r) / 1 MiB)}M";

/// Fewer CPUs or nodes bring less memory with them.
FUNCTION BOOL shrinks_below_need(Run r) =
    KNOWN(r.allocated_memory + r.used_memory)
    AND needed_memory(r) > r.allocated_memory
                           * (IF r.memory_cpus > 0 THEN paying_cpus(r) / r.memory_cpus ELSE 1);

/// The job holds CPUs on which nothing runs.
PROPERTY IdleAllocation(Run r) FAMILY Allocation {
    LET spare = r.allocated_cpus - occupied_cpus(r);
        idle = r.allocated_cpus * r.wall_time - r.used_time * occupied_cpus(r) / r.used_cores;
        memory = IF shrinks_below_need(r) THEN " {memory_option(r)}" ELSE "";
    IN
    CONDITION:  (never) NOT r.has_gpus AND spare >= idle_cpu_share * r.allocated_cpus
                OR (seldom) NOT r.has_gpus AND r.allocated_cpus > r.threads_per_core
                            AND idle > r.allocated_cpus * (idle_time_share * r.wall_time + job_overhead);
    CONFIDENCE: IF never THEN 0.9 ELSE 0.7;
    SEVERITY:   share_of_run(IF seldom THEN idle ELSE spare * r.wall_time);
    ADVICE:     IF never
                THEN "at most {r.used_cores} of its {r.allocated_cpus} CPUs worked at once: start "
                     "the program on all of them, as with srun, or ask for `#SBATCH "
                     "--nodes={needed_nodes(r)} --ntasks={r.used_tasks} "
                     "--cpus-per-task={cpus_per_task(r)}{memory}`"
                ELSE "most of its {r.allocated_cpus} CPUs were idle most of the time: move the "
                     "serial parts and the waiting into a job with `#SBATCH --nodes=1 --ntasks=1`, "
                     "and chain the jobs with --dependency";
}

/// The job asks for far more memory than it uses, which other jobs then cannot have.
PROPERTY OverRequestedMemory(Run r) FAMILY Allocation {
    LET with = IF can_shrink(r) THEN "with the CPUs that it needs, " ELSE ""; IN
    CONDITION:  NOT r.has_gpus AND NOT r.hit_time_limit AND r.has_finished
                AND r.used_memory < used_memory_share * r.allocated_memory
                AND r.allocated_memory - needed_memory(r) >= notable_spare_memory;
    CONFIDENCE: 0.8;
    ADVICE:     "it used {r.used_memory} of {r.allocated_memory} on a node: {with}ask for "
                "`#SBATCH {memory_option(r)}`";
}

/// The batch system has ended the job at its time limit.
PROPERTY TimeLimit(Run r) FAMILY Allocation {
    CONDITION:  r.hit_time_limit;
    CONFIDENCE: 0.9;
    ADVICE:     "it was ended after {r.wall_time}, and all since its last checkpoint is lost: raise "
                "`#SBATCH --time`, or save the state on a signal with `#SBATCH --signal=USR1@300`";
}

/// A program deserves a search when so much of its core time is not useful.
CONST NUMBER searchable_share = 10%;

/// What a search might explain: the time in MPI, at locks and barriers, and of idle threads.
FIGURE searchable_time(Run r) IN job {
    CONDITION:  KNOWN(r.has_gpus) AND run_useful(r) < (1 - searchable_share) * run_span(r);
    VALUE:      run_span(r) - run_useful(r);
    SUPERSEDED: TRUE;
}

// What was counted in the processes that have all that a figure reads.

FUNCTION BOOL has_rates(Process p) = KNOWN(p.total_instructions + p.total_cycles);

FUNCTION NUMBER counted_instructions(Run r) =
    SUM(SUM(p.total_instructions WHERE p IN t.processes AND has_rates(p)) WHERE t IN r.steps);

/// Instructions for each cycle.
FIGURE job_ipc(Run r) IN job {
    CONDITION: counted_instructions(r) > 0;
    VALUE:     counted_instructions(r)
               / SUM(SUM(p.total_cycles WHERE p IN t.processes AND has_rates(p))
                     WHERE t IN r.steps);
    TITLE:     "IPC";
    GROUP:     "Counters";
}

/// Floating-point operations for each second of CPU time.
FIGURE job_flops(Run r) IN job {
    CONDITION: EXISTS(t IN r.steps : EXISTS(p IN t.processes : KNOWN(p.total_operations)));
    VALUE:     SUM(SUM(p.total_operations WHERE p IN t.processes AND KNOWN(p.total_operations))
                   WHERE t IN r.steps) * 1 s
               / SUM(SUM(p.counted_time WHERE p IN t.processes AND KNOWN(p.total_operations))
                     WHERE t IN r.steps);
    TITLE:     "flop/s a core";
    GROUP:     "Counters";
}

/// Misses of the last cache level for a thousand instructions.
FIGURE job_cache_miss_rate(Run r) IN job {
    CONDITION: EXISTS(t IN r.steps : EXISTS(p IN t.processes : KNOWN(p.total_cache_misses)));
    VALUE:     1000 * SUM(SUM(p.total_cache_misses
                              WHERE p IN t.processes AND KNOWN(p.total_cache_misses))
                          WHERE t IN r.steps) / counted_instructions(r);
    TITLE:     "cache misses in 1000 instructions";
    GROUP:     "Counters";
}

// Tests

TEST "a serial program on two nodes leaves all but one core idle" {
    Run run { core_time = 100 s; wall_time = 100 s; allocated_cpus = 16; allocated_nodes = 2;
              threads_per_core = 2; has_gpus = FALSE; used_cores = 1; used_tasks = 1;
              used_nodes = 1; used_time = 100 s; used_memory = 1 GiB; node_memory = 64 GiB }
    EXPECT: SEVERITY(IdleAllocation(run)) == 14;
    EXPECT: CONTAINS(ADVICE(IdleAllocation(run)), "#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=1");
}

TEST "CPUs are not idle as second threads of a core, for the sake of memory, or beside GPUs" {
    Run by_core { wall_time = 1 h; allocated_cpus = 16; allocated_nodes = 2; threads_per_core = 2;
                  has_gpus = FALSE; used_cores = 8; used_nodes = 2; used_time = 8 h;
                  used_memory = 1 GiB; node_memory = 64 GiB }
    Run large { wall_time = 1 h; allocated_cpus = 16; allocated_nodes = 2; threads_per_core = 1;
                has_gpus = FALSE; used_cores = 2; used_nodes = 2; used_time = 2 h;
                used_memory = 50 GiB; node_memory = 64 GiB }
    Run offloading { has_gpus = TRUE }
    EXPECT: NOT IdleAllocation(by_core) AND NOT IdleAllocation(large);
    EXPECT: NOT IdleAllocation(offloading) AND NOT OverRequestedMemory(offloading);
}

TEST "a long serial phase leaves the allocation idle" {
    Run run { core_time = 4 h; wall_time = 1 h; allocated_cpus = 16; allocated_nodes = 2;
              threads_per_core = 1; has_gpus = FALSE; used_cores = 16; used_nodes = 2;
              used_time = 4 h; used_memory = 1 GiB; node_memory = 64 GiB }
    EXPECT: SEVERITY(IdleAllocation(run)) == 3;
    EXPECT: CONTAINS(ADVICE(IdleAllocation(run)), "--dependency");
}

TEST "memory is asked for as the job did, with room to spare" {
    Run by_node { has_gpus = FALSE; hit_time_limit = FALSE; has_finished = TRUE;
                  allocated_memory = 64 GiB; used_memory = 1000 MiB; memory_cpus = 0 }
    Run by_cpu { has_gpus = FALSE; hit_time_limit = FALSE; has_finished = TRUE;
                  allocated_memory = 64 GiB; used_memory = 1000 MiB; memory_cpus = 16 }
    Run fitting { has_gpus = FALSE; hit_time_limit = FALSE; has_finished = TRUE;
                  allocated_memory = 64 GiB; used_memory = 40 GiB }
    Run unfinished { has_gpus = FALSE; hit_time_limit = TRUE }
    EXPECT: CONTAINS(ADVICE(OverRequestedMemory(by_node)), "#SBATCH --mem=1400M");
    EXPECT: CONTAINS(ADVICE(OverRequestedMemory(by_cpu)), "#SBATCH --mem-per-cpu=88M");
    EXPECT: NOT OverRequestedMemory(fitting) AND NOT OverRequestedMemory(unfinished);
    EXPECT: TimeLimit(unfinished) AND NOT TimeLimit(fitting);
}

TEST "the smaller job that is advised has memory enough" {
    Run serial { core_time = 1 h; wall_time = 1 h; allocated_cpus = 16; allocated_nodes = 2;
                 threads_per_core = 1; has_gpus = FALSE; used_cores = 1; used_tasks = 1;
                 used_nodes = 1; used_time = 1 h; used_memory = 2000 MiB; node_memory = 64 GiB;
                 allocated_memory = 8000 MiB; memory_cpus = 8 }
    Run spread { wall_time = 1 h; allocated_cpus = 16; allocated_nodes = 2; threads_per_core = 1;
                 has_gpus = FALSE; hit_time_limit = FALSE; has_finished = TRUE; used_cores = 2;
                 used_tasks = 2; used_nodes = 2; used_memory = 1000 MiB; node_memory = 64 GiB;
                 allocated_memory = 8000 MiB; memory_cpus = 0 }
    Run cancelled { has_gpus = FALSE; hit_time_limit = FALSE; has_finished = FALSE }
    EXPECT: CONTAINS(ADVICE(IdleAllocation(serial)), "--cpus-per-task=1 --mem-per-cpu=2700M");
    EXPECT: CONTAINS(ADVICE(OverRequestedMemory(spread)), "--mem=2700M");
    EXPECT: NOT OverRequestedMemory(cancelled);
}
