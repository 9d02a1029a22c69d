// Its total is all that rank 1 waits before MPI_Finalize, at places however small.

OBSERVATION PROPERTY WaitsOfRank1(MpiSite s) FAMILY MPI {
    LET waited = SUM(r.waiting WHERE r IN s.ranks AND r.process.rank == 1); IN
    CONDITION:  s.kind != Teardown AND waited > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   waited / run.core_time;
}
