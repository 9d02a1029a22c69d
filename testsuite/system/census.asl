// Lists every call site with its census values, for the tests to read back.

OBSERVATION PROPERTY SiteCensus(MpiSite s) FAMILY MPI {
    CONDITION:  s.calls > 0;
    CONFIDENCE: 1;
    SEVERITY:   10%;
    ADVICE:     "{s.calls} {s.bytes_sent / 1 B} {s.bytes / 1 B}";
}
