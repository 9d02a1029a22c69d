// The verdict: an account of the core time. Time is explained where a reported problem covers it, or
// where evidence shows it to be near a limit. All else is unexplained, whether or not a property was
// tried there. The figures of the section `unexplained` say where that time is.

EXTEND Place {
    /// What the reported problems with this subject cost, without those that refine another problem.
    /// A function also has the waits that it causes. Only figures can read it.
    TIME problem_time BY findings;
}

EXTEND Step {
    /// Likewise, for the step itself and for its ranks.
    TIME problem_time BY findings;
}

/// A run without a problem is sound if no more than this is unexplained.
CONST NUMBER most_unexplained = 15%;
/// Unexplained time is listed from this share.
CONST NUMBER notable_unexplained = 2%;

/// Vector instructions that a core near its limit completes, of at least that many bytes.
CONST NUMBER/TIME peak_vector_rate = 3 / 1 ns;
CONST BYTES full_vector = 32 B;

// What is near a limit

/// Its arithmetic alone takes nearly as long as all of it, and keeps the vector units busy.
FUNCTION BOOL computes_near_peak(Loop l) =
    l.noise <= most_noise AND l.scalar_operations == 0 AND l.arithmetic_only >= 80%
    AND l.vector_operations / l.iteration_time >= peak_vector_rate
    AND EXISTS(a IN l.accesses : a.width >= full_vector)
    AND loop_misses(l) < notable_misses * loop_uses(l);

FUNCTION BOOL surely(BOOL truth) = KNOWN(truth) AND truth;

// What is explained at each place

/// A problem with a loop accounts for all of the loop.
FUNCTION TIME explained_in_loop(Loop l) =
    IF l.problem_time > 0 s OR surely(computes_near_peak(l)) THEN l.time ELSE 0 s;

/// These two problems cost the time of other threads than the one at their place.
FUNCTION TIME idle_beside_function(Function f) =
    IF f.problem_time > 0 s THEN MIN(or_none(SEVERITY(SerialSection(f)) * run.core_time), f.problem_time)
    ELSE 0 s;
FUNCTION TIME idle_beside_call(MpiSite s) =
    IF s.problem_time > 0 s
    THEN MIN(or_none(SEVERITY(IdleThreadsInMpi(s)) * run.core_time), s.problem_time) ELSE 0 s;

FUNCTION TIME explained_in_function(Function f) =
    MIN(f.time, f.problem_time - idle_beside_function(f)
                + or_none(SUM(explained_in_loop(l) WHERE l IN f.loops)));

FUNCTION TIME explained_in_sleep(Function f) =
    MIN(f.blocked_time, MAX(f.problem_time - idle_beside_function(f) - f.time, 0 s));

FUNCTION TIME explained_in_call(MpiSite s) =
    MIN(s.time, s.problem_time - idle_beside_call(s)
                + (IF surely(transfers_quickly(s)) THEN s.transferring ELSE 0 s));

FUNCTION TIME explained_on_file(IoSite s) =
    IF surely(s.bytes >= s.time * bulk_io_rate) THEN s.time
    ELSE MIN(s.time, s.problem_time + or_none(SUM(c.problem_time WHERE c IN mpi_calls_at(s))));

FUNCTION TIME threads_cost(ThreadSite s) = or_none(s.wait_time) + or_none(s.overhead_time);

// What is left of each part of the breakdown. These are shares of the run.

FUNCTION NUMBER left_of(NUMBER part, TIME explained) =
    IF KNOWN(part) THEN MAX(part - share_of_run(or_none(explained)), 0) ELSE 0;

FUNCTION NUMBER unexplained_computing(Run r) =
    left_of(computing_share(r),
            SUM(SUM(explained_in_function(f) WHERE f IN t.functions) WHERE t IN r.steps));

FUNCTION NUMBER unexplained_mpi(Run r) =
    left_of(mpi_share(r), SUM(SUM(explained_in_call(s) WHERE s IN t.sites
                                  AND s.kind != Io AND s.kind != Setup) WHERE t IN r.steps));

FUNCTION NUMBER unexplained_io(Run r) =
    left_of(io_share(r), SUM(SUM(explained_on_file(s) WHERE s IN t.io_sites) WHERE t IN r.steps));

FUNCTION NUMBER unexplained_threads(Run r) =
    left_of(left_of(thread_wait_share(r), 0 s) + left_of(openmp_overhead_share(r), 0 s),
            SUM(SUM(s.problem_time WHERE s IN t.thread_sites) WHERE t IN r.steps));

