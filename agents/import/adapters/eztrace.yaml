name: eztrace
command: "{launcher} eztrace -o {folder} -t {mpi} {program}"
read: "{folder}/*_trace"
format: trace
attributes:
  - name: Process.eztrace_mpi_time
    type: TIME
    from: MpiSite.time
    about: In the MPI calls that EZTrace records.
  - name: Process.eztrace_waiting
    type: TIME
    from: MpiSite.waiting
    about: The part of that in waits for other ranks, from every call whose partner the trace names.
