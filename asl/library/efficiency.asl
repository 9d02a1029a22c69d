// The efficiencies of the POP Centre of Excellence, and the breakdown of core time. All times are
// thread-seconds.

/// What a trace does not show, such as sleeping, stays part of computing.
FUNCTION TIME or_none(TIME t) = IF KNOWN(t) THEN t ELSE 0 s;

FUNCTION TIME capacity_of(Process p) = p.threads * p.lifetime;
FUNCTION TIME start_up_of(Process p) = p.threads * p.setup_time;

/// The threads beside the first that are idle outside parallel regions.
FUNCTION NUMBER spare_threads(Process p) = IF KNOWN(p.team) THEN p.team - 1 ELSE 0;

FUNCTION TIME idle_in_mpi(Process p) =
    SUM(s.team_idle_time + (s.time - s.time_in_team) * spare_threads(p)
        WHERE s IN p.sites AND s.kind != Setup);

/// Outside regions, and in those that have fewer threads than the largest.
FUNCTION TIME idle_outside_mpi(Process p) =
    IF spare_threads(p) == 0 THEN 0 s
    ELSE MAX(spare_threads(p) * time_alone(p) - p.helper_time, 0 s)
         + MAX(p.team * SUM(s.time WHERE s IN p.thread_sites AND s.construct == ThreadRegion)
               - p.team_time, 0 s);

FUNCTION TIME mpi_io_of(Process p) = SUM(s.time WHERE s IN p.sites AND s.kind == Io);
FUNCTION TIME mpi_after_start(Process p) = p.mpi_time - p.setup_time;

/// The most that it can have computed. Where an OpenMP team is all its threads, their idleness is
/// timed. Else only the CPU time tells, whose last reading is some time before the end.
FUNCTION TIME cpu_bound_of(Process p) =
    IF p.threads <= spare_threads(p) + 1 OR NOT KNOWN(p.cpu_time) THEN capacity_of(p)
    ELSE 105% * p.cpu_time + p.threads * 40 ms;

// Efficiencies. They leave out MPI_Init, and take all time outside MPI and the OpenMP runtime as
// useful, also that on files.

FUNCTION TIME span_of(Process p) = capacity_of(p) - start_up_of(p);
FUNCTION TIME outside_mpi(Process p) = MAX(span_of(p) - mpi_after_start(p) - idle_in_mpi(p), 0 s);

/// What the ranks would take with a perfect network: each as long as the busiest.
FUNCTION TIME paced_by_busiest(Step t) =
    LET busiest = MAX(outside_mpi(p) / p.threads WHERE p IN t.processes);
    IN SUM(MIN(busiest * p.threads, span_of(p)) WHERE p IN t.processes);

/// Without the time for which threads had no work.
FUNCTION TIME occupied_of(Process p) =
    IF p.threads == 1 THEN outside_mpi(p)
    ELSE MAX(MIN(outside_mpi(p) - idle_outside_mpi(p) - p.thread_wait_time + p.lock_wait_time,
                 cpu_bound_of(p) + or_none(p.queued_time) + or_none(p.sleep_time)
                     + or_none(p.io_time) + p.lock_wait_time),
             0 s);

FUNCTION TIME useful_of(Process p) = MAX(occupied_of(p) - p.lock_wait_time - p.runtime_time, 0 s);

FUNCTION TIME run_span(Run r) = SUM(SUM(span_of(p) WHERE p IN t.processes) WHERE t IN r.steps);
FUNCTION TIME run_paced(Run r) = SUM(paced_by_busiest(t) WHERE t IN r.steps);
FUNCTION TIME run_outside_mpi(Run r) =
    SUM(SUM(outside_mpi(p) WHERE p IN t.processes) WHERE t IN r.steps);
FUNCTION TIME run_occupied(Run r) =
    SUM(SUM(occupied_of(p) WHERE p IN t.processes) WHERE t IN r.steps);
FUNCTION TIME run_useful(Run r) = SUM(SUM(useful_of(p) WHERE p IN t.processes) WHERE t IN r.steps);

FUNCTION BOOL run_has_mpi(Run r) = EXISTS(t IN r.steps : COUNT(t.sites) > 0);
FUNCTION BOOL run_has_threads(Run r) =
    EXISTS(t IN r.steps : EXISTS(p IN t.processes : p.threads > 1));

/// The useful share of the time: load balance times communication times thread efficiency.
FIGURE parallel_efficiency(Run r) IN efficiency {
    SHARE:      run_useful(r) / run_span(r);
    TITLE:      "parallel efficiency";
    GROUP:      "Efficiency";
    SUPERSEDED: NOT run_has_mpi(r) AND NOT run_has_threads(r);
}

/// The ranks' mean time outside MPI over the largest.
FIGURE load_balance(Run r) IN efficiency {
    SHARE:      run_outside_mpi(r) / run_paced(r);
    TITLE:      "load balance";
    GROUP:      "Efficiency";
    SUPERSEDED: NOT run_has_mpi(r);
}

/// The largest time of a rank outside MPI over the length of the run.
FIGURE communication_efficiency(Run r) IN efficiency {
    SHARE:      run_paced(r) / run_span(r);
    TITLE:      "communication efficiency";
    GROUP:      "Efficiency";
    SUPERSEDED: NOT run_has_mpi(r);
}

