// The Counters family. The penalties are round figures for current server CPUs, with misses
// overlapping each other, so the severities are estimates.

/// A working thread: the same one of each rank, in the order in which they began to work. There are
/// Threads only while events are counted.
CLASS Thread EXTENDS Place {
    SETOF Thread ranks BY census;
    /// Such as "thread 0".
    TEXT name BY census;
    /// On a CPU, outside MPI.
    TIME time BY samples;
}

EXTEND Step {
    SETOF Thread working_threads BY census;
}

EXTEND Process {
    SETOF Thread working_threads BY census;
}

EXTEND Code {
    NUMBER cycles BY counters "PAPI_TOT_CYC";
    NUMBER instructions BY counters "PAPI_TOT_INS";
    /// Of the last level.
    NUMBER cache_misses BY counters "PAPI_L3_TCM";
    NUMBER branch_misses BY counters "PAPI_BR_MSP";
    /// Of the first level.
    NUMBER instruction_cache_misses BY counters "PAPI_L1_ICM";
    NUMBER tlb_misses BY counters "PAPI_TLB_DM";
}

/// Instructions a cycle: code is slow under the first, and loses nothing from the second on.
CONST NUMBER low_ipc = 0.4;
CONST NUMBER good_ipc = 2;

/// The cycles that each miss costs.
CONST NUMBER cache_miss_cycles = 60;
CONST NUMBER branch_miss_cycles = 16;
CONST NUMBER instruction_miss_cycles = 10;
CONST NUMBER tlb_miss_cycles = 25;

/// Misses are a problem of a function from this share of its cycles.
CONST NUMBER notable_stalls = 15%;

/// Counts come from samples, and a few of those say little.
FUNCTION BOOL is_well_counted(Function f) =
    f.time >= 200 ms AND f.cycles > 0 AND f.instructions > 0;

/// The share of its cycles that so many stalls explain. It cannot lose what it uses well.
FUNCTION NUMBER stalled_share(Function f, NUMBER stalls) =
    MAX(MIN(stalls / f.cycles, 1 - f.instructions / f.cycles / good_ipc), 0);

FUNCTION NUMBER cache_stalls(Function f) = stalled_share(f, f.cache_misses * cache_miss_cycles);
FUNCTION NUMBER branch_stalls(Function f) = stalled_share(f, f.branch_misses * branch_miss_cycles);
FUNCTION NUMBER fetch_stalls(Function f) =
    stalled_share(f, f.instruction_cache_misses * instruction_miss_cycles);
FUNCTION NUMBER tlb_stalls(Function f) = stalled_share(f, f.tlb_misses * tlb_miss_cycles);

FUNCTION NUMBER per_thousand(Function f, NUMBER events) = 1000 * events / f.instructions;
FUNCTION BOOL explains_stalls(NUMBER share) = KNOWN(share) AND share >= 2 * notable_stalls;

/// The core completes few instructions in each cycle, and no kind of miss explains that.
PROPERTY LowIpc(Function f) FAMILY Counters {
    LET ipc = f.instructions / f.cycles; IN
    CONDITION:  is_well_counted(f) AND ipc < low_ipc;
    CONFIDENCE: 0.7;
    SEVERITY:   share_of_run(f.time * (1 - ipc / low_ipc));
    ADVICE:     "{ipc} instructions a cycle: look for divisions, long chains of dependent "
                "operations, and data that threads share";
    SUPERSEDED: explains_stalls(cache_stalls(f)) OR explains_stalls(branch_stalls(f))
                OR explains_stalls(fetch_stalls(f)) OR explains_stalls(tlb_stalls(f));
}

/// The core waits for data from memory.
PROPERTY CacheMisses(Function f) FAMILY Counters {
    CONDITION:  is_well_counted(f) AND cache_stalls(f) >= notable_stalls;
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(f.time * cache_stalls(f));
    PLACE:      ARGMAX(l BY l.cache_misses WHERE l IN f.lines AND KNOWN(l.cache_misses));
    ADVICE:     "{per_thousand(f, f.cache_misses)} misses in 1000 instructions: "
                "go through arrays in the order of memory, and work on blocks that fit the cache";
}

/// The core waits for its instructions.
PROPERTY InstructionCacheMisses(Function f) FAMILY Counters {
    CONDITION:  is_well_counted(f) AND fetch_stalls(f) >= notable_stalls;
    CONFIDENCE: 0.7;
    SEVERITY:   share_of_run(f.time * fetch_stalls(f));
    PLACE:      ARGMAX(l BY l.instruction_cache_misses
                       WHERE l IN f.lines AND KNOWN(l.instruction_cache_misses));
    ADVICE:     "{per_thousand(f, f.instruction_cache_misses)} misses in 1000 instructions: "
                "unroll and inline less, or build with profile feedback";
}

/// The core waits for addresses to be translated.
PROPERTY TlbMisses(Function f) FAMILY Counters {
    CONDITION:  is_well_counted(f) AND tlb_stalls(f) >= notable_stalls;
    CONFIDENCE: 0.7;
    SEVERITY:   share_of_run(f.time * tlb_stalls(f));
    PLACE:      ARGMAX(l BY l.tlb_misses WHERE l IN f.lines AND KNOWN(l.tlb_misses));
    ADVICE:     "{per_thousand(f, f.tlb_misses)} misses in 1000 instructions: "
                "use huge pages, or keep data that are used together on few pages";
}

/// The core guesses branches wrongly, and throws its work away.
PROPERTY BranchMisprediction(Function f) FAMILY Counters {
    CONDITION:  is_well_counted(f) AND branch_stalls(f) >= notable_stalls;
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(f.time * branch_stalls(f));
    PLACE:      ARGMAX(l BY l.branch_misses WHERE l IN f.lines AND KNOWN(l.branch_misses));
    ADVICE:     "{per_thousand(f, f.branch_misses)} misses in 1000 instructions: "
                "sort the data, or replace the branch by arithmetic or a table";
}
