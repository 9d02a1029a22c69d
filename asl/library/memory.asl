// What memory management costs.

EXTEND Process {
    NUMBER page_faults BY census;
    /// Those beyond what the growth of its peak size needs: on memory that it had given back.
    NUMBER repeated_faults BY census;
    /// The kernel's time for those, and for taking the pages back; an estimate.
    TIME fault_time BY census;
    /// The most that was resident.
    BYTES peak_memory BY census;
    /// What it has both allocated and touched in the last three quarters of its life, going by the
    /// median of six parts of those.
    BYTES memory_growth BY census;
    TIME growth_time BY census;
    /// The share of the parts in which it grew.
    NUMBER growth_steadiness BY census;
}

EXTEND Code {
    /// Its part of the process's, by samples of the faults.
    NUMBER repeated_faults BY samples;
    TIME fault_time BY samples;
    /// The memory that it was the first to touch, while faults were frequent.
    BYTES memory_touched BY samples;
    /// In malloc, free, new, delete and their like.
    TIME allocation_time BY samples;
    /// Samples there that did not fall on the same instruction as the one before.
    NUMBER allocator_visits BY samples;
}

/// With fewer visits, the time may be that of one call.
CONST NUMBER many_allocator_visits = 4;
CONST BYTES notable_growth = 32 MiB;

/// Memory is given back to the kernel and fetched again, page by page.
PROPERTY PageFaults(Function f) FAMILY Node {
    CONDITION:  f.fault_time > 0 s;
    CONFIDENCE: 0.85;
    SEVERITY:   share_of_run(f.fault_time);
    PLACE:      ARGMAX(l BY l.fault_time WHERE l IN f.lines);
    ADVICE:     "memory that is touched here is released and mapped anew again and again: allocate "
                "it once and reuse it, or raise MALLOC_MMAP_THRESHOLD_ and MALLOC_TRIM_THRESHOLD_";
    TUNE:       MALLOC_TRIM_THRESHOLD_ IN {4294967296} AND MALLOC_MMAP_MAX_ = 0,
                GLIBC_TUNABLES IN {"glibc.malloc.hugetlb=1"};
}

/// Allocating and freeing memory takes the time.
PROPERTY AllocationChurn(Function f) FAMILY Node {
    CONDITION:  f.allocation_time > 0 s
                AND SUM(g.allocator_visits WHERE g IN f.step.functions) >= many_allocator_visits;
    CONFIDENCE: 1 - 1 / (f.allocator_visits + 2);
    SEVERITY:   share_of_run(f.allocation_time);
    PLACE:      ARGMAX(l BY l.allocation_time WHERE l IN f.lines);
    ADVICE:     "move allocations out of the loop, reuse buffers, or take small objects from a pool";
    TUNE:       MALLOC_TRIM_THRESHOLD_ IN {4294967296} AND MALLOC_MMAP_MAX_ = 0,
                GLIBC_TUNABLES IN {"glibc.malloc.tcache_count=4096"};
}

FUNCTION BOOL keeps_growing(Process p) =
    p.memory_growth >= notable_growth AND p.memory_growth >= 20% * p.peak_memory
    AND p.growth_steadiness > 80%;

/// A rank's memory grows for as long as it runs, as by a leak.
PROPERTY MemoryGrowth(Step t) FAMILY Node {
    LET growing = {p WHERE p IN t.processes AND keeps_growing(p)};
        worst = ARGMAX(p BY p.memory_growth WHERE p IN growing);
        toucher = ARGMAX(f BY f.memory_touched WHERE f IN worst.functions);
    IN
    CONDITION:  COUNT(growing) > 0;
    CONFIDENCE: 0.8;
    RANKS:      growing;
    PLACE:      ARGMAX(l BY l.memory_touched
                       WHERE l IN toucher.lines AND toucher.memory_touched > worst.memory_growth / 2);
    ADVICE:     "memory grows steadily by {worst.memory_growth / worst.growth_time * 1 s} a second, "
                "to {worst.peak_memory} so far: free what is no longer needed, or a longer run may "
                "be killed";
}

// Tests

TEST "page faults are named at their line" {
    Run run { core_time = 10 s }
    Line first { fault_time = 0.5 s }
    Line second { fault_time = 1.5 s }
    Function faulting { fault_time = 2 s; lines = {first, second} }
    Function calm { fault_time = 0 s }
    EXPECT: SEVERITY(PageFaults(faulting)) == 20%;
    EXPECT: PLACE(PageFaults(faulting)) == second;
    EXPECT: NOT PageFaults(calm);
}

TEST "one long allocation is no churn" {
    Run run { core_time = 10 s }
    Step busy { functions = {churning} }
    Step calm { functions = {once} }
    Function churning { step = busy; allocation_time = 2 s; allocator_visits = 100 }
    Function once { step = calm; allocation_time = 2 s; allocator_visits = 1 }
    EXPECT: SEVERITY(AllocationChurn(churning)) == 20%;
    EXPECT: NOT AllocationChurn(once);
}

TEST "memory must grow steadily" {
    Process leaking { memory_growth = 1 GB; peak_memory = 2 GB; growth_steadiness = 100% }
    Process stepping { memory_growth = 1 GB; peak_memory = 2 GB; growth_steadiness = 30% }
    Step both { processes = {leaking, stepping} }
    Step one { processes = {stepping} }
    EXPECT: MemoryGrowth(both) AND UNIQUE(RANKS(MemoryGrowth(both))) == leaking;
    EXPECT: NOT MemoryGrowth(one);
}
