// The Loops family. The lab times changed copies of a hot loop. A ratio is such a variant's time
// over the original's: 1 where the loop has nothing of that kind, and unknown if the variant has failed
// or could not be made.

/// A hot loop that the lab has studied, with the loops around it that do little else.
CLASS Loop EXTENDS Place {
    SETOF Loop ranks BY census;
    TIME time BY lab;
    /// Of one iteration in the lab.
    TIME iteration_time BY lab;
    /// By how much two timings of the original differ.
    NUMBER noise BY lab;
    /// The iterations that were simulated.
    NUMBER burst BY lab;
    BYTES cache_line BY lab;
    /// The ratios.
    NUMBER memory_only BY lab;
    NUMBER arithmetic_only BY lab;
    NUMBER control_only BY lab;
    NUMBER in_l1 BY lab;
    NUMBER without_divides BY lab;
    NUMBER without_chains BY lab;
    /// With its worst branch forced each way, in the proportion that it has.
    NUMBER predictable BY lab;
    /// The original while a second thread runs its own part.
    NUMBER beside_thread BY lab;
    /// Instructions of the inner loop that compute, and do not steer it.
    NUMBER scalar_operations BY lab;
    NUMBER vector_operations BY lab;
    /// Of those, the additions to a floating-point sum; none if a chain does more than add.
    NUMBER sums BY lab;
    NUMBER inner_branches BY lab;
    /// Loads whose address depends on what they loaded before, as along a list. No variant cuts that chain.
    NUMBER chasing_loads BY lab;
    /// Why the compiler has not vectorised it, from --remarks.
    TEXT remark BY lab;
    SETOF Access accesses BY lab;
    SETOF Operation operations BY lab;
}

/// What one line of a Loop does to one variable. Counts are simulated, and scaled from a burst.
CLASS Access EXTENDS Place {
    TEXT variable BY lab;
    /// At the first level. A cold miss is the burst's first use of a cache line.
    NUMBER hits BY lab;
    NUMBER cold_misses BY lab;
    NUMBER capacity_misses BY lab;
    NUMBER conflict_misses BY lab;
    /// The most in any one of the further levels.
    NUMBER later_conflict_misses BY lab;
    NUMBER last_level_misses BY lab;
    /// To cache lines of which another thread uses other bytes, while one of the two writes.
    NUMBER shared_accesses BY lab;
    BYTES width BY lab;
    /// Unknown if it has no usual one.
    BYTES stride BY lab;
    /// What is touched between two uses of a cache line: a bound on the median.
    BYTES reuse_distance BY lab;
    /// The ratio with only this variable in the first cache, if several miss it.
    NUMBER in_l1 BY lab;
}

/// A line of a Loop that divides, feeds the next iteration or branches.
CLASS Operation EXTENDS Place {
    /// Instructions.
    NUMBER divides BY lab;
    NUMBER chained BY lab;
    /// In one iteration, by a model of the predictor.
    NUMBER mispredictions BY lab;
}

EXTEND Function {
    SETOF Loop loops BY lab;
}

EXTEND Step {
    SETOF Loop loops BY lab;
}

/// Timings that differ by more say nothing, unless a variant takes a mere fraction of the time.
CONST NUMBER most_noise = 20%;
/// A variant must save so much, and twice the noise.
CONST NUMBER notable_saving = 25%;
/// Misses explain a saving from this share of the accesses, and mispredictions of the iterations.
CONST NUMBER notable_misses = 1%;
CONST NUMBER notable_mispredictions = 2%;

FUNCTION BOOL saves(Loop l, NUMBER ratio) =
    IF l.noise <= most_noise THEN 1 - ratio >= MAX(notable_saving, 2 * l.noise)
    ELSE l.noise <= 100% AND ratio * (1 + 3 * l.noise) <= notable_saving;
FUNCTION BOOL surely_saves(Loop l, NUMBER ratio) = KNOWN(ratio) AND saves(l, ratio);
FUNCTION TEXT at_best(Loop l, NUMBER ratio) =
    "would save at most {l.time * (1 - ratio)} of the loop's {l.time}";

