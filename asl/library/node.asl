// Where the ranks compute.

/// The program spends its CPU time here.
OBSERVATION PROPERTY HotSpot(Function f) FAMILY Node {
    CONDITION:  f.time > 0 s;
    CONFIDENCE: 1 - 1 / SQRT(f.samples + 1);
    SEVERITY:   f.time / run.core_time;
}

/// The program sleeps here, or is blocked in a system call.
OBSERVATION PROPERTY BlockedTime(Function f) FAMILY Node {
    CONDITION:  f.blocked_time > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   f.blocked_time / run.core_time;
}
