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