FUNCTION NUMBER misses(Access a) = a.cold_misses + a.capacity_misses + a.conflict_misses;
FUNCTION NUMBER uses(Access a) = a.hits + misses(a);
FUNCTION NUMBER loop_misses(Loop l) = SUM(misses(a) WHERE a IN l.accesses);
FUNCTION NUMBER loop_uses(Loop l) = SUM(uses(a) WHERE a IN l.accesses);

/// The access whose variable costs most, or else the one that misses most.
FUNCTION Access costliest(Loop l) =
    ARGMAX(a BY misses(a) * (IF KNOWN(a.in_l1) THEN MAX(1 - a.in_l1, 1%) ELSE 1%)
           WHERE a IN l.accesses);

FUNCTION BOOL shares_falsely(Loop l) =
    surely_saves(l, 1 / l.beside_thread)
    AND SUM(a.shared_accesses WHERE a IN l.accesses) >= notable_misses * loop_uses(l);
FUNCTION BOOL is_memory_bound(Loop l) =
    surely_saves(l, l.in_l1) AND loop_misses(l) >= notable_misses * loop_uses(l);
FUNCTION BOOL is_divide_bound(Loop l) = surely_saves(l, l.without_divides);
FUNCTION BOOL mispredicts(Loop l) =
    surely_saves(l, l.predictable)
    AND SUM(o.mispredictions WHERE o IN l.operations) >= notable_mispredictions;

FUNCTION BOOL is_moving(Access a) = NOT KNOWN(a.stride) OR a.stride != 0 B;

/// A recurrence without data, such as a random generator's, is what its loop is for.
FUNCTION BOOL is_dependency_bound(Loop l) =
    surely_saves(l, l.without_chains)
    AND (l.sums > 0 OR EXISTS(a IN l.accesses : is_moving(a)));

/// Moving the data to the first cache also cuts a chain that leads through them.
FUNCTION BOOL is_chain_in_memory(Loop l) =
    is_dependency_bound(l) AND l.sums == 0 AND l.without_chains <= 1.25 * l.in_l1;

/// The loop waits for its data.
PROPERTY MemoryBound(Loop l) FAMILY Loops REFINES HotSpot {
    LET a = costliest(l);
        how = IF conflicts(a) OR strides(l, a) THEN ""
              ELSE ": fuse loops over the same data, work in blocks, or use smaller types";
    IN
    CONDITION:  is_memory_bound(l);
    CONFIDENCE: 0.9 - l.noise;
    SEVERITY:   share_of_run(l.time * (1 - l.in_l1));
    PLACE:      a;
    ADVICE:     "avoid the misses on {a.variable}{how}; all data in the first cache "
                "{at_best(l, l.in_l1)}";
    SUPERSEDED: shares_falsely(l) OR is_chain_in_memory(l);
}

/// Most misses of the costliest access have one cause.
TEMPLATE Misses(Loop l, BOOL has_cause, TEXT why, BOOL explained) {
    CONDITION:  has_cause;
    CONFIDENCE: 0.85 - l.noise;
    SEVERITY:   share_of_run(l.time * (1 - l.in_l1));
    PLACE:      costliest(l);
    ADVICE:     "{why}; that {at_best(l, l.in_l1)}";
    SUPERSEDED: explained OR shares_falsely(l) OR is_chain_in_memory(l);
}

FUNCTION BOOL conflicts(Access a) = a.conflict_misses > 40% * misses(a)
    OR KNOWN(a.later_conflict_misses) AND a.later_conflict_misses > 70% * misses(a);
FUNCTION BOOL strides(Loop l, Access a) =
    KNOWN(a.stride) AND MAX(a.stride, -a.stride) >= l.cache_line
    AND MAX(a.stride, -a.stride) > 4 * a.width AND misses(a) > uses(a) / 3;

/// Data that would fit the cache drive each other out, since they fall into the same sets.
PROPERTY ConflictMisses(Loop l) FAMILY Loops REFINES MemoryBound =
    Misses(l, conflicts(costliest(l)),
           "pad the rows of {costliest(l).variable} by a cache line, so that their distance is no "
           "power of two", FALSE);