FUNCTION NUMBER unexplained_idleness(Run r) =
    left_of(idle_share(r), SUM(SUM(idle_beside_function(f) WHERE f IN t.functions)
                               + SUM(idle_beside_call(s) WHERE s IN t.sites) WHERE t IN r.steps));

FUNCTION TIME steps_problem_time(Run r) = SUM(t.problem_time WHERE t IN r.steps);
FUNCTION NUMBER unexplained_queuing(Run r) = left_of(queuing_share(r), steps_problem_time(r));
FUNCTION NUMBER unexplained_sleep(Run r) =
    left_of(sleep_share(r), SUM(SUM(explained_in_sleep(f) WHERE f IN t.functions) WHERE t IN r.steps));
FUNCTION NUMBER unexplained_start_up(Run r) = left_of(start_up_share(r), 0 s);

/// What no part of the breakdown has, as where a source lacks what that needs.
FUNCTION NUMBER outside_breakdown(Run r) =
    MAX(1 - left_of(computing_share(r), 0 s) - left_of(mpi_share(r), 0 s) - left_of(io_share(r), 0 s)
        - left_of(thread_wait_share(r), 0 s) - left_of(openmp_overhead_share(r), 0 s)
        - left_of(idle_share(r), 0 s) - left_of(queuing_share(r), 0 s)
        - left_of(sleep_share(r), 0 s) - unexplained_start_up(r), 0);

FUNCTION NUMBER unexplained_parts(Run r) =
    unexplained_computing(r) + unexplained_mpi(r) + unexplained_io(r) + unexplained_threads(r)
    + unexplained_idleness(r) + unexplained_queuing(r) + unexplained_sleep(r)
    + unexplained_start_up(r) + outside_breakdown(r);

/// A problem of a whole step, such as a lack of CPUs, holds up every part.
FUNCTION NUMBER unexplained_share(Run r) =
    MIN(MAX(unexplained_parts(r) - left_of(share_of_run(steps_problem_time(r)),
                                           or_none(queuing_share(r) * r.core_time)), 0), 1);

/// The share of core time that neither a problem nor a limit accounts for.
FIGURE unexplained(Run r) IN verdict {
    SHARE: unexplained_share(r);
}

/// The most that a sound run leaves unexplained.
FIGURE sound_limit(Run r) IN verdict {
    SHARE: most_unexplained;
}

// Where it is. Samples and calls are timed apart, so no place gets more than its part has left.

FUNCTION NUMBER listed_share(TIME t, NUMBER part) =
    LET share = MIN(share_of_run(t), part); IN
    IF KNOWN(share) AND share >= notable_unexplained THEN share ELSE 0;

FUNCTION TIME files_time_in(Function f) =
    or_none(SUM(s.time WHERE s IN f.step.io_sites AND surely(s.function == f.function)
                AND NOT CONTAINS(s.call, "MPI_")));

FUNCTION NUMBER open_in_function(Function f) =
    IF share_of_run(f.time) < notable_unexplained THEN 0
    ELSE listed_share(f.time - explained_in_function(f) - MAX(files_time_in(f) - f.blocked_time, 0 s),
                      unexplained_computing(run));

FUNCTION NUMBER open_in_sleep(Function f) =
    listed_share(f.blocked_time - explained_in_sleep(f), unexplained_sleep(run));

FUNCTION NUMBER open_in_call(MpiSite s) =
    IF s.kind == Io OR s.kind == Setup THEN 0
    ELSE listed_share(s.time - explained_in_call(s), unexplained_mpi(run));

FUNCTION NUMBER open_on_file(IoSite s) =
    IF share_of_run(s.time) < notable_unexplained THEN 0
    ELSE listed_share(s.time - explained_on_file(s), unexplained_io(run));

FUNCTION NUMBER open_among_threads(ThreadSite s) =
    listed_share(threads_cost(s) - s.problem_time, unexplained_threads(run));

FUNCTION BOOL is_in_library(Function f) = KNOWN(f.library) AND f.library_time >= f.time / 2;

