// A property over the census alone. Use it with: sounder search --properties chatty_exchange.asl

PROPERTY ChattyExchange(MpiSite s) {
  CONDITION:  s.call == "MPI_Sendrecv" AND s.calls > 1000 AND s.bytes / s.calls < 64 B;
  CONFIDENCE: 1;
  SEVERITY:   s.time / run.core_time;
  ADVICE:     "{s.calls} tiny exchanges: pack them.";
}

TEST "many tiny exchanges are chatty" {
  Run run { core_time = 10 s }
  MpiSite tiny { call = "MPI_Sendrecv"; calls = 1e6; bytes = 8 MB; time = 2 s }
  EXPECT: SEVERITY(ChattyExchange(tiny)) == 20%;
  EXPECT: CONTAINS(ADVICE(ChattyExchange(tiny)), "pack them");
}

TEST "large or few exchanges, and other calls, are not chatty" {
  MpiSite bulky { call = "MPI_Sendrecv"; calls = 1e6; bytes = 64 MB }
  MpiSite few { call = "MPI_Sendrecv"; calls = 1000; bytes = 8 kB }
  MpiSite other { call = "MPI_Send"; calls = 1e6; bytes = 8 MB }
  EXPECT: NOT ChattyExchange(bulky);
  EXPECT: NOT ChattyExchange(few);
  EXPECT: NOT ChattyExchange(other);
}
