// The Threads family: OpenMP, and the mutexes of pthreads.

/// A ThreadBarrier is also the one at the end of a worksharing construct, and a wait for tasks. A
/// ThreadLock is also a critical section, an ordered block and a mutex. A ThreadLoop hands out
/// chunks as it goes.
ENUM Construct { ThreadRegion, ThreadBarrier, ThreadLock, ThreadLoop, ThreadTask }

/// One construct on one line. Its times are summed over threads, but for a region's `time`.
CLASS ThreadSite EXTENDS Place {
    /// The same site on each rank that reached it.
    SETOF ThreadSite ranks BY census;
    /// Such as "omp parallel", "omp barrier", "omp critical" or "pthread_mutex_lock".
    TEXT call BY census;
    Construct construct BY census;
    /// Regions, tasks, chunks or waits. Chunks are estimated, and a mutex that was free is left out.
    NUMBER calls BY census;
    TIME time BY census;
    /// In the body of a region or a task.
    TIME work_time BY census;
    /// For other threads, unless those were in MPI. A region's is the wait at its end.
    TIME wait_time BY census;
    /// The part of that for threads that had more to do, rather than waited for a lock themselves.
    TIME imbalance_time BY census;
    /// What the runtime takes to start, wake and join threads, and to hand out work.
    TIME overhead_time BY census;
    /// What the late thread did more of than those that waited, or what the lock's holder did.
    Cause wait_cause BY causes;
}

EXTEND Step {
    SETOF ThreadSite thread_sites BY census;
}

EXTEND Process {
    SETOF ThreadSite thread_sites BY census;
    /// The threads of its largest parallel region; 1 without any. Unknown with several teams at once.
    NUMBER team BY census;
    /// The wall time inside outermost parallel regions.
    TIME region_time BY census;
    /// The thread-seconds inside those that have ended.
    TIME team_time BY census;
    /// Thread-seconds of waiting at barriers, taskwaits, locks and mutexes, outside MPI calls.
    TIME thread_wait_time BY census;
    /// The part of that at locks, critical sections and mutexes.
    TIME lock_wait_time BY census;
    /// Thread-seconds of the OpenMP runtime's overhead. They do not count as waiting.
    TIME runtime_time BY census;
    /// The sum of its functions' `serial_time`.
    TIME serial_time BY samples;
    /// The CPU time of other threads meanwhile, such as a library's own.
    TIME helper_time BY samples;
}

EXTEND Code {
    /// Of the thread that starts the parallel regions, outside them and MPI, on or off the CPU. That
    /// of a helper which regions use too belongs to its caller.
    TIME serial_time BY samples;
}

/// Regions, chunks or tasks from which their number is itself a cost.
CONST NUMBER many_pieces = 1000;
/// With more work than this in each, their overhead has another reason than their size.
CONST TIME tiny_region = 200 us;
CONST TIME tiny_task = 20 us;

FUNCTION TEXT balance_advice(ThreadSite s, TEXT what) =
    IF s.call == "omp parallel" OR s.call == "omp barrier"
    THEN "share {what} evenly among the threads, as with schedule(dynamic) or schedule(guided)"
    ELSE "cut {what} into more tasks, or start the long ones first";

/// TinyParallelRegions and TinyTasks report what is behind these two kinds of wait.
FUNCTION BOOL mere_jitter(ThreadSite s) =
    s.calls >= many_pieces AND s.imbalance_time < s.overhead_time / 2
    AND s.imbalance_time / s.calls < jitter;

FUNCTION BOOL starved_of_tasks(ThreadSite s) =
    EXISTS(t IN s.step.thread_sites : t.construct == ThreadTask AND t.function == s.function
           AND t.calls >= many_pieces AND t.overhead_time > 2 * s.imbalance_time);

/// Threads wait at the end of a region or at a barrier for one that has more to do.
PROPERTY ThreadImbalance(ThreadSite s) FAMILY Threads {
    CONDITION:  s.imbalance_time > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.imbalance_time);
    CAUSE:      s.wait_cause;
    ADVICE:     IF NOT KNOWN(s.wait_cause) THEN balance_advice(s, "the work")
                ELSE IF s.wait_cause.blocked
                THEN "{s.wait_cause.name} sleeps or blocks while other threads wait: shorten that, "
                     "or give them work meanwhile"
                ELSE balance_advice(s, "the work of {s.wait_cause.name}");
    TUNE:       OMP_SCHEDULE IN {"dynamic", "guided", "static,1"};
    SUPERSEDED: mere_jitter(s) OR starved_of_tasks(s);
}