/// On a CPU, in a function or in a library that it calls.
FIGURE in_function(Function f) IN unexplained {
    CONDITION: open_in_function(f) > 0;
    SHARE:     open_in_function(f);
    TITLE:     IF is_in_library(f) THEN "in {f.library}" ELSE "computing";
    ADVICE:    IF is_in_library(f)
               THEN "Sounder does not judge the code of a library: check that it is an optimised "
                    "build, and that these calls are few and large"
               ELSE IF surely(COUNT(f.loops) > 0)
               THEN "the loop experiments found no cause, which does not show that the code is fast: "
                    "compare its rate of operations or bytes with what the node can do"
               ELSE "this code was not studied: a search with a longer run and more `--lab` may reach "
                    "its loops, and `--focus` counts its calls";
}

/// Off the CPU.
FIGURE asleep(Function f) IN unexplained {
    CONDITION: open_in_sleep(f) > 0;
    SHARE:     open_in_sleep(f);
    TITLE:     "asleep or blocked";
    ADVICE:    "find out what it waits for, such as a timer, another process or a device: `strace -f -T` "
               "shows the system calls";
}

/// In an MPI call.
FIGURE in_call(MpiSite s) IN unexplained {
    CONDITION: open_in_call(s) > 0;
    SHARE:     open_in_call(s);
    TITLE:     "in MPI";
    ADVICE:    IF s.kind == Teardown THEN "ending MPI takes this time once, so it counts less in a longer run"
               ELSE IF NOT KNOWN(s.waiting)
               THEN "it is not known whether these calls wait or transfer: a search tells, once they "
                    "have returned and their partners are measured"
               ELSE IF s.waiting > s.time / 2
               THEN "these calls mostly wait for other ranks: a lower `--threshold` lists the waits"
               ELSE "these calls seldom wait for another rank, so the time is the MPI library's: compare "
                    "with another transport or MPI, or with a benchmark of this call";
}

/// In a call on a file.
FIGURE on_file(IoSite s) IN unexplained {
    CONDITION: open_on_file(s) > 0;
    SHARE:     open_on_file(s);
    TITLE:     IF KNOWN(s.main_file) THEN "on {s.main_file}" ELSE "on files";
    ADVICE:    "run with the files in memory, as in /dev/shm, to see how much of it is the file system's";
}

/// At a barrier or a lock, or in the OpenMP runtime.
FIGURE among_threads(ThreadSite s) IN unexplained {
    CONDITION: open_among_threads(s) > 0;
    SHARE:     open_among_threads(s);
    TITLE:     "in thread waits and OpenMP's overhead";
    ADVICE:    "run with fewer threads, and with OMP_WAIT_POLICY=active, to see what they gain";
}

// What has no place, or only small ones

FUNCTION NUMBER computing_elsewhere(Run r) =
    unexplained_computing(r)
    - SUM(SUM(open_in_function(f) WHERE f IN t.functions) WHERE t IN r.steps);
FUNCTION NUMBER sleep_elsewhere(Run r) =
    unexplained_sleep(r) - SUM(SUM(open_in_sleep(f) WHERE f IN t.functions) WHERE t IN r.steps);
FUNCTION NUMBER mpi_elsewhere(Run r) =
    unexplained_mpi(r) - SUM(SUM(open_in_call(s) WHERE s IN t.sites) WHERE t IN r.steps);
FUNCTION NUMBER io_elsewhere(Run r) =
    unexplained_io(r) - or_nothing(SUM(SUM(open_on_file(s) WHERE s IN t.io_sites) WHERE t IN r.steps));
FUNCTION NUMBER threads_elsewhere(Run r) =
    unexplained_threads(r)
    - or_nothing(SUM(SUM(open_among_threads(s) WHERE s IN t.thread_sites) WHERE t IN r.steps));

FUNCTION NUMBER or_nothing(NUMBER share) = IF KNOWN(share) THEN share ELSE 0;

/// On a CPU, outside the functions that are listed.
FIGURE other_computing(Run r) IN unexplained {
    CONDITION: computing_elsewhere(r) >= notable_unexplained;
    SHARE:     computing_elsewhere(r);
    TITLE:     "computing in small or unsampled functions";
    ADVICE:    "the flame graph of `--format html` sums functions up by their callers";
}

/// Off the CPU, outside the functions that are listed.
FIGURE other_sleep(Run r) IN unexplained {
    CONDITION: sleep_elsewhere(r) >= notable_unexplained;
    SHARE:     sleep_elsewhere(r);
    TITLE:     "asleep or blocked at many places";
    ADVICE:    "`strace -f -c -w` sums up the system calls";
}

