// Where the ranks compute.

/// The program spends its CPU time here.
OBSERVATION PROPERTY HotSpot(Function f) FAMILY Node {
    CONDITION:  f.time > 0 s;
    CONFIDENCE: 1 - 1 / SQRT(f.samples + 1);
    SEVERITY:   f.time / run.core_time;
}
