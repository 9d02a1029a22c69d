// A program's own record of its calls, from which stopwatch.py works out what each one lost.
//
// A call is described by words:
//   send, recv, probe          a message to or from the peer, which is a rank of MPI_COMM_WORLD
//   barrier, all, scan,        a collective operation of all ranks; the peer is the root
//   from-root, to-root,
//   finalize, fence, file
//   start, done                it only starts, or only completes, that operation
//   poll                       tests in a tight loop
//   flood                      a loop of small collectives that are too many to record
//   cpu                        no call, but computing, less the waits for a CPU
//   #TAG                       the message's tag
//   @MARKER                    the comment that marks the call's line
#ifndef STOPWATCH_H
#define STOPWATCH_H

#ifdef __cplusplus
extern "C" {
#endif

// Starts the record, which is written to stopwatch.RANK and claims.RANK at exit. It is on the
// monotonic clock, or on the real-time clock if STOPWATCH_REALTIME is set.
void watch_open(int rank);

// Go directly before and after a call.
void watch_enter(void);
void watch_leave(const char *words, int peer);

// Adds a further operation to the call that was left last.
void watch_also(const char *words, int peer);

// Says how much the call that was left last has sent, if that is not next to nothing.
void watch_bytes(long bytes);

// Go before and after computing.
void watch_cpu_enter(void);
void watch_cpu_leave(const char *words);

// Adds to what the program itself says that a property has cost at a marker, which is given without
// its @. Any thread may call it; it takes a lock, so sum up what is frequent first.
void watch_claim(const char *property, const char *marker, double seconds);

// From 0 to 1: how much of its full loss a case plants. `make accuracy` sets PLANTED_STRENGTH.
double watch_strength(void);

// Seconds on the monotonic clock.
double watch_now(void);

#ifdef __cplusplus
}
#endif

#endif