/// Threads wait for a critical section, a lock or a mutex that another one holds.
PROPERTY LockContention(ThreadSite s) FAMILY Threads {
    CONDITION:  s.construct == ThreadLock AND s.wait_time > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.wait_time);
    CAUSE:      s.wait_cause;
    ADVICE:     IF s.wait_time / s.calls < 10 us
                THEN "the lock is fought over {s.calls} times: collect results in each thread and "
                     "merge them once, as a reduction does"
                ELSE "move {IF KNOWN(s.wait_cause) THEN s.wait_cause.name ELSE "work"} out of the "
                     "locked part, or give separate data separate locks";
}

/// The time of a rank's first thread outside regions and MPI.
FUNCTION TIME time_alone(Process p) =
    MAX(p.lifetime - p.region_time - SUM(s.time - s.time_in_team WHERE s IN p.sites), 0 s);

/// The idle thread-seconds for each second that was sampled outside regions. The census knows their
/// sum more exactly than the samples do.
FUNCTION NUMBER idle_per_serial(Process p) =
    IF p.serial_time == 0 s THEN 0
    ELSE MAX(p.team - 1 - p.helper_time / p.serial_time, 0) * MIN(time_alone(p) / p.serial_time, 2);

FUNCTION NUMBER most_threads(Step t) = MAX(p.threads WHERE p IN t.processes);

/// A value for TUNE: so many times the ranks, if the threads can be divided among them.
FUNCTION TEXT more_ranks(Step t, NUMBER times) =
    LET each = most_threads(t) / times; IN
    IF KNOWN(each) AND times > 1 AND each >= 1 AND each == FLOOR(each)
    THEN "{times * COUNT(t.processes)}" ELSE "";

/// One thread works outside the parallel regions, and the rest of its team is idle.
PROPERTY SerialSection(Function f) FAMILY Threads {
    LET idle = SUM(r.serial_time * idle_per_serial(r.process)
                   WHERE r IN f.ranks AND r.process.threads > 1); IN
    CONDITION:  idle > 0 s;
    CONFIDENCE: 0.95;
    SEVERITY:   share_of_run(idle);
    PLACE:      ARGMAX(l BY l.serial_time WHERE l IN f.lines);
    ADVICE:     IF f.blocked_time > f.serial_time / 2
                THEN "this sleeps or blocks while the other threads are idle: overlap it with a "
                     "parallel region"
                ELSE "run this in a parallel region too, or use fewer threads and more ranks";
    TUNE:       RANKS IN {more_ranks(f.step, 2), more_ranks(f.step, most_threads(f.step))};
}

/// One thread communicates, and the rest of its team is idle.
PROPERTY IdleThreadsInMpi(MpiSite s) FAMILY Threads {
    LET idle = s.team_idle_time + SUM((r.time - r.time_in_team) * (r.process.team - 1)
                                      WHERE r IN s.ranks AND r.process.threads > 1); IN
    CONDITION:  s.kind != Setup AND s.kind != Teardown AND idle > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(idle);
    ADVICE:     IF KNOWN(s.waiting) AND s.waiting > s.time / 2
                THEN "the call mostly waits for other ranks, and all threads with it: remove that "
                     "wait, or let the other threads compute meanwhile"
                ELSE "let the other threads compute while one communicates, or use more ranks with "
                     "fewer threads";
    TUNE:       RANKS IN {more_ranks(s.step, 2), more_ranks(s.step, most_threads(s.step))};
}

/// Starting and joining threads takes a good part of a short region that runs very often.
PROPERTY TinyParallelRegions(ThreadSite s) FAMILY Threads {
    CONDITION:  s.construct == ThreadRegion AND s.calls >= many_pieces
                AND s.time / s.calls < tiny_region AND s.overhead_time > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.overhead_time);
    ADVICE:     "{s.calls} regions of {s.time / s.calls} each: parallelise a loop further out, or "
                "run this one without threads";
    TUNE:       OMP_WAIT_POLICY IN {"active"};
}

