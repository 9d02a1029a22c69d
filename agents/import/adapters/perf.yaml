name: perf
command: perf record --quiet --no-buildid-cache -e cpu-clock -F 997 --call-graph dwarf,4096 -o {folder}/perf.data -- {command}
read: "{folder}/perf.data"
format: trace
attributes:
  - name: Function.perf_time
    type: TIME
    from: Function.time
    about: On a CPU, by a thousand of perf's samples a second. The kernel's time counts where perf may see it.
  - name: Function.perf_kernel_time
    type: TIME
    from: Function.kernel_time
    about: The part of that in the kernel.
