// A property over samples: a serial part of an MPI program, such as work under `if (rank == 0)`.
// It counts only as much as the other ranks spend longer in MPI, so ranks that have work of their
// own meanwhile give no finding. Steps with threads are left out: their times are thread-seconds.

/// With fewer samples, a function may have been missed on the other ranks by chance.
CONST NUMBER lone_samples = 20;

FUNCTION TIME mpi_after_setup(Process p) = p.mpi_time - p.setup_time;

/// One rank alone computes in a function, and the others spend longer in MPI than that rank.
PROPERTY OneRankComputes(Function f) FAMILY MPI {
    LET worker = UNIQUE({r.process WHERE r IN f.ranks});
        ranks  = f.step.processes;
        // The worker's functions that run nowhere else share the wait by their time.
        alone  = SUM(g.time WHERE g IN f.step.functions AND COUNT(g.ranks) == 1
                     AND EXISTS(r IN g.ranks : r.process == worker));
        idle   = f.time / alone * SUM(MIN(alone, MAX(0, mpi_after_setup(p)
                                                        - mpi_after_setup(worker)))
                                      WHERE p IN ranks);
    IN
    CONDITION: COUNT(ranks) > 1 AND COUNT(f.ranks) == 1 AND f.samples >= lone_samples
               AND FORALL(p IN ranks : p.threads == 1)
               AND idle > 50% * f.time * (COUNT(ranks) - 1);
    SEVERITY:  idle / run.core_time;
    RANKS:     {r.process WHERE r IN f.ranks};
    ADVICE:    "only rank {worker.rank} computes here, for {f.time}: share out this work, "
               "or give the other ranks something to do meanwhile";
}

TEST "a function of one rank costs the time that the other waits" {
    Run run { core_time = 10 s }
    Step step { processes = {root, other}; functions = {setup} }
    Process root { rank = 0; threads = 1; mpi_time = 1 s; setup_time = 1 s }
    Process other { rank = 1; threads = 1; mpi_time = 4 s; setup_time = 1 s }
    Function on_root { process = root }
    Function setup { step = step; ranks = {on_root}; time = 2 s; samples = 200 }
    EXPECT: SEVERITY(OneRankComputes(setup)) == 20%;
    EXPECT: CONTAINS(ADVICE(OneRankComputes(setup)), "only rank 0");
}

TEST "ranks with different jobs, or with the same function, are no serial part" {
    Run run { core_time = 10 s }
    Step step { processes = {root, other}; functions = {ocean, shared} }
    Process root { rank = 0; threads = 1; mpi_time = 1 s; setup_time = 1 s }
    Process other { rank = 1; threads = 1; mpi_time = 1.1 s; setup_time = 1 s }
    Function on_root { process = root }
    Function on_other { process = other }
    Function ocean { step = step; ranks = {on_root}; time = 2 s; samples = 200 }
    Function shared { step = step; ranks = {on_root, on_other}; time = 2 s; samples = 200 }
    EXPECT: NOT OneRankComputes(ocean);
    EXPECT: NOT OneRankComputes(shared);
}