/// In MPI, outside the calls that are listed.
FIGURE other_calls(Run r) IN unexplained {
    CONDITION: mpi_elsewhere(r) >= notable_unexplained;
    SHARE:     mpi_elsewhere(r);
    TITLE:     "in MPI at many places";
    ADVICE:    "a lower `--threshold` lists the smaller problems";
}

/// On files, outside the calls that are listed.
FIGURE other_files(Run r) IN unexplained {
    CONDITION: io_elsewhere(r) >= notable_unexplained;
    SHARE:     io_elsewhere(r);
    TITLE:     "on files at many places";
    ADVICE:    "`--all` lists the files";
}

/// Among threads, outside the constructs that are listed.
FIGURE other_constructs(Run r) IN unexplained {
    CONDITION: threads_elsewhere(r) >= notable_unexplained;
    SHARE:     threads_elsewhere(r);
    TITLE:     "in thread waits and OpenMP's overhead at many places";
    ADVICE:    "a lower `--threshold` lists the smaller problems";
}

/// Threads without work.
FIGURE idleness(Run r) IN unexplained {
    CONDITION: unexplained_idleness(r) >= notable_unexplained;
    SHARE:     unexplained_idleness(r);
    TITLE:     "in idle threads";
    ADVICE:    "run with fewer threads to see what they gain; the timeline of `--format html` shows when "
               "they work";
}

/// Ready to run, but without a CPU.
FIGURE queuing(Run r) IN unexplained {
    CONDITION: unexplained_queuing(r) >= notable_unexplained;
    SHARE:     unexplained_queuing(r);
    TITLE:     "waiting for a CPU";
    ADVICE:    "search again on a node that the job has for itself";
}

/// In MPI_Init.
FIGURE start_up(Run r) IN unexplained {
    CONDITION: unexplained_start_up(r) >= notable_unexplained;
    SHARE:     unexplained_start_up(r);
    TITLE:     "in MPI_Init";
    ADVICE:    "starting MPI takes this time once: measure a run of the real length, and if it still "
               "counts there, time a program that only starts MPI";
}

/// Of no known kind.
FIGURE unseen(Run r) IN unexplained {
    CONDITION: outside_breakdown(r) >= notable_unexplained;
    SHARE:     outside_breakdown(r);
    TITLE:     "that the evidence does not show";
    ADVICE:    "`sounder search` measures more than a trace or a profile holds";
}

// Tests

TEST "a loop is near its limit only if wide vectors keep the core busy" {
    Access wide { width = 32 B; hits = 100; cold_misses = 0; capacity_misses = 0; conflict_misses = 0 }
    Loop dense { time = 5 s; problem_time = 0 s; noise = 1%; scalar_operations = 0; arithmetic_only = 0.95;
                 vector_operations = 24; iteration_time = 4 ns; accesses = {wide} }
    Loop slow { time = 5 s; problem_time = 0 s; noise = 1%; scalar_operations = 0; arithmetic_only = 0.95;
                vector_operations = 2; iteration_time = 4 ns; accesses = {wide} }
    Loop untried { time = 5 s; problem_time = 0 s }
    Loop blamed { time = 5 s; problem_time = 2 s }
    EXPECT: explained_in_loop(dense) == 5 s AND explained_in_loop(blamed) == 5 s;
    EXPECT: explained_in_loop(slow) == 0 s AND explained_in_loop(untried) == 0 s;
}

TEST "a call that never returned is not explained" {
    Run run { core_time = 10 s }
    MpiSite stuck { kind = PointToPoint; time = 9 s; problem_time = 0 s; transfers = 0; bytes = 0 B }
    MpiSite quick { kind = PointToPoint; time = 3 s; problem_time = 0 s; transfers = 1e5; bytes = 10 GB;
                    bytes_opposite = 0 B; transferring = 2 s }
    EXPECT: explained_in_call(stuck) == 0 s;
    EXPECT: explained_in_call(quick) == 2 s;
}

TEST "the sleep that makes others wait is explained by that wait" {
    Run run { core_time = 10 s }
    Function blamed { time = 1 s; blocked_time = 3 s; problem_time = 3 s; ranks = {} }
    Function unblamed { time = 1 s; blocked_time = 3 s; problem_time = 0 s }
    EXPECT: explained_in_sleep(blamed) == 2 s AND explained_in_sleep(unblamed) == 0 s;
}
