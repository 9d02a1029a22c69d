// The MPI family. The waits that it reads are defined in waits.asl.

FUNCTION NUMBER share_of_run(TIME t) = t / run.core_time;

CONST BYTES small_message = 1 KiB;
CONST BYTES large_message = 256 KiB;
/// Transfers, or failed polls, from which their number is itself a cost.
CONST NUMBER many = 1000;

/// An exchange is a transfer each way, but a collective operation is only one.
FUNCTION BYTES piece_size(MpiSite s) =
    LET both_ways = KNOWN(s.bytes_opposite) AND s.kind != Group; IN
    (s.bytes + (IF both_ways THEN s.bytes_opposite ELSE 0 B)) / s.transfers;

FUNCTION BOOL chatty(MpiSite s) = s.transfers >= many AND piece_size(s) < small_message;

/// Messages up to this size are sent without waiting for the receive, by every transport's default.
CONST BYTES always_eager = 4000 B;
/// Above this, the buffers cost more than the waits that they save.
CONST BYTES most_eager = 512 KiB;

/// A value for TUNE: the eager limit that takes so many times the site's mean message, if any helps.
FUNCTION TEXT eager_limit(MpiSite s, NUMBER times) =
    LET limit = MAX(64 KiB, times * piece_size(s) + 1 KiB); IN
    IF KNOWN(limit) AND piece_size(s) > always_eager AND limit <= most_eager
    THEN "{FLOOR(limit / 1 B)}" ELSE "";

/// A value for TUNE: an algorithm's number, if the site makes that call.
FUNCTION TEXT algorithm(MpiSite s, TEXT call, NUMBER number) =
    IF KNOWN(s.call) AND s.call == call THEN "{number}" ELSE "";

/// Most of the wait is part of the latency of small messages, which SmallMessages reports.
FUNCTION BOOL mere_latency(MpiSite s, TIME wait) = chatty(s) AND s.time - s.latency < wait / 2;

/// What to do about a cause, or `otherwise` where none was found.
FUNCTION TEXT remedy(Cause c, TEXT otherwise) =
    IF NOT KNOWN(c) THEN otherwise
    ELSE IF c.blocked THEN
        "{c.name} sleeps or blocks while other ranks wait: shorten that, or move it to where "
        "no rank depends on it"
    ELSE "spread the work of {c.name} evenly over the ranks, or make it cheaper";

