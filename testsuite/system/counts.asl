// Reads presets and a native event of PAPI's, in each kind of place.
EXTEND Process {
    NUMBER all_branches BY counters "PAPI_BR_INS";
    NUMBER all_uops BY counters "RETIRED_OPS";
}

EXTEND Thread {
    NUMBER thread_cycles BY counters "PAPI_TOT_CYC";
}

EXTEND ThreadSite {
    NUMBER region_cycles BY counters "PAPI_TOT_CYC";
}

FIGURE branches_of_rank(Process p) IN counts { VALUE: p.all_branches; }
FIGURE uops_of_rank(Process p) IN counts { VALUE: p.all_uops; }
FIGURE cycles_of_thread(Thread t) IN counts { VALUE: t.thread_cycles; }
FIGURE cycles_of_region(ThreadSite s) IN counts { VALUE: s.region_cycles; }
FIGURE instructions_of_function(Function f) IN counts { VALUE: f.instructions; }
