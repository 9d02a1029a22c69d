// The wait states of MPI, as patterns over matched calls.

/// How long a call ran before the moment t.
FUNCTION TIME until(Call c, TIME t) = MAX(MIN(t, c.leave) - c.enter, 0 s);

/// The longest, not the sum, in a call that completes several messages.
FUNCTION TIME sender_wait(Call c) =
    IF COUNT(c.incoming) == 0 THEN 0 s ELSE until(c, MAX(m.send.enter WHERE m IN c.incoming));

FUNCTION Call last_send(Call c) = ARGMAX(m.send BY m.send.enter WHERE m IN c.incoming);

/// A send that returned before its receive was posted did not wait for it.
FUNCTION TIME posting_wait(Call c, Message m) =
    IF m.posted < c.leave THEN until(c, m.posted) ELSE 0 s;

FUNCTION TIME receiver_wait(Call c) =
    IF COUNT(c.outgoing) == 0 THEN 0 s
    ELSE MAX(MAX(posting_wait(c, m) WHERE m IN c.outgoing) - sender_wait(c), 0 s);

/// The call that a member of a collective cannot finish without.
FUNCTION Call awaited(Collective k) =
    IF k.shape == FromRoot THEN k.root
    ELSE IF k.shape == ToRoot AND NOT k.is_root THEN k.call
    ELSE k.last;

FUNCTION TIME member_wait(Collective k) = until(k.call, awaited(k).enter);

FUNCTION TIME group_wait(Call c) =
    IF COUNT(c.collectives) == 0 THEN 0 s ELSE MAX(member_wait(k) WHERE k IN c.collectives);

/// Of several collectives that one call completes, the one that it waited for.
FUNCTION BOOL decisive(Collective k) =
    k.call.kind != Poll AND is_plain(k.call)
    AND k == ARGMAX(o BY member_wait(o) WHERE o IN k.call.collectives);

/// Calls on windows and files need not wait for their partners. One that has ended earlier did not.
FUNCTION TIME blocked_until(Call c, TIME t) = IF t < c.leave THEN until(c, t) ELSE 0 s;

FUNCTION TIME notice_wait(Call c) =
    IF COUNT(c.incoming) == 0 THEN 0 s
    ELSE MAX(blocked_until(c, m.send.enter) WHERE m IN c.incoming);

FUNCTION TIME meeting_wait(Call c) =
    IF COUNT(c.collectives) == 0 THEN 0 s
    ELSE MAX(blocked_until(c, k.last.enter) WHERE k IN c.collectives);

FUNCTION BOOL is_plain(Call c) = c.kind != OneSided AND c.kind != Io;

FUNCTION TIME any_wait(Call c) =
    IF is_plain(c) THEN MAX(sender_wait(c) + receiver_wait(c), group_wait(c))
    ELSE notice_wait(c) + meeting_wait(c) + c.locked_out;

/// Waiting for messages that had not been sent.
PATTERN late_sender(Call c) AT c {
    CONDITION: c.kind != Poll AND is_plain(c) AND COUNT(c.incoming) > 0;
    VALUE:     sender_wait(c);
    CAUSE:     last_send(c);
}

/// Waiting for a message while one that was sent earlier, and is received later, lay ready.
PATTERN wrong_order(Call c) AT c {
    CONDITION: c.kind != Poll AND is_plain(c) AND sender_wait(c) > 0 s
               AND EXISTS(m IN c.later : m.send.enter < last_send(c).enter);
    VALUE:     sender_wait(c);
}

/// Waiting in a send for the receive to be posted.
PATTERN late_receiver(Call c) AT c {
    CONDITION: c.kind != Poll AND COUNT(c.outgoing) > 0;
    VALUE:     receiver_wait(c);
    CAUSE:     ARGMAX(m.recv BY posting_wait(c, m) WHERE m IN c.outgoing);
}

/// Waiting for the last rank to reach a barrier.
PATTERN barrier_wait(Collective k) AT k.call {
    CONDITION: k.shape == Barrier AND k.call.kind != Teardown AND decisive(k);
    VALUE:     member_wait(k);
    CAUSE:     k.last;
}