/// The ranks spend this time in MPI. Calls on files count as I/O instead.
OBSERVATION PROPERTY MpiTime(MpiSite s) FAMILY MPI {
    CONDITION:  s.kind != Setup AND s.kind != Io AND s.time > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.time);
    // Reductions are left alone: another algorithm adds in another order. Between nodes, Open MPI 5
    // gives some calls to its component `han`, which is told to pass them on to `tuned`, number 3.
    TUNE:       OMPI_MCA_coll_tuned_bcast_algorithm
                IN {algorithm(s, "MPI_Bcast", 1), algorithm(s, "MPI_Bcast", 3),
                    algorithm(s, "MPI_Bcast", 6), algorithm(s, "MPI_Bcast", 8)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1
                AND OMPI_MCA_coll_han_bcast_dynamic_global_communicator_module = 3,
                OMPI_MCA_coll_tuned_alltoall_algorithm
                IN {algorithm(s, "MPI_Alltoall", 1), algorithm(s, "MPI_Alltoall", 2),
                    algorithm(s, "MPI_Alltoall", 3), algorithm(s, "MPI_Alltoall", 4)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1,
                OMPI_MCA_coll_tuned_alltoallv_algorithm
                IN {algorithm(s, "MPI_Alltoallv", 1), algorithm(s, "MPI_Alltoallv", 2)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1,
                OMPI_MCA_coll_tuned_allgather_algorithm
                IN {algorithm(s, "MPI_Allgather", 2), algorithm(s, "MPI_Allgather", 3),
                    algorithm(s, "MPI_Allgather", 4)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1
                AND OMPI_MCA_coll_han_allgather_dynamic_global_communicator_module = 3,
                OMPI_MCA_coll_tuned_allgatherv_algorithm
                IN {algorithm(s, "MPI_Allgatherv", 2), algorithm(s, "MPI_Allgatherv", 3)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1,
                OMPI_MCA_coll_tuned_barrier_algorithm
                IN {algorithm(s, "MPI_Barrier", 1), algorithm(s, "MPI_Barrier", 3),
                    algorithm(s, "MPI_Barrier", 4), algorithm(s, "MPI_Barrier", 6)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1
                AND OMPI_MCA_coll_han_barrier_dynamic_global_communicator_module = 3,
                OMPI_MCA_coll_tuned_gather_algorithm
                IN {algorithm(s, "MPI_Gather", 1), algorithm(s, "MPI_Gather", 2),
                    algorithm(s, "MPI_Gather", 3)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1
                AND OMPI_MCA_coll_han_gather_dynamic_global_communicator_module = 3,
                OMPI_MCA_coll_tuned_scatter_algorithm
                IN {algorithm(s, "MPI_Scatter", 1), algorithm(s, "MPI_Scatter", 2),
                    algorithm(s, "MPI_Scatter", 3)}
                AND OMPI_MCA_coll_tuned_use_dynamic_rules = 1
                AND OMPI_MCA_coll_han_scatter_dynamic_global_communicator_module = 3;
}

FUNCTION TIME computing(Process p) = MAX(p.lifetime - p.mpi_time, 0 s);

/// The part of a rank's lead over the busiest rank that it spends at this site.
FUNCTION TIME lead(MpiSite r, TIME busiest) =
    r.time * MIN((busiest - computing(r.process)) / (r.process.mpi_time - r.process.setup_time), 1);

/// Some ranks compute longer than others. The census alone shows this; the waits say more.
PROPERTY LoadImbalance(MpiSite s) REFINES MpiTime {
    LET busiest = MAX(computing(p) WHERE p IN s.step.processes);
        lost = SUM(lead(r, busiest) WHERE r IN s.ranks);
        worst = MAX(lead(r, busiest) WHERE r IN s.ranks);
    IN
    CONDITION:  lost > 0 s;
    CONFIDENCE: 0.7;
    SEVERITY:   share_of_run(lost);
    RANKS:      {r.process WHERE r IN s.ranks AND lead(r, busiest) >= rank_threshold * worst};
    CAUSE:      s.step.imbalance_cause;
    ADVICE:     remedy(s.step.imbalance_cause, "spread the work evenly over the ranks");
    SUPERSEDED: KNOWN(s.late_sender + s.late_receiver + s.barrier_wait + s.finalize_wait
                      + s.collective_wait + s.late_root + s.early_reduce + s.early_scan);
}

/// A rank waits for a message that has not been sent.
PROPERTY LateSender(MpiSite s) REFINES MpiTime {
    CONDITION:  s.late_sender > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.late_sender);
    CAUSE:      s.late_sender_cause;
    ADVICE:     remedy(s.late_sender_cause,
                       "send earlier, or receive with MPI_Irecv and compute before waiting");
    SUPERSEDED: mere_latency(s, s.late_sender);
}

/// A rank waits for one message while another, sent earlier, is ready.
PROPERTY WrongOrder(MpiSite s) REFINES LateSender {
    CONDITION:  s.wrong_order > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.wrong_order);
    CAUSE:      s.late_sender_cause;
    ADVICE:     "if the earlier message gives the rank work to do, take messages as they arrive, "
                "with MPI_Waitany or MPI_ANY_SOURCE";
    SUPERSEDED: mere_latency(s, s.wrong_order);
}

/// A send cannot finish because its receive has not been posted.
PROPERTY LateReceiver(MpiSite s) REFINES MpiTime {
    CONDITION:  s.late_receiver > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.late_receiver);
    CAUSE:      s.late_receiver_cause;
    ADVICE:     IF KNOWN(s.late_receiver_cause)
                THEN "{remedy(s.late_receiver_cause, "")}; or post the receive before it"
                ELSE "post the receive earlier, or send with MPI_Isend and compute before waiting";
    SUPERSEDED: mere_latency(s, s.late_receiver);
    // With its default flags, Open MPI's shared memory waits for the receiver whatever the limit.
    TUNE:       OMPI_MCA_btl_vader_eager_limit IN {eager_limit(s, 1.25), eager_limit(s, 4)}
                AND OMPI_MCA_btl_vader_flags = "send,put,get,atomics,fetching-atomics"
                AND OMPI_MCA_btl_tcp_eager_limit AND UCX_RNDV_THRESH;
}

/// Ranks wait at a barrier for the last one.
PROPERTY WaitAtBarrier(MpiSite s) REFINES MpiTime {
    CONDITION:  s.barrier_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.barrier_wait);
    CAUSE:      s.barrier_wait_cause;
    ADVICE:     remedy(s.barrier_wait_cause,
                       "even out the work before the barrier, or drop it if nothing needs it");
    SUPERSEDED: mere_latency(s, s.barrier_wait);
}

/// Ranks have finished and wait in MPI_Finalize for the last one.
PROPERTY WaitAtFinalize(MpiSite s) REFINES MpiTime {
    CONDITION:  s.finalize_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.finalize_wait);
    CAUSE:      s.finalize_wait_cause;
    ADVICE:     remedy(s.finalize_wait_cause, "even out the work after the last communication");
}

/// Ranks wait for the last one in an operation such as MPI_Allreduce or MPI_Alltoall.
PROPERTY WaitAtCollective(MpiSite s) REFINES MpiTime {
    CONDITION:  s.collective_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.collective_wait);
    CAUSE:      s.collective_wait_cause;
    ADVICE:     remedy(s.collective_wait_cause,
                       "even out the work before the operation, or overlap it with other work");
    SUPERSEDED: mere_latency(s, s.collective_wait);
}

