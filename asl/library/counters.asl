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
    /// The CPU time of threads while they were not sampled. No function has it.
    TIME unsampled_time BY samples;
}

EXTEND Code {
    NUMBER cycles BY counters "PAPI_TOT_CYC";
    NUMBER instructions BY counters "PAPI_TOT_INS";
    /// Of the last level.
    NUMBER cache_misses BY counters "last-level-misses";
    NUMBER branch_misses BY counters "PAPI_BR_MSP";
    /// Of the first level.
    NUMBER instruction_cache_misses BY counters "code-misses";
    /// Of the last level, for data.
    NUMBER tlb_misses BY counters "page-walks";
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

/// So many misses stall a function for that share of its cycles, most of all on the line `worst`.
TEMPLATE Stalls(Function f, NUMBER misses, NUMBER share, Line worst, NUMBER trust, TEXT cure) {
    CONDITION:  is_well_counted(f) AND share >= notable_stalls;
    CONFIDENCE: trust;
    SEVERITY:   share_of_run(f.time * share);
    PLACE:      worst;
    ADVICE:     "{per_thousand(f, misses)} misses in 1000 instructions: {cure}";
}

/// The core waits for data from memory.
PROPERTY CacheMisses(Function f) FAMILY Counters =
    Stalls(f, f.cache_misses, cache_stalls(f),
           ARGMAX(l BY l.cache_misses WHERE l IN f.lines AND KNOWN(l.cache_misses)), 0.8,
           "go through arrays in the order of memory, and work on blocks that fit the cache");

/// The core waits for its instructions.
PROPERTY InstructionCacheMisses(Function f) FAMILY Counters =
    Stalls(f, f.instruction_cache_misses, fetch_stalls(f),
           ARGMAX(l BY l.instruction_cache_misses
                  WHERE l IN f.lines AND KNOWN(l.instruction_cache_misses)), 0.7,
           "unroll and inline less, or build with profile feedback");

/// The core waits for addresses to be translated.
PROPERTY TlbMisses(Function f) FAMILY Counters =
    Stalls(f, f.tlb_misses, tlb_stalls(f),
           ARGMAX(l BY l.tlb_misses WHERE l IN f.lines AND KNOWN(l.tlb_misses)), 0.7,
           "use huge pages, or keep data that are used together on few pages");

FUNCTION BOOL has_mispredicting_loop(Function f) =
    KNOWN(f.loops) AND EXISTS(l IN f.loops : mispredicts(l));

/// The core guesses branches wrongly, and throws its work away.
PROPERTY BranchMisprediction(Function f) FAMILY Counters {
    LET in_lab = has_mispredicting_loop(f);
        loop = ARGMAX(l BY l.time * (1 - l.predictable) WHERE l IN f.loops AND mispredicts(l));
        branch = ARGMAX(o BY o.mispredictions WHERE o IN loop.operations);
        cure = "sort the data, or replace the branch by arithmetic or a table";
    IN
    CONDITION:  in_lab OR is_well_counted(f) AND branch_stalls(f) >= notable_stalls;
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(IF in_lab THEN SUM(l.time * (1 - l.predictable)
                                                WHERE l IN f.loops AND mispredicts(l))
                             ELSE f.time * branch_stalls(f));
    PLACE:      IF in_lab THEN branch
                ELSE ARGMAX(l BY l.branch_misses WHERE l IN f.lines AND KNOWN(l.branch_misses));
    ADVICE:     IF in_lab THEN "{cure}; that {at_best(loop, loop.predictable)}"
                ELSE "{per_thousand(f, f.branch_misses)} misses in 1000 instructions: {cure}";
}

// Tests

TEST "low IPC gives way to the misses that explain it" {
    Run run { core_time = 10 s }
    Function slow { time = 4 s; cycles = 1e10; instructions = 2e9 }
    Function missing { time = 4 s; cycles = 1e10; instructions = 2e9; cache_misses = 1e8 }
    Function fast { time = 4 s; cycles = 1e10; instructions = 2e10 }
    EXPECT: SEVERITY(LowIpc(slow)) == 20%;
    EXPECT: NOT LowIpc(fast);
    EXPECT: SUPERSEDED(LowIpc(missing)) AND NOT SUPERSEDED(LowIpc(slow));
}

TEST "each kind of miss has its price, which code that runs at full speed does not pay" {
    Run run { core_time = 10 s }
    Function slow { time = 5 s; cycles = 1e10; instructions = 2e9; cache_misses = 1e8;
                    instruction_cache_misses = 2e8; tlb_misses = 2e8; branch_misses = 2.5e8 }
    Function fast { time = 5 s; cycles = 1e10; instructions = 2e10; cache_misses = 1e8 }
    EXPECT: SEVERITY(CacheMisses(slow)) == 30%;
    EXPECT: SEVERITY(InstructionCacheMisses(slow)) == 10%;
    EXPECT: SEVERITY(TlbMisses(slow)) == 25%;
    EXPECT: SEVERITY(BranchMisprediction(slow)) == 20%;
    EXPECT: NOT CacheMisses(fast);
}
