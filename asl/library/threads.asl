// The Threads family.

EXTEND Process {
    /// The wall time inside outermost parallel regions.
    TIME region_time BY census;
    /// The thread-seconds inside them.
    TIME team_time BY census;
    /// Thread-seconds of waiting at barriers, taskwaits, locks and mutexes, outside MPI calls.
    TIME thread_wait_time BY census;
    /// The part of that at locks, critical sections and mutexes.
    TIME lock_wait_time BY census;
    /// Thread-seconds of the OpenMP runtime's overhead. They do not count as waiting.
    TIME runtime_time BY census;
}
