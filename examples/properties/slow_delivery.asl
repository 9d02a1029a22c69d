// A property with a measurement of its own: the search plans experiments for the pattern.

// A pattern turns matched events into a new attribute of the place after AT.
PATTERN slow_delivery(Message m) AT m.recv {
  CONDITION: m.bytes >= 1 MiB;
  VALUE:     m.recv.leave - m.send.enter;
}

PROPERTY SlowDelivery(MpiSite s) REFINES MpiTime {
  LET share = s.slow_delivery / run.core_time; IN
  CONDITION:  share > 1%;
  CONFIDENCE: 1;
  SEVERITY:   share;
}

TEST "a large message counts from its sending to its receipt" {
  Run run { core_time = 10 s }
  Call sending { enter = 1 s }
  Call receiving { leave = 4 s }
  Message large { send = sending; recv = receiving; bytes = 1 MiB }
  MpiSite slow { kind = PointToPoint; time = 4 s; slow_delivery = 3 s }
  EXPECT: slow_delivery(large) == 3 s;
  EXPECT: SEVERITY(SlowDelivery(slow)) == 30%;
}

TEST "a small message or a small share does not count" {
  Run run { core_time = 10 s }
  Call sending { enter = 1 s }
  Call receiving { leave = 4 s }
  Message small { send = sending; recv = receiving; bytes = 1 KiB }
  MpiSite quick { kind = PointToPoint; time = 4 s; slow_delivery = 50 ms }
  EXPECT: slow_delivery(small) == 0 s;
  EXPECT: NOT SlowDelivery(quick);
}
