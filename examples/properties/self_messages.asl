// A pattern over messages: a rank sends to itself, as a periodic halo exchange does along an axis
// with one rank. A call counts only if it dealt with no other rank, so none of its time is a wait
// for one. The time in a separate sending call is left out.

FUNCTION BOOL is_to_self(Message m) = m.send.rank == m.recv.rank;

/// Receiving the rank's own messages. Those that one call receives share its time.
PATTERN self_delivery(Message m) AT m.recv {
    LET c = m.recv; IN
    CONDITION: is_to_self(m) AND (c.kind == PointToPoint OR c.kind == Completion)
               AND c.name != "MPI_Probe" AND c.name != "MPI_Mprobe"
               AND FORALL(i IN c.incoming : is_to_self(i) AND i.send.enter <= c.enter)
               AND FORALL(o IN c.outgoing : is_to_self(o)) AND COUNT(c.collectives) == 0;
    VALUE:     (c.leave - c.enter) / COUNT(c.incoming);
}

/// A rank passes data to itself through MPI.
PROPERTY SelfMessages(MpiSite s) REFINES MpiTime {
    CONDITION: s.self_delivery > 0 s;
    SEVERITY:  s.self_delivery / run.core_time;
    ADVICE:    "a rank sends these messages to itself: use the data where it is; "
               "a plain copy saves only the overhead of MPI";
}

TEST "messages to oneself share the time of their call" {
    Run run { core_time = 10 s }
    Call sending { rank = 1; enter = 1 ms }
    Call waiting { name = "MPI_Waitall"; kind = Completion; rank = 1; enter = 2 ms; leave = 6 ms;
                   incoming = {left, right}; outgoing = {left, right}; collectives = {} }
    Message left { send = sending; recv = waiting }
    Message right { send = sending; recv = waiting }
    MpiSite halo { kind = Completion; time = 3 s; self_delivery = 2 s }
    EXPECT: self_delivery(left) == 2 ms;
    EXPECT: SEVERITY(SelfMessages(halo)) == 20%;
}

TEST "a call that may wait for another rank or thread does not count" {
    Run run { core_time = 10 s }
    Call here { rank = 1; enter = 1 ms }
    Call there { rank = 0; enter = 1 ms }
    Call thread { rank = 1; enter = 5 ms }
    Call mixed { name = "MPI_Waitall"; kind = Completion; rank = 1; enter = 2 ms; leave = 6 ms;
                 incoming = {own, foreign}; outgoing = {}; collectives = {} }
    Call early { name = "MPI_Recv"; kind = PointToPoint; rank = 1; enter = 2 ms; leave = 6 ms;
                 incoming = {late}; outgoing = {}; collectives = {} }
    Message own { send = here; recv = mixed }
    Message foreign { send = there; recv = mixed }
    Message late { send = thread; recv = early }
    MpiSite halo { kind = Completion; time = 3 s; self_delivery = 0 s }
    EXPECT: self_delivery(own) == 0 s;
    EXPECT: self_delivery(foreign) == 0 s;
    EXPECT: self_delivery(late) == 0 s;
    EXPECT: NOT SelfMessages(halo);
}
