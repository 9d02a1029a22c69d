// Where the ranks compute.

/// The program spends its CPU time here.
OBSERVATION PROPERTY HotSpot(Function f) FAMILY Node {
    CONDITION:  f.time > 0 s;
    CONFIDENCE: IF f.samples == 0 THEN 1 ELSE 1 - 1 / SQRT(f.samples + 1);
    SEVERITY:   f.time / run.core_time;
}

/// The program sleeps here, or is blocked in a system call.
OBSERVATION PROPERTY BlockedTime(Function f) FAMILY Node {
    CONDITION:  f.blocked_time > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   f.blocked_time / run.core_time;
}

// Tests

TEST "a hot spot is as sure as its samples are many, and sure in a trace" {
    Run run { core_time = 10 s }
    Function sampled { time = 2 s; samples = 99 }
    Function traced { time = 2 s; samples = 0 }
    EXPECT: SEVERITY(HotSpot(sampled)) == 20%;
    EXPECT: CONFIDENCE(HotSpot(sampled)) == 0.9;
    EXPECT: CONFIDENCE(HotSpot(traced)) == 1;
}

TEST "sleeping is no hot spot" {
    Run run { core_time = 10 s }
    Function sleeper { time = 0 s; blocked_time = 2 s }
    EXPECT: SEVERITY(BlockedTime(sleeper)) == 20%;
    EXPECT: NOT HotSpot(sleeper);
}