/// The loop uses little of each cache line that it fetches.
PROPERTY StridedAccess(Loop l) FAMILY Loops REFINES MemoryBound =
    Misses(l, strides(l, costliest(l)),
           "it steps through {costliest(l).variable} by {costliest(l).stride}: interchange the "
           "loops, or store together what is used together", conflicts(costliest(l)));

/// Data are used again only after too much else has been.
PROPERTY CapacityMisses(Loop l) FAMILY Loops REFINES MemoryBound =
    Misses(l, costliest(l).capacity_misses > misses(costliest(l)) / 2,
           "{costliest(l).variable} has left the cache before it is used again: work in blocks "
           "that fit", strides(l, costliest(l)) OR conflicts(costliest(l)));

/// The loop waits for divisions or square roots.
PROPERTY DivideBound(Loop l) FAMILY Loops REFINES HotSpot {
    CONDITION:  is_divide_bound(l);
    CONFIDENCE: 0.9 - l.noise;
    SEVERITY:   share_of_run(l.time * (1 - l.without_divides));
    PLACE:      ARGMAX(o BY o.divides WHERE o IN l.operations AND o.divides > 0);
    ADVICE:     "work a reciprocal out once and multiply, make an integer divisor a constant, or "
                "take fewer roots and quotients; that {at_best(l, l.without_divides)}";
    TUNE:       CFLAGS IN {"-O3 -march=native", "-O3 -march=native -freciprocal-math"};
    SUPERSEDED: shares_falsely(l);
}

/// Each iteration waits for a result of the one before.
PROPERTY DependencyBound(Loop l) FAMILY Loops REFINES HotSpot {
    LET cure = IF l.sums == 0 THEN "work on several independent chains at once"
               ELSE IF KNOWN(l.scalar_operations) AND l.scalar_operations == 0
               THEN "keep more vectors of partial sums, by unrolling or a larger `simdlen`"
               ELSE "keep several partial sums, or allow that with `omp simd reduction`";
    IN
    CONDITION:  is_dependency_bound(l);
    CONFIDENCE: 0.9 - l.noise;
    SEVERITY:   share_of_run(l.time * (1 - l.without_chains));
    PLACE:      ARGMAX(o BY o.chained WHERE o IN l.operations AND o.chained > 0);
    ADVICE:     "{cure}; that {at_best(l, l.without_chains)}";
    SUPERSEDED: shares_falsely(l) OR (is_divide_bound(l) AND l.without_divides <= l.without_chains);
}

/// Threads take a cache line from each other, although they use different parts of it.
PROPERTY FalseSharing(Loop l) FAMILY Loops REFINES HotSpot {
    LET a = ARGMAX(b BY b.shared_accesses WHERE b IN l.accesses); IN
    CONDITION:  shares_falsely(l);
    CONFIDENCE: 0.85 - l.noise;
    SEVERITY:   share_of_run(l.time * (1 - 1 / l.beside_thread));
    PLACE:      a;
    ADVICE:     "give each thread's part of {a.variable} a cache line of its own, or work in a "
                "local variable; that {at_best(l, 1 / l.beside_thread)}";
}

FUNCTION BOOL is_explained(Loop l) =
    is_memory_bound(l) OR is_divide_bound(l) OR is_dependency_bound(l) OR shares_falsely(l)
    OR mispredicts(l);

FUNCTION BOOL is_contiguous(Access a) =
    KNOWN(a.stride) AND MAX(a.stride, -a.stride) <= 8 * a.width;

/// What vectors are taken to leave of the time that is not spent on misses.
CONST NUMBER vector_ratio = 25%;

