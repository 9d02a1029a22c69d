// A property over the census alone. Use it with: sounder search --properties chatty_exchange.asl

PROPERTY ChattyExchange(MpiSite s) {
  CONDITION:  s.call == "MPI_Sendrecv" AND s.calls > 1000 AND s.bytes / s.calls < 64 B;
  CONFIDENCE: 1;
  SEVERITY:   s.time / run.core_time;
  ADVICE:     "{s.calls} tiny exchanges: pack them.";
}