/// Ranks wait for the root of a broadcast or a scatter.
PROPERTY LateRoot(MpiSite s) REFINES MpiTime {
    CONDITION:  s.late_root > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.late_root);
    CAUSE:      s.late_root_cause;
    ADVICE:     remedy(s.late_root_cause, "give the root less to do before the operation");
    SUPERSEDED: mere_latency(s, s.late_root);
}

/// The root of a reduction or a gather waits for the last sender.
PROPERTY EarlyReduce(MpiSite s) REFINES MpiTime {
    CONDITION:  s.early_reduce > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.early_reduce);
    CAUSE:      s.early_reduce_cause;
    ADVICE:     remedy(s.early_reduce_cause,
                       "give the root more of the work, or use the non-blocking form");
    SUPERSEDED: mere_latency(s, s.early_reduce);
}

/// A rank waits in a scan for the ranks below it.
PROPERTY EarlyScan(MpiSite s) REFINES MpiTime {
    CONDITION:  s.early_scan > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.early_scan);
    CAUSE:      s.early_scan_cause;
    ADVICE:     remedy(s.early_scan_cause, "give the lower ranks less to do before the scan");
    SUPERSEDED: mere_latency(s, s.early_scan);
}

/// Many small messages pay the fixed cost of communicating many times.
PROPERTY SmallMessages(MpiSite s) REFINES MpiTime {
    CONDITION:  s.kind != Poll AND chatty(s) AND s.latency > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.latency);
    ADVICE:     IF s.bytes == 0 B THEN "{s.calls} calls that carry no data: synchronise less often"
                ELSE "{s.transfers} transfers of {piece_size(s)} on average: pack them "
                     "into fewer, larger ones";
}

/// Moving large messages takes the time.
PROPERTY LargeTransfers(MpiSite s) REFINES MpiTime {
    CONDITION:  s.kind != Poll AND s.transfers > 0 AND piece_size(s) >= large_message
                AND s.transferring > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.transferring);
    ADVICE:     "{s.bytes} move here in pieces of {piece_size(s)}: send less, or overlap "
                "the transfer with computing";
}

/// What a fast network or a copy between cores moves, at the least.
CONST BYTES/TIME quick_transfer_rate = 2 GB / 1 s;
/// Fewer transfers say little about their rate.
CONST NUMBER enough_transfers = 20;