/// The loop goes through arrays one element at a time, and nothing in it calls for that.
PROPERTY NotVectorised(Loop l) FAMILY Loops REFINES HotSpot {
    LET ratio = 1 - MIN(l.in_l1, 1) * (1 - vector_ratio);
        why = IF KNOWN(l.remark) THEN "the compiler says \"{l.remark}\""
              ELSE "--remarks would give the compiler's reason";
    IN
    CONDITION:  l.scalar_operations > 0 AND l.vector_operations == 0 AND l.inner_branches == 0
                AND EXISTS(a IN l.accesses : is_moving(a))
                AND NOT EXISTS(a IN l.accesses : NOT is_contiguous(a))
                AND NOT EXISTS(o IN l.operations : o.chained > 0);
    CONFIDENCE: IF KNOWN(l.remark) THEN 0.8 ELSE 0.6;
    SEVERITY:   share_of_run(l.time * (1 - ratio));
    ADVICE:     "{why}: build with -O3, and if that is not enough, mark pointers that never "
                "overlap `restrict`; vectors of four {at_best(l, ratio)}";
    TUNE:       CFLAGS IN {"-O3", "-O3 -march=native"};
    SUPERSEDED: is_memory_bound(l) AND l.in_l1 < 50% OR shares_falsely(l);
}

/// Every cause that the lab knows was tried, or can be ruled out.
FUNCTION BOOL is_fully_tried(Loop l) =
    KNOWN(l.in_l1 + l.without_divides + l.without_chains + l.beside_thread)
    AND KNOWN(l.chasing_loads) AND l.chasing_loads == 0 AND NOT surely_saves(l, l.in_l1)
    AND (KNOWN(l.predictable)
         OR SUM(o.mispredictions WHERE o IN l.operations) < 2 * notable_mispredictions);

/// No variant saves much. That does not show that the loop is near what the core can do.
OBSERVATION PROPERTY ComputeBound(Loop l) FAMILY Loops REFINES HotSpot {
    CONDITION:  l.noise <= most_noise AND NOT is_explained(l) AND is_fully_tried(l);
    CONFIDENCE: 0.8 - l.noise;
    SEVERITY:   share_of_run(l.time);
    ADVICE:     IF surely_saves(l, l.without_chains) THEN "each step needs the result of the last"
                ELSE IF l.without_divides != 1 AND l.without_chains != 1
                THEN "neither its divisions nor its chain hold it back alone; try to cut both"
                ELSE "only fewer instructions would help";
}

/// The lab has no verdict on the loop.
OBSERVATION PROPERTY InconclusiveLoop(Loop l) FAMILY Loops REFINES HotSpot {
    CONDITION:  NOT is_explained(l) AND (l.noise > most_noise OR NOT is_fully_tried(l));
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(l.time);
    ADVICE:     IF l.noise > most_noise
                THEN "inconclusive: two timings of the same code differ by {l.noise / 1%}%; search "
                     "on a quieter node, or with more --lab"
                ELSE "inconclusive: a variant has failed, could not be made, or saves time for a "
                     "reason that the simulated caches do not show";
}

FUNCTION BOOL misses_notably(Access a) = misses(a) > 0 AND misses(a) >= 2 * notable_misses * uses(a);

/// Of the first cache, simulated and scaled from a burst.
FIGURE simulated_misses(Access a) IN cache {
    CONDITION: misses_notably(a);
    VALUE:     misses(a);
    TITLE:     "L1 misses scaled from a burst";
    GROUP:     "Simulated";
}

/// The share of those that a larger cache would avoid.
FIGURE capacity_share(Access a) IN cache {
    CONDITION: misses_notably(a) AND a.capacity_misses >= 5% * misses(a);
    SHARE:     a.capacity_misses / misses(a);
    TITLE:     "capacity";
    GROUP:     "Simulated";
}

/// The share that a cache with more ways would avoid.
FIGURE conflict_share(Access a) IN cache {
    CONDITION: misses_notably(a) AND a.conflict_misses >= 5% * misses(a);
    SHARE:     a.conflict_misses / misses(a);
    TITLE:     "conflict";
    GROUP:     "Simulated";
}

/// The share that goes on to miss in a further cache which would be large enough.
FIGURE later_conflict_share(Access a) IN cache {
    CONDITION: misses_notably(a) AND a.later_conflict_misses >= 40% * misses(a);
    SHARE:     a.later_conflict_misses / misses(a);
    TITLE:     "conflict in a further cache";
    GROUP:     "Simulated";
}

// Tests

