// The One-sided family.

/// Waiting for the last rank to reach a fence.
PATTERN fence_wait(Collective k) AT k.call {
    CONDITION: k.call.kind == OneSided;
    VALUE:     meeting_wait(k.call);
    CAUSE:     k.last;
}

/// Waiting for other ranks to post or to complete an epoch.
PATTERN epoch_wait(Call c) AT c {
    CONDITION: c.kind == OneSided AND COUNT(c.incoming) > 0;
    VALUE:     notice_wait(c);
    CAUSE:     ARGMAX(m.send BY blocked_until(c, m.send.enter) WHERE m IN c.incoming);
}

/// Waiting for a lock on a window that another rank holds.
PATTERN window_lock_wait(Call c) AT c {
    CONDITION: c.kind == OneSided;
    VALUE:     c.locked_out;
    CAUSE:     c.holder;
}

/// Ranks wait in MPI_Win_fence for the last one.
PROPERTY WaitAtFence(MpiSite s) REFINES MpiTime FAMILY "One-sided" {
    CONDITION:  s.call == "MPI_Win_fence" AND s.fence_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.fence_wait);
    CAUSE:      s.fence_wait_cause;
    ADVICE:     remedy(s.fence_wait_cause, "even out the work between the fences, or synchronise "
                                           "only with neighbours, by post, start, complete and wait");
    SUPERSEDED: mere_latency(s, s.fence_wait);
}

/// An origin waits for its target to expose the window with MPI_Win_post.
PROPERTY LatePost(MpiSite s) REFINES MpiTime FAMILY "One-sided" {
    CONDITION:  s.kind == OneSided AND s.call != "MPI_Win_wait" AND s.epoch_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.epoch_wait);
    CAUSE:      s.epoch_wait_cause;
    ADVICE:     IF KNOWN(s.epoch_wait_cause)
                THEN "call MPI_Win_post before {s.epoch_wait_cause.name}, if that leaves the "
                     "window alone; or {remedy(s.epoch_wait_cause, "")}"
                ELSE "call MPI_Win_post as soon as the window may be accessed";
    SUPERSEDED: mere_latency(s, s.epoch_wait);
}

/// A target waits in MPI_Win_wait for its origins to complete their accesses.
PROPERTY EarlyWait(MpiSite s) REFINES MpiTime FAMILY "One-sided" {
    CONDITION:  s.call == "MPI_Win_wait" AND s.epoch_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.epoch_wait);
    CAUSE:      s.epoch_wait_cause;
    ADVICE:     IF KNOWN(s.epoch_wait_cause)
                THEN "call MPI_Win_complete before {s.epoch_wait_cause.name}, if the data are "
                     "ready; or {remedy(s.epoch_wait_cause, "")}"
                ELSE "complete the epoch right after its last access, or compute before waiting";
    SUPERSEDED: mere_latency(s, s.epoch_wait);
}

/// A rank waits for a lock on a window that another rank holds.
PROPERTY WindowLockContention(MpiSite s) REFINES MpiTime FAMILY "One-sided" {
    CONDITION:  s.kind == OneSided AND s.window_lock_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.window_lock_wait);
    CAUSE:      s.window_lock_wait_cause;
    ADVICE:     IF KNOWN(s.window_lock_wait_cause)
                THEN "{s.window_lock_wait_cause.name} runs while the window is locked: move it "
                     "out of the epoch, or take shared locks where the accesses allow"
                ELSE "hold the lock for less time, or take shared locks and use atomic operations";
}

// Tests

TEST "ranks wait at a fence" {
    Run run { core_time = 10 s }
    MpiSite slow { call = "MPI_Win_fence"; kind = OneSided; time = 3 s; fence_wait = 2 s }
    MpiSite quick { call = "MPI_Win_fence"; kind = OneSided; time = 3 s; fence_wait = 0 s }
    EXPECT: SEVERITY(WaitAtFence(slow)) == 20%;
    EXPECT: NOT WaitAtFence(quick);
}

TEST "an origin waits for the post" {
    Run run { core_time = 10 s }
    MpiSite slow { call = "MPI_Win_start"; kind = OneSided; time = 3 s; epoch_wait = 2 s }
    MpiSite quick { call = "MPI_Win_start"; kind = OneSided; time = 3 s; epoch_wait = 0 s }
    EXPECT: SEVERITY(LatePost(slow)) == 20%;
    EXPECT: NOT LatePost(quick);
}

TEST "a target waits for its origins" {
    Run run { core_time = 10 s }
    MpiSite slow { call = "MPI_Win_wait"; kind = OneSided; time = 3 s; epoch_wait = 2 s }
    MpiSite quick { call = "MPI_Win_wait"; kind = OneSided; time = 3 s; epoch_wait = 0 s }
    EXPECT: SEVERITY(EarlyWait(slow)) == 20%;
    EXPECT: NOT EarlyWait(quick);
}

TEST "a rank waits for a lock" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = OneSided; time = 3 s; window_lock_wait = 2 s }
    MpiSite quick { kind = OneSided; time = 3 s; window_lock_wait = 0 s }
    EXPECT: SEVERITY(WindowLockContention(slow)) == 20%;
    EXPECT: NOT WindowLockContention(quick);
}