FUNCTION BOOL moves_data(MpiSite s) =
    s.kind != Poll AND s.transfers >= enough_transfers AND piece_size(s) >= small_message;
FUNCTION BYTES/TIME transfer_rate(MpiSite s) = piece_size(s) * s.transfers / s.transferring;
FUNCTION BOOL transfers_quickly(MpiSite s) =
    moves_data(s) AND transfer_rate(s) >= quick_transfer_rate;

/// Messages move slowly, although no rank is late.
PROPERTY SlowTransfers(MpiSite s) REFINES MpiTime {
    CONDITION:  moves_data(s) AND s.transferring > 0 s AND NOT transfers_quickly(s);
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(s.transferring);
    ADVICE:     "pieces of {piece_size(s)} move at only {transfer_rate(s) * 1 s} a second: if the "
                "datatype is not contiguous, pack the data yourself; else check that MPI uses the "
                "fast network, or send fewer and larger pieces";
    SUPERSEDED: LargeTransfers(s);
}

/// A rank tests or probes over and over and finds nothing.
PROPERTY BusyPolling(MpiSite s) REFINES MpiTime {
    CONDITION:  s.failed_polls >= many AND s.failed_polls > 90% * s.calls;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.polling_time);
    CAUSE:      s.polling_wait_cause;
    ADVICE:     IF KNOWN(s.polling_wait_cause)
                THEN "{remedy(s.polling_wait_cause, "")}; or do useful work between the polls"
                ELSE "{s.failed_polls} polls found nothing: poll less often, and do useful work "
                     "in between";
}

/// One rank sends far more than the others at the same site, and sets the pace.
PROPERTY UnevenTraffic(MpiSite s) REFINES MpiTime {
    LET most = MAX(r.bytes_delivered WHERE r IN s.ranks);
        others = (s.bytes_delivered - most) / (COUNT(s.ranks) - 1);
    IN
    CONDITION:  COUNT(s.ranks) > 1 AND FORALL(r IN s.ranks : r.bytes_delivered > 0 B)
                AND most > 3 * others AND piece_size(s) >= small_message
                AND s.transferring > 0 s;
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(s.transferring * (1 - s.bytes_delivered / COUNT(s.ranks) / most));
    RANKS:      {r.process WHERE r IN s.ranks AND r.bytes_delivered > most / 2};
    ADVICE:     "one rank sends {most}, the others {others} each: partition the data so that "
                "the volumes are alike";
}

/// A rank that asks one other rank for work and talks to no one else.
FUNCTION BOOL worker(MpiSite r) = r.process.destinations == 1 AND r.process.sources == 1;

/// Workers queue for one busy rank that serves them all.
PROPERTY OverloadedMaster(MpiSite s) REFINES LateSender {
    LET master = ARGMAX(r BY r.time WHERE r IN s.ranks).source; IN
    CONDITION:  COUNT(s.ranks) > 1 AND KNOWN(master) AND master.sources >= COUNT(s.ranks)
                AND FORALL(r IN s.ranks : worker(r) AND KNOWN(r.source) AND r.source == master)
                AND computing(master) > 50% * master.lifetime;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.late_sender);
    CAUSE:      s.late_sender_cause;
    ADVICE:     "rank {master.rank} cannot keep up with {COUNT(s.ranks)} workers: move work from "
                "it to them, or hand out several tasks at once";
}

// Tests

TEST "time in MPI leaves out its start and its files" {
    Run run { core_time = 10 s }
    MpiSite receive { kind = PointToPoint; time = 3 s }
    MpiSite start { kind = Setup; time = 3 s }
    MpiSite write { kind = Io; time = 3 s }
    EXPECT: SEVERITY(MpiTime(receive)) == 30%;
    EXPECT: NOT MpiTime(start) AND NOT MpiTime(write);
}