/// The useful share of the threads' time outside MPI: the product of the next two.
FIGURE thread_efficiency(Run r) IN efficiency {
    SHARE:      run_useful(r) / run_outside_mpi(r);
    TITLE:      "efficiency";
    GROUP:      "  threads";
    SUPERSEDED: NOT run_has_threads(r);
}

/// What is left of that time after serial sections and waits for threads with more to do.
FIGURE thread_load_balance(Run r) IN efficiency {
    SHARE:      run_occupied(r) / run_outside_mpi(r);
    TITLE:      "load balance";
    GROUP:      "  threads";
    SUPERSEDED: NOT run_has_threads(r);
}

/// What is left of the rest after locks and the overhead of the OpenMP runtime.
FIGURE thread_communication_efficiency(Run r) IN efficiency {
    SHARE:      run_useful(r) / run_occupied(r);
    TITLE:      "communication efficiency";
    GROUP:      "  threads";
    SUPERSEDED: NOT run_has_threads(r);
}

// The breakdown. Computing is what the measured parts leave over, as far as CPU time bears it out.

FUNCTION TIME timed_parts(Process p) =
    start_up_of(p) + mpi_after_start(p) + or_none(p.io_time) + p.thread_wait_time + p.runtime_time
    + idle_in_mpi(p) + idle_outside_mpi(p) + or_none(p.sleep_time);

/// Parts that overlap, as calls of several threads may, are scaled down to fit.
FUNCTION NUMBER part_scale(Process p) =
    IF timed_parts(p) > capacity_of(p) THEN capacity_of(p) / timed_parts(p) ELSE 1;

FUNCTION TIME left_over(Process p) = MAX(capacity_of(p) - timed_parts(p), 0 s);

/// Waiting for a CPU is spread over all that the rank does, as its time on one is.
FUNCTION TIME queued_part(Process p) =
    IF p.queued_time == 0 s THEN 0 s
    ELSE MIN(p.queued_time, left_over(p) * p.queued_time / (p.queued_time + p.cpu_time));

FUNCTION TIME computing_part(Process p) =
    MIN(left_over(p) - or_none(queued_part(p)), cpu_bound_of(p));

FUNCTION TIME io_part(Process p) =
    IF mpi_io_of(p) > 0 s THEN mpi_io_of(p) + or_none(p.io_time) ELSE p.io_time;

FUNCTION NUMBER computing_share(Run r) =
    share_of_run(SUM(SUM(computing_part(p)
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// On a CPU, outside all of the following.
FIGURE computation(Run r) IN breakdown {
    SHARE: computing_share(r);
    TITLE: "computing";
    GROUP: "Core time";
}

FUNCTION NUMBER mpi_share(Run r) =
    share_of_run(SUM(SUM(part_scale(p) * (mpi_after_start(p) - mpi_io_of(p))
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// In MPI calls, waits included, but for MPI_Init and those on files.
FIGURE mpi(Run r) IN breakdown {
    SHARE: mpi_share(r);
    TITLE: "MPI";
    GROUP: "Core time";
}

FUNCTION NUMBER io_share(Run r) =
    share_of_run(SUM(SUM(part_scale(p) * io_part(p)
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// In calls on files.
FIGURE io(Run r) IN breakdown {
    SHARE: io_share(r);
    TITLE: "I/O";
    GROUP: "Core time";
}

FUNCTION NUMBER thread_wait_share(Run r) =
    share_of_run(SUM(SUM(part_scale(p) * p.thread_wait_time
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// At barriers and locks.
FIGURE thread_waits(Run r) IN breakdown {
    SHARE: thread_wait_share(r);
    TITLE: "thread waits";
    GROUP: "Core time";
}

FUNCTION NUMBER openmp_overhead_share(Run r) =
    share_of_run(SUM(SUM(part_scale(p) * p.runtime_time
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// Starting threads and handing out work.
FIGURE openmp_overhead(Run r) IN breakdown {
    SHARE: openmp_overhead_share(r);
    TITLE: "OpenMP overhead";
    GROUP: "Core time";
}

FUNCTION NUMBER idle_share(Run r) =
    share_of_run(SUM(SUM(part_scale(p) * (idle_in_mpi(p) + idle_outside_mpi(p))
                         + left_over(p) - or_none(queued_part(p)) - computing_part(p)
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// Threads without work, as outside parallel regions.
FIGURE idle_threads(Run r) IN breakdown {
    SHARE: idle_share(r);
    TITLE: "idle threads";
    GROUP: "Core time";
}

FUNCTION NUMBER queuing_share(Run r) =
    share_of_run(SUM(SUM(queued_part(p)
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// Ready to compute, while something else has the CPU.
FIGURE waiting_for_cpu(Run r) IN breakdown {
    SHARE: queuing_share(r);
    TITLE: "waiting for a CPU";
    GROUP: "Core time";
}

FUNCTION NUMBER sleep_share(Run r) =
    share_of_run(SUM(SUM(part_scale(p) * p.sleep_time
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// Asleep, or blocked on something other than a file or a lock.
FIGURE sleeping(Run r) IN breakdown {
    SHARE: sleep_share(r);
    TITLE: "asleep";
    GROUP: "Core time";
}

FUNCTION NUMBER start_up_share(Run r) =
    share_of_run(SUM(SUM(part_scale(p) * start_up_of(p)
                         WHERE p IN t.processes) WHERE t IN r.steps));

/// All threads, during MPI_Init.
FIGURE mpi_start_up(Run r) IN breakdown {
    SHARE: start_up_share(r);
    TITLE: "MPI_Init";
    GROUP: "Core time";
}
