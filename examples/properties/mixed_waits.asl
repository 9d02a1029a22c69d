// A property over other properties. The report's threshold applies to each property by itself, so
// it misses a run that loses a little to each of several kinds of wait. The sum here is a lower
// bound: it leaves out what was not measured, and takes only the largest wait of each site.
// It goes by the constant report_threshold, which the option --threshold does not change.

FUNCTION NUMBER known_share(NUMBER share) = IF KNOWN(share) THEN share ELSE 0;

FUNCTION NUMBER sender_share(MpiSite s) = known_share(SEVERITY(LateSender(s)));
FUNCTION NUMBER receiver_share(MpiSite s) = known_share(SEVERITY(LateReceiver(s)));
FUNCTION NUMBER barrier_share(MpiSite s) = known_share(SEVERITY(WaitAtBarrier(s)));
FUNCTION NUMBER collective_share(MpiSite s) = known_share(SEVERITY(WaitAtCollective(s)));
FUNCTION NUMBER root_share(MpiSite s) = known_share(SEVERITY(LateRoot(s)));
FUNCTION NUMBER reduce_share(MpiSite s) = known_share(SEVERITY(EarlyReduce(s)));

FUNCTION NUMBER largest_wait_share(MpiSite s) =
    MAX(sender_share(s), receiver_share(s), barrier_share(s),
        collective_share(s), root_share(s), reduce_share(s));

/// Waits of several kinds add up to a problem, though no kind is one by itself.
PROPERTY MixedWaits(Step t) FAMILY MPI {
    LET total   = SUM(largest_wait_share(s) WHERE s IN t.sites);
        largest = MAX(SUM(sender_share(s) WHERE s IN t.sites),
                      SUM(receiver_share(s) WHERE s IN t.sites),
                      SUM(barrier_share(s) WHERE s IN t.sites),
                      SUM(collective_share(s) WHERE s IN t.sites),
                      SUM(root_share(s) WHERE s IN t.sites),
                      SUM(reduce_share(s) WHERE s IN t.sites));
    IN
    CONDITION: total >= report_threshold AND largest < report_threshold;
    SEVERITY:  total;
    ADVICE:    "no kind of wait costs more than {largest:%}, but they add up: "
               "search with a lower --threshold to list them";
}

TEST "two small kinds of wait add up" {
    Run run { core_time = 100 s }
    MpiSite barrier { kind = Group; time = 5 s; barrier_wait = 4 s }
    MpiSite receive { kind = PointToPoint; time = 5 s; late_sender = 3 s }
    Step step { sites = {barrier, receive} }
    EXPECT: SEVERITY(MixedWaits(step)) == 7%;
}

TEST "not if one kind is reported anyway, or the waits may overlap" {
    Run run { core_time = 100 s }
    MpiSite barrier { kind = Group; time = 9 s; barrier_wait = 8 s }
    MpiSite exchange { kind = PointToPoint; time = 5 s; late_sender = 4 s; late_receiver = 4 s }
    Step dominated { sites = {barrier, exchange} }
    Step overlapping { sites = {exchange} }
    EXPECT: NOT MixedWaits(dominated);
    EXPECT: NOT MixedWaits(overlapping);
}