TEST "the rank that computes less loses the difference" {
    Run run { core_time = 10 s }
    Step step { processes = {busy, idle} }
    Process busy { lifetime = 5 s; mpi_time = 1 s; setup_time = 0 s }
    Process idle { lifetime = 5 s; mpi_time = 3 s; setup_time = 0 s }
    MpiSite on_busy { kind = Group; time = 1 s; process = busy; step = step; ranks = {on_busy} }
    MpiSite on_idle { time = 3 s; process = idle }
    MpiSite site { kind = Group; time = 4 s; step = step; ranks = {on_busy, on_idle} }
    EXPECT: SEVERITY(LoadImbalance(site)) == 20%;
    EXPECT: UNIQUE(RANKS(LoadImbalance(site))) == idle;
    EXPECT: NOT LoadImbalance(on_busy);
    EXPECT: NOT SUPERSEDED(LoadImbalance(site));
}

TEST "a receive waits for its send" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = PointToPoint; time = 3 s; late_sender = 2 s }
    MpiSite quick { kind = PointToPoint; time = 3 s; late_sender = 0 s }
    EXPECT: SEVERITY(LateSender(slow)) == 20%;
    EXPECT: NOT LateSender(quick);
}

TEST "the advice names the cause, and latency is left to SmallMessages" {
    Cause forces { name = "forces"; blocked = FALSE }
    MpiSite caused { late_sender_cause = forces; late_sender = 2 s; transfers = 10 }
    MpiSite chatter { late_sender = 2 s; transfers = 1e6; bytes = 8 MB; time = 3 s;
                      latency = 2.9 s }
    EXPECT: CONTAINS(ADVICE(LateSender(caused)), "spread the work of forces");
    EXPECT: NOT SUPERSEDED(LateSender(caused)) AND SUPERSEDED(LateSender(chatter));
}

TEST "a wait in the wrong order is a part of that for late senders" {
    Run run { core_time = 10 s }
    MpiSite mixed { kind = PointToPoint; time = 3 s; late_sender = 2 s; wrong_order = 1 s }
    MpiSite orderly { kind = PointToPoint; time = 3 s; late_sender = 2 s; wrong_order = 0 s }
    EXPECT: SEVERITY(WrongOrder(mixed)) == 10%;
    EXPECT: NOT WrongOrder(orderly);
}

TEST "a send waits for its receive" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = PointToPoint; time = 3 s; late_receiver = 2 s }
    MpiSite quick { kind = PointToPoint; time = 3 s; late_receiver = 0 s }
    EXPECT: SEVERITY(LateReceiver(slow)) == 20%;
    EXPECT: NOT LateReceiver(quick);
}

TEST "ranks wait at a barrier" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = Group; time = 3 s; barrier_wait = 2 s }
    MpiSite quick { kind = Group; time = 3 s; barrier_wait = 0 s }
    EXPECT: SEVERITY(WaitAtBarrier(slow)) == 20%;
    EXPECT: NOT WaitAtBarrier(quick);
}

TEST "ranks wait at their end" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = Teardown; time = 3 s; finalize_wait = 2 s }
    MpiSite quick { kind = Teardown; time = 3 s; finalize_wait = 0 s }
    EXPECT: SEVERITY(WaitAtFinalize(slow)) == 20%;
    EXPECT: NOT WaitAtFinalize(quick);
}

TEST "ranks wait in a collective" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = Group; time = 3 s; collective_wait = 2 s }
    MpiSite quick { kind = Group; time = 3 s; collective_wait = 0 s }
    EXPECT: SEVERITY(WaitAtCollective(slow)) == 20%;
    EXPECT: NOT WaitAtCollective(quick);
}

TEST "ranks wait for the root" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = Group; time = 3 s; late_root = 2 s }
    MpiSite quick { kind = Group; time = 3 s; late_root = 0 s }
    EXPECT: SEVERITY(LateRoot(slow)) == 20%;
    EXPECT: NOT LateRoot(quick);
}

TEST "the root waits for the others" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = Group; time = 3 s; early_reduce = 2 s }
    MpiSite quick { kind = Group; time = 3 s; early_reduce = 0 s }
    EXPECT: SEVERITY(EarlyReduce(slow)) == 20%;
    EXPECT: NOT EarlyReduce(quick);
}