TEST "the kind of miss says why a loop is bound by memory" {
    Run run { core_time = 10 s }
    Access column { variable = "a"; hits = 0; cold_misses = 0; capacity_misses = 100;
                    conflict_misses = 0; stride = 8000 B; width = 8 B }
    Access pitch { variable = "b"; hits = 0; cold_misses = 0; capacity_misses = 10;
                   conflict_misses = 90; stride = 4096 B; width = 8 B }
    Access wide { variable = "c"; hits = 0; cold_misses = 0; capacity_misses = 100;
                  conflict_misses = 0; later_conflict_misses = 88; stride = 4096 B; width = 8 B }
    Loop later { time = 5 s; noise = 1%; in_l1 = 0.2; beside_thread = 1; cache_line = 64 B;
                 accesses = {wide} }
    Loop walk { time = 5 s; noise = 1%; in_l1 = 0.2; beside_thread = 1; cache_line = 64 B;
                accesses = {column} }
    Loop clash { time = 5 s; noise = 1%; in_l1 = 0.2; beside_thread = 1; cache_line = 64 B;
                 accesses = {pitch} }
    EXPECT: SEVERITY(MemoryBound(walk)) == 40%;
    EXPECT: StridedAccess(walk) AND SUPERSEDED(CapacityMisses(walk)) AND NOT ConflictMisses(walk);
    EXPECT: ConflictMisses(clash) AND SUPERSEDED(StridedAccess(clash));
    EXPECT: ConflictMisses(later) AND SUPERSEDED(CapacityMisses(later));
}

TEST "noise leaves no verdict, unless it is small beside the saving" {
    Run run { core_time = 10 s }
    Loop calm { time = 5 s; noise = 2%; in_l1 = 1; without_divides = 0.2; without_chains = 1;
                beside_thread = 1; predictable = 1 }
    Loop noisy { time = 5 s; noise = 30%; in_l1 = 1; without_divides = 0.2; without_chains = 1;
                 beside_thread = 1; predictable = 1 }
    Loop plain { time = 5 s; noise = 30%; in_l1 = 1; without_divides = 0.05; without_chains = 1;
                 beside_thread = 1; predictable = 1 }
    Loop rough { time = 5 s; noise = 60%; without_divides = 0.07 }
    Loop wild { time = 5 s; noise = 150%; without_divides = 0.01 }
    EXPECT: DivideBound(plain) AND NOT InconclusiveLoop(plain);
    EXPECT: DivideBound(rough) AND NOT DivideBound(wild);
    EXPECT: DivideBound(calm) AND NOT ComputeBound(calm) AND NOT InconclusiveLoop(calm);
    EXPECT: NOT DivideBound(noisy) AND NOT ComputeBound(noisy);
    EXPECT: CONTAINS(ADVICE(InconclusiveLoop(noisy)), "inconclusive");
}

TEST "a chain counts in a sum, and a shared line only if a second thread slows the loop" {
    Run run { core_time = 10 s }
    Access counter { hits = 100; cold_misses = 0; capacity_misses = 0; conflict_misses = 0;
                     shared_accesses = 100; stride = 0 B }
    Loop sum { time = 5 s; noise = 1%; without_chains = 0.3; sums = 1 }
    Loop generator { time = 5 s; noise = 1%; without_chains = 0.3; sums = 0; accesses = {} }
    Loop slowed { time = 5 s; noise = 1%; beside_thread = 5; accesses = {counter} }
    Loop unharmed { time = 5 s; noise = 1%; beside_thread = 1.1; accesses = {counter} }
    EXPECT: DependencyBound(sum) AND NOT DependencyBound(generator);
    EXPECT: SEVERITY(FalseSharing(slowed)) == 40%;
    EXPECT: NOT FalseSharing(unharmed);
}

TEST "a scalar loop over arrays gets the compiler's reason" {
    Run run { core_time = 10 s }
    Access row { stride = 8 B; width = 8 B }
    Loop scalar { time = 4 s; in_l1 = 1; scalar_operations = 2; vector_operations = 0;
                  inner_branches = 0; accesses = {row}; operations = {}; remark = "may alias" }
    Loop packed { scalar_operations = 0; vector_operations = 2 }
    EXPECT: CONTAINS(ADVICE(NotVectorised(scalar)), "may alias");
    EXPECT: NOT NotVectorised(packed);
}
