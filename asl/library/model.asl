// The data model: what properties can read. The name after BY is the measurement that yields an
// attribute; the planner switches it on when an open hypothesis needs it.
//
//   census   on from the first instruction to the last
//   samples  timer samples with call paths
//   events   single calls, matched with their partners on other ranks
//   causes   the samples of a late rank and a waiting rank, compared

GLOBAL Run run;

/// One start of the user's command.
CLASS Run {
    /// The sum of the steps' core time. Every severity is a share of it.
    TIME core_time BY census;
    TIME wall_time BY census;
    SETOF Step steps BY census;
}

/// The ranks of one MPI_COMM_WORLD, or the working processes of a run without MPI.
CLASS Step {
    /// Each rank's lifetime times its working threads, summed.
    TIME core_time BY census;
    SETOF Process processes BY census;
    SETOF MpiSite sites BY census;
    SETOF Function functions BY samples;
    /// What the rank that computes longest does more of than the others, over the whole step.
    Cause imbalance_cause BY samples;
}

/// One rank of a step.
CLASS Process {
    NUMBER rank BY census;
    Step step BY census;
    TIME lifetime BY census;
    /// The largest number of threads that worked at once.
    NUMBER threads BY census;
    /// In MPI calls of any kind, summed over threads.
    TIME mpi_time BY census;
    /// The part of that in MPI_Init.
    TIME setup_time BY census;
    /// How many other ranks it sends to.
    NUMBER destinations BY census;
    /// How many other ranks send to it.
    NUMBER sources BY census;
    SETOF MpiSite sites BY census;
    SETOF Function functions BY samples;
}

/// A part of the program in one step. Its times and counts are sums over the ranks.
CLASS Place {
    Step step BY census;
    /// The rank, where the place is on one rank alone.
    Process process BY census;
    TEXT function BY census;
    TEXT file BY census;
    NUMBER line BY census;
}

/// OneSided calls use a window; making and freeing one is Group, and MPI_Win_test is a Poll. Io is
/// every call on a file.
ENUM CallKind { Setup, Teardown, PointToPoint, Completion, Poll, Group, OneSided, Io }

/// The calls of one MPI function on one line or, without debug information, in one function.
CLASS MpiSite EXTENDS Place {
    /// The same site on each rank that reached it.
    SETOF MpiSite ranks BY census;
    /// The function's name in C, such as "MPI_Wait".
    TEXT call BY census;
    CallKind kind BY census;
    NUMBER calls BY census;
    TIME time BY census;
    /// The part of that in calls that ended while a parallel region was running.
    TIME time_in_team BY census;
    /// The thread-seconds for which the region's other threads waited during those calls.
    TIME team_idle_time BY census;
    /// Messages and collective operations that the calls started or completed. MPI_Init and
    /// MPI_Finalize count as collective.
    NUMBER transfers BY census;
    /// For each call the larger of what it sent and what it received.
    BYTES bytes BY census;
    /// For each call the smaller of the two.
    BYTES bytes_opposite BY census;
    /// Of the sends and collective operations that the calls started.
    BYTES bytes_sent BY census;
    /// Of the sends and blocking collective operations that the calls saw through to their end.
    BYTES bytes_delivered BY census;
    /// Tests and probes that found nothing.
    NUMBER failed_polls BY census;
    /// Spent in polls that found nothing, with the loop around them where it does little else.
    TIME polling_time BY census;
    /// On one rank: the rank that every message received here came from.
    Process source BY census;
}

/// The user's code, with the system libraries that it calls but without MPI.
CLASS Code EXTENDS Place {
    /// On a CPU.
    TIME time BY samples;
    /// Off the CPU: asleep, or blocked in a system call.
    TIME blocked_time BY samples;
    /// The samples behind `time`; 0 in a trace.
    NUMBER samples BY samples;
}

/// A function of the user's. Its line is the one with the most time.
CLASS Function EXTENDS Code {
    /// The same function on each rank that ran it.
    SETOF Function ranks BY samples;
    /// Its lines that were sampled, each over all ranks.
    SETOF Line lines BY samples;
    /// The system library that has the most of its time, if that is a quarter or more.
    TEXT library BY samples;
    /// That part of `time` and `blocked_time`, over all ranks.
    TIME library_time BY samples;
}

/// A line of a function or, without debug information, all of it.
CLASS Line EXTENDS Code {
    /// The same line on each rank that ran it.
    SETOF Line ranks BY samples;
    /// Its function, over all ranks.
    Function owner BY samples;
}

/// What late ranks did more of than those that waited, since they last synchronised.
CLASS Cause {
    /// Unknown in a stripped binary.
    TEXT function BY causes;
    /// The function, or its object and address.
    TEXT name BY causes;
    SETOF Process ranks BY causes;
    /// The part of the wait that it explains.
    NUMBER share BY causes;
    /// The late ranks were mostly off the CPU.
    BOOL blocked BY causes;
    /// The wait was passed on by other ranks that waited.
    BOOL indirect BY causes;
}

/// One execution of an MPI call. Times are on one clock for all nodes. The sets are known for the
/// call under examination, not for its partners.
EVENT Call AT MpiSite {
    TEXT name BY events;
    CallKind kind BY events;
    /// In MPI_COMM_WORLD.
    NUMBER rank BY events;
    /// A poll that succeeds counts as entered when the tight loop of failed polls before it began.
    TIME enter BY events;
    TIME leave BY events;
    /// Messages and collective operations that it started or completed.
    NUMBER transfers BY events;
    /// Messages whose receipt it completed, or that it found by probing.
    SETOF Message incoming BY events;
    /// Messages whose sending it completed.
    SETOF Message outgoing BY events;
    /// Collective operations that it completed.
    SETOF Collective collectives BY events;
    /// The next few messages that the rank received, for a call with incoming messages.
    SETOF Message later BY events;
    /// How long other ranks held a lock on a window that it needed.
    TIME locked_out BY events;
    /// The call that released that lock last.
    Call holder BY events;
}

/// A point-to-point message. The half on the other rank is unknown if it could not be matched. In
/// calls on a window, it is the empty notice that an epoch was posted, or completed.
EVENT Message {
    /// The call that starts it.
    Call send BY events;
    /// The call that completes its receipt.
    Call recv BY events;
    /// When the receive was posted.
    TIME posted BY events;
    BYTES bytes BY events;
    NUMBER tag BY events;
}

ENUM Shape { Barrier, AllToAll, FromRoot, ToRoot, Scan, Neighbours }

/// A collective operation, as one of its members sees it.
EVENT Collective {
    Shape shape BY events;
    /// This member's call that completes it.
    Call call BY events;
    BYTES bytes BY events;
    BOOL is_root BY events;
    /// The call that started it on the root.
    Call root BY events;
    /// The call that started it last. A scan counts this member and the lower ones; a neighbourhood
    /// collective counts this member and those that send to it.
    Call last BY events;
}

/// A thread's wait for a critical section, a lock or a mutex, from about 10 microseconds on.
EVENT Lock AT ThreadSite {
    /// Such as "omp critical" or "pthread_mutex_lock".
    TEXT name BY events;
    NUMBER rank BY events;
    /// When the thread asked for the lock.
    TIME enter BY events;
    /// When it got it.
    TIME leave BY events;
}
