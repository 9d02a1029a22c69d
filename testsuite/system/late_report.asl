PATTERN report_wait(Message m) AT m.recv {
  CONDITION: m.tag == 7 AND m.send.enter > m.recv.enter;
  VALUE:     m.send.enter - m.recv.enter;
}

PROPERTY LateReport(MpiSite s) {
  CONDITION:  s.report_wait > 0 s;
  CONFIDENCE: 1;
  SEVERITY:   s.report_wait / run.core_time;
}