/// Waiting for the last rank to reach MPI_Finalize.
PATTERN finalize_wait(Collective k) AT k.call {
    CONDITION: k.call.kind == Teardown;
    VALUE:     member_wait(k);
    CAUSE:     k.last;
}

/// Waiting for the last rank in an operation in which all ranks give and take.
PATTERN collective_wait(Collective k) AT k.call {
    CONDITION: (k.shape == AllToAll OR k.shape == Neighbours) AND decisive(k);
    VALUE:     member_wait(k);
    CAUSE:     k.last;
}

/// Waiting for the root of a broadcast or a scatter.
PATTERN late_root(Collective k) AT k.call {
    CONDITION: k.shape == FromRoot AND decisive(k);
    VALUE:     member_wait(k);
    CAUSE:     k.root;
}

/// The root of a reduction or a gather waiting for the last sender.
PATTERN early_reduce(Collective k) AT k.call {
    CONDITION: k.shape == ToRoot AND k.is_root AND decisive(k);
    VALUE:     member_wait(k);
    CAUSE:     k.last;
}

/// Waiting for the lower ranks in a scan.
PATTERN early_scan(Collective k) AT k.call {
    CONDITION: k.shape == Scan AND decisive(k);
    VALUE:     member_wait(k);
    CAUSE:     k.last;
}

/// Polling in a tight loop for something that another rank had not started.
PATTERN polling_wait(Call c) AT c {
    CONDITION: c.kind == Poll AND c.transfers > 0;
    VALUE:     any_wait(c);
    CAUSE:     IF sender_wait(c) > 0 s THEN last_send(c)
               ELSE IF group_wait(c) > 0 s
                   THEN ARGMAX(awaited(k) BY member_wait(k) WHERE k IN c.collectives)
               ELSE ARGMAX(m.recv BY posting_wait(c, m) WHERE m IN c.outgoing);
}

/// All of the waits above.
PATTERN waiting(Call c) AT c {
    CONDITION: TRUE;
    VALUE:     any_wait(c);
}

/// The time of a call that is not spent waiting for another rank.
PATTERN transferring(Call c) AT c {
    CONDITION: TRUE;
    VALUE:     c.leave - c.enter - any_wait(c);
}

/// A wait that is shorter than this comes from the passing of messages, not from uneven work.
CONST TIME jitter = 5 us;

/// A small message that takes longer than this is slow for some other reason than its latency.
CONST TIME slow_latency = 250 us;

/// The fixed cost of communicating: the time of quick calls, less their real waits.
PATTERN latency(Call c) AT c {
    CONDITION: c.leave - c.enter < slow_latency * c.transfers;
    VALUE:     c.leave - c.enter - (IF any_wait(c) > jitter THEN any_wait(c) ELSE 0 s);
}

// Tests

TEST "a call that completes several messages waits for the last" {
    Call early { enter = 2 s }
    Call late { enter = 4 s }
    Message first { send = early }
    Message second { send = late }
    Call wait { kind = Completion; enter = 1 s; leave = 5 s; incoming = {first, second};
                later = {} }
    Call receive { kind = PointToPoint; enter = 1 s; leave = 5 s; incoming = {second};
                   later = {first} }
    EXPECT: late_sender(wait) == 3 s;
    EXPECT: CAUSE(late_sender(wait)) == late;
    EXPECT: wrong_order(wait) == 0 s AND wrong_order(receive) == 3 s;
}

TEST "a send waits only for a receive that is posted while it runs" {
    Message awaited { posted = 3 s }
    Message buffered { posted = 9 s }
    Call slow { kind = PointToPoint; enter = 1 s; leave = 4 s; incoming = {}; outgoing = {awaited} }
    Call eager { kind = PointToPoint; enter = 1 s; leave = 2 s; incoming = {};
                 outgoing = {buffered} }
    EXPECT: late_receiver(slow) == 2 s AND late_receiver(eager) == 0 s;
}