/// Handing out a loop's iterations takes a good part of its time.
PROPERTY TinyChunks(ThreadSite s) FAMILY Threads {
    LET in_regions = SUM(r.process.team_time - r.process.thread_wait_time WHERE r IN s.ranks); IN
    CONDITION:  s.construct == ThreadLoop AND s.calls >= many_pieces AND s.overhead_time > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(IF in_regions > s.overhead_time / 2
                             THEN MIN(s.overhead_time, 95% * in_regions) ELSE s.overhead_time);
    ADVICE:     "about {s.calls} chunks are handed out one by one: give the schedule a larger "
                "chunk size, or use schedule(guided) or schedule(static)";
    TUNE:       OMP_SCHEDULE IN {"static", "guided", "dynamic,64", "dynamic,1024"};
}

/// Making and scheduling tasks takes a good part of their time.
PROPERTY TinyTasks(ThreadSite s) FAMILY Threads {
    CONDITION:  s.construct == ThreadTask AND s.calls >= many_pieces
                AND s.work_time / s.calls < tiny_task AND s.overhead_time > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.overhead_time);
    ADVICE:     "{s.calls} tasks of {s.work_time / s.calls} each: give each more work, and below "
                "some size call the function directly";
}

// Tests

TEST "only the wait that uneven work explains is imbalance" {
    Run run { core_time = 10 s }
    ThreadSite uneven { wait_time = 3 s; imbalance_time = 2 s }
    ThreadSite even { wait_time = 3 s; imbalance_time = 0 s }
    EXPECT: SEVERITY(ThreadImbalance(uneven)) == 20%;
    EXPECT: NOT ThreadImbalance(even);
}

TEST "only waits at locks are contention" {
    Run run { core_time = 10 s }
    ThreadSite lock { construct = ThreadLock; wait_time = 2 s }
    ThreadSite barrier { construct = ThreadBarrier; wait_time = 2 s }
    EXPECT: SEVERITY(LockContention(lock)) == 20%;
    EXPECT: NOT LockContention(barrier);
}

TEST "three threads are idle while the first works" {
    Run run { core_time = 10 s }
    Process team { threads = 4; team = 4; lifetime = 2.5 s; region_time = 1.5 s; serial_time = 1 s;
                   helper_time = 0 s; sites = {} }
    Process single { threads = 1 }
    Function beside_team { ranks = {beside_team}; process = team; serial_time = 1 s }
    Function alone { ranks = {alone}; process = single; serial_time = 1 s }
    EXPECT: SEVERITY(SerialSection(beside_team)) == 30%;
    EXPECT: NOT SerialSection(alone);
}

TEST "three threads are idle while the first communicates" {
    Run run { core_time = 10 s }
    Process team { threads = 4; team = 4 }
    MpiSite outside { kind = Group; ranks = {outside}; process = team; time = 1 s;
                      time_in_team = 0 s; team_idle_time = 0 s }
    MpiSite overlapped { kind = Group; ranks = {overlapped}; process = team; time = 1 s;
                         time_in_team = 1 s; team_idle_time = 0 s }
    EXPECT: SEVERITY(IdleThreadsInMpi(outside)) == 30%;
    EXPECT: NOT IdleThreadsInMpi(overlapped);
}

TEST "only short regions are tiny" {
    Run run { core_time = 10 s }
    ThreadSite short { construct = ThreadRegion; calls = 1e6; time = 3 s; overhead_time = 2 s }
    ThreadSite long { construct = ThreadRegion; calls = 1000; time = 3 s; overhead_time = 2 s }
    EXPECT: SEVERITY(TinyParallelRegions(short)) == 20%;
    EXPECT: NOT TinyParallelRegions(long);
}

TEST "chunks are a cost when they are many" {
    Run run { core_time = 10 s }
    Process rank { team_time = 8 s; thread_wait_time = 0 s }
    ThreadSite fine { construct = ThreadLoop; ranks = {fine}; process = rank; calls = 1e7;
                      overhead_time = 2 s }
    ThreadSite coarse { construct = ThreadLoop; calls = 100; overhead_time = 2 s }
    EXPECT: SEVERITY(TinyChunks(fine)) == 20%;
    EXPECT: NOT TinyChunks(coarse);
}

TEST "only short tasks are tiny" {
    Run run { core_time = 10 s }
    ThreadSite short { construct = ThreadTask; calls = 1e6; work_time = 1 s; overhead_time = 2 s }
    ThreadSite long { construct = ThreadTask; calls = 1e4; work_time = 7 s; overhead_time = 2 s }
    EXPECT: SEVERITY(TinyTasks(short)) == 20%;
    EXPECT: NOT TinyTasks(long);
}