TEST "a scan waits for the lower ranks" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = Group; time = 3 s; early_scan = 2 s }
    MpiSite quick { kind = Group; time = 3 s; early_scan = 0 s }
    EXPECT: SEVERITY(EarlyScan(slow)) == 20%;
    EXPECT: NOT EarlyScan(quick);
}

TEST "small messages are a problem only when they are many" {
    Run run { core_time = 10 s }
    MpiSite often { kind = PointToPoint; time = 3 s; transfers = 1e6; bytes = 8 MB; latency = 2 s }
    MpiSite seldom { kind = PointToPoint; time = 3 s; transfers = 10; bytes = 80 B; latency = 2 s }
    EXPECT: SEVERITY(SmallMessages(often)) == 20%;
    EXPECT: NOT SmallMessages(seldom);
}

TEST "an exchange's messages have their own size" {
    MpiSite exchange { kind = Completion; transfers = 20; bytes = 20 MiB; bytes_opposite = 20 MiB }
    EXPECT: piece_size(exchange) == 2 MiB;
}

TEST "large transfers cost their time without the waits" {
    Run run { core_time = 10 s }
    MpiSite large { kind = Group; time = 3 s; transfers = 10; bytes = 1 GiB; transferring = 1 s }
    MpiSite small { kind = Group; time = 3 s; transfers = 10; bytes = 1 MiB; transferring = 1 s }
    EXPECT: SEVERITY(LargeTransfers(large)) == 10%;
    EXPECT: NOT LargeTransfers(small);
}

TEST "transfers of any size between are slow by their rate" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = PointToPoint; time = 3 s; transfers = 1e4; bytes = 800 MB; transferring = 2 s }
    MpiSite quick { kind = PointToPoint; time = 3 s; transfers = 1e5; bytes = 8 GB; transferring = 2 s }
    MpiSite large { kind = PointToPoint; time = 3 s; transfers = 100; bytes = 800 MB; transferring = 2 s }
    EXPECT: SEVERITY(SlowTransfers(slow)) == 20%;
    EXPECT: NOT SlowTransfers(quick);
    EXPECT: SUPERSEDED(SlowTransfers(large)) AND NOT SUPERSEDED(SlowTransfers(slow));
}

TEST "polling is busy when nearly all polls fail" {
    Run run { core_time = 10 s }
    MpiSite busy { kind = Poll; time = 3 s; calls = 1e6; failed_polls = 0.99e6; polling_time = 2 s }
    MpiSite lucky { kind = Poll; time = 3 s; calls = 1e6; failed_polls = 0.5e6 }
    EXPECT: SEVERITY(BusyPolling(busy)) == 20%;
    EXPECT: NOT BusyPolling(lucky);
}

TEST "one rank sends nine times as much as the other" {
    Run run { core_time = 10 s }
    MpiSite much { bytes_delivered = 9 MB }
    MpiSite little { bytes_delivered = 1 MB }
    MpiSite uneven { kind = Group; time = 1 s; ranks = {much, little}; bytes_delivered = 10 MB;
                     bytes = 10 MB; transfers = 2; transferring = 0.9 s }
    MpiSite even { kind = Group; time = 1 s; ranks = {much, much}; bytes_delivered = 18 MB }
    EXPECT: SEVERITY(UnevenTraffic(uneven)) == 4%;
    EXPECT: NOT UnevenTraffic(even);
}

TEST "workers queue for a master only if that is busy" {
    Run run { core_time = 10 s }
    Process busy { sources = 2; lifetime = 5 s; mpi_time = 1 s }
    Process idle { sources = 2; lifetime = 5 s; mpi_time = 4 s }
    Process hand { destinations = 1; sources = 1 }
    MpiSite a { time = 2 s; process = hand; source = busy }
    MpiSite b { time = 2 s; process = hand; source = idle }
    MpiSite queue { kind = PointToPoint; time = 4 s; late_sender = 3 s; ranks = {a, a} }
    MpiSite calm { kind = PointToPoint; time = 4 s; late_sender = 3 s; ranks = {b, b} }
    EXPECT: SEVERITY(OverloadedMaster(queue)) == 30%;
    EXPECT: NOT OverloadedMaster(calm);
}
