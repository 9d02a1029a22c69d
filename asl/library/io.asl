// The I/O family: calls on files through POSIX, stdio and MPI-IO.

/// Metadata is what else concerns a file's name or state: close, stat, unlink, rename and the like.
ENUM IoOperation { IoRead, IoWrite, IoOpen, IoMetadata, IoSync, IoSeek }

/// The calls of one function on files, on one line. Those that a library makes, as for Fortran's
/// write statement, are shared out among the user's lines by their time.
CLASS IoSite EXTENDS Place {
    /// The same site on each rank that reached it.
    SETOF IoSite ranks BY census;
    /// The function's plain name, such as "pwrite", "fprintf" or "MPI_File_write_at".
    TEXT call BY census;
    IoOperation operation BY census;
    /// One of MPI's collective calls, whose time includes the wait for the other ranks.
    BOOL is_collective BY census;
    /// The name of the file that takes the most time here.
    TEXT main_file BY census;
    NUMBER calls BY census;
    TIME time BY census;
    /// What the calls moved to and from the kernel. A stream's bytes count where it is flushed or
    /// refilled.
    BYTES bytes BY census;
    /// Seeks, and calls that went to the kernel with less than 4 KiB.
    NUMBER small_calls BY census;
    TIME small_time BY census;
    BYTES small_bytes BY census;
    /// Calls that waited for the device: fsync and its like, and writes to a file opened O_SYNC.
    NUMBER syncs BY census;
    TIME sync_time BY census;
    /// The part of `time` in which other ranks of the step ran on the same node.
    TIME witnessed_time BY census;
    /// That part, times the share of those ranks that were waiting in MPI meanwhile.
    TIME awaited_time BY census;
}

/// A file, or many with like names: # stands for a number, and * for the rest of a name.
CLASS File EXTENDS Place {
    /// The same file on each rank that used it.
    SETOF File ranks BY census;
    /// As the program gave it.
    TEXT name BY census;
    NUMBER calls BY census;
    TIME time BY census;
    BYTES bytes_read BY census;
    BYTES bytes_written BY census;
    NUMBER opens BY census;
    /// Opens, closes, stats, unlinks and the like.
    NUMBER metadata_calls BY census;
    NUMBER syncs BY census;
}

EXTEND Step {
    SETOF File files BY census;
    SETOF IoSite io_sites BY census;
}

EXTEND Process {
    SETOF IoSite io_sites BY census;
    /// In POSIX and stdio calls on files, summed over threads. MPI-IO is part of `mpi_time`.
    TIME io_time BY census;
}

/// Calls on each rank from which their number is itself a cost.
CONST NUMBER many_io_calls = 100;
CONST NUMBER many_syncs = 20;
/// What large calls move through the page cache, at the least.
CONST BYTES/TIME bulk_io_rate = 1 GB / 1 s;
/// With more data than this for each call, the time goes into the data: a close or a sync writes it
/// out, and an unlink frees it.
CONST BYTES bulk_for_metadata = 256 KiB;
CONST BYTES bulk_for_sync = 8 MiB;

FUNCTION BYTES file_traffic(File f) = f.bytes_read + f.bytes_written;

/// Values for TUNE that apply only to MPI's calls, and to its collective ones.
FUNCTION TEXT for_mpi_io(IoSite s, TEXT value) = IF CONTAINS(s.call, "MPI_File") THEN value ELSE "";
FUNCTION TEXT for_collective(IoSite s, TEXT value) = IF s.is_collective THEN value ELSE "";

/// The program spends this time in calls on files.
OBSERVATION PROPERTY IoTime(IoSite s) FAMILY "I/O" {
    CONDITION:  s.time > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.time);
    TUNE:       OMPI_MCA_io IN {for_mpi_io(s, "^ompio")},
                OMPI_MCA_fcoll IN {for_collective(s, "individual"), for_collective(s, "vulcan"),
                                   for_collective(s, "dynamic")},
                OMPI_MCA_io_ompio_num_aggregators
                IN {for_collective(s, "1"), for_collective(s, "{COUNT(s.ranks)}")},
                OMPI_MCA_io_ompio_bytes_per_agg
                IN {for_collective(s, "4194304"), for_collective(s, "134217728")};
}

FUNCTION TEXT small_io_remedy(IoSite s) =
    IF s.main_file == "standard output" OR s.main_file == "standard error" THEN
        "print less often, or give the stream a full buffer and do not flush it"
    ELSE IF s.call == "fflush" THEN "flush less often"
    ELSE IF s.operation == IoRead THEN "read large blocks, and take the pieces from memory"
    ELSE "gather the pieces in a buffer and write that, without a flush after each";

/// Many small reads or writes pay the fixed cost of a system call many times.
PROPERTY SmallIo(IoSite s) REFINES IoTime {
    LET saving = s.small_time - s.small_bytes / bulk_io_rate; IN
    CONDITION:  NOT s.is_collective AND s.small_calls >= many_io_calls * COUNT(s.ranks)
                AND saving > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(saving);
    ADVICE:     IF s.operation == IoSeek
                THEN "{s.small_calls} seeks in {s.main_file}: go through it in order, or in "
                     "larger pieces"
                ELSE "{s.small_calls} calls move {s.small_bytes / s.small_calls} each "
                     "{IF s.operation == IoRead THEN "from" ELSE "to"} {s.main_file}: "
                     "{small_io_remedy(s)}";
}

/// For a rank that is alone on its node: the share of its I/O time by which the other ranks are
/// longer in MPI than it is.
FUNCTION NUMBER inferred_waiting(Process doer) =
    LET busy = SUM(i.time WHERE i IN doer.io_sites AND NOT i.is_collective);
        own = doer.mpi_time - doer.setup_time - MAX(busy - doer.io_time, 0 s);
    IN AVG(MAX(MIN((p.mpi_time - p.setup_time - own) / busy, 1), 0)
           WHERE p IN doer.step.processes AND p != doer);

/// One rank reads or writes while the others wait for it.
PROPERTY SerialIo(IoSite s) REFINES IoTime {
    LET others = COUNT(s.step.processes) - 1;
        main = ARGMAX(r BY r.time WHERE r IN s.ranks);
        alone = main.time >= 90% * s.time;
        waiting = IF s.witnessed_time >= s.time / 4 THEN s.awaited_time / s.witnessed_time
                  ELSE IF alone AND main.process.mpi_time > 0 s THEN inferred_waiting(main.process)
                  ELSE 0;
    IN
    CONDITION:  others > 0 AND NOT s.is_collective AND waiting >= (IF alone THEN 50% ELSE 80%);
    CONFIDENCE: IF s.witnessed_time >= s.time / 4 THEN 0.9 ELSE 0.7;
    SEVERITY:   share_of_run(s.time * waiting * others);
    RANKS:      {r.process WHERE r IN s.ranks AND r.time >= rank_threshold * main.time};
    ADVICE:     IF alone
                THEN "rank {main.process.rank} alone works on {s.main_file} while the others wait: "
                     "let each rank handle its own part, as with MPI-IO, or let them compute "
                     "meanwhile"
                ELSE "the ranks take turns at {s.main_file}: let them work on their parts at the "
                     "same time, as with MPI-IO";
}

/// Opening, closing, examining and removing files takes the time, rather than their data.
PROPERTY MetadataStorm(IoSite s) REFINES IoTime {
    CONDITION:  (s.operation == IoOpen OR s.operation == IoMetadata)
                AND s.calls >= many_io_calls * COUNT(s.ranks)
                AND NOT EXISTS(f IN s.step.files : f.name == s.main_file
                               AND file_traffic(f) > bulk_for_metadata * f.metadata_calls);
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.time);
    ADVICE:     "{s.calls} calls of {s.call}, above all on {s.main_file}: keep files open, "
                "remember what is known of them, and put small ones together";
}

/// The program waits for the storage device again and again.
PROPERTY FrequentSync(IoSite s) REFINES IoTime {
    CONDITION:  s.syncs >= many_syncs * COUNT(s.ranks)
                AND NOT EXISTS(f IN s.step.files : f.name == s.main_file
                               AND f.bytes_written > bulk_for_sync * f.syncs);
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(s.sync_time * (1 - COUNT(s.ranks) / s.syncs));
    ADVICE:     IF s.operation == IoSync
                THEN "{s.syncs} calls wait until {s.main_file} is on the device: sync only where "
                     "a crash must not lose the data, as after a checkpoint"
                ELSE "{s.syncs} writes wait until {s.main_file} is on the device: open it without "
                     "O_SYNC or O_DSYNC, and call fsync where a crash must not lose the data";
}

/// Waiting for the last rank to reach a collective call on a file.
PATTERN collective_io_wait(Collective k) AT k.call {
    CONDITION: k.call.kind == Io;
    VALUE:     meeting_wait(k.call);
    CAUSE:     k.last;
}

/// Ranks wait in a collective call on a file for the last one.
PROPERTY WaitAtCollectiveIo(MpiSite s) FAMILY "I/O" {
    CONDITION:  s.kind == Io AND s.collective_io_wait > 0 s;
    CONFIDENCE: 1;
    SEVERITY:   share_of_run(s.collective_io_wait);
    CAUSE:      s.collective_io_wait_cause;
    ADVICE:     remedy(s.collective_io_wait_cause,
                       "even out the work before the call, or use its non-blocking form");
}

/// Reads and writes are slow below this rate on each rank, once they take so long.
CONST BYTES/TIME slow_io_rate = 200 MB / 1 s;
CONST TIME slow_io_time = 100 ms;

/// A read from one may wait for input.
FUNCTION BOOL is_device(TEXT name) = CONTAINS(name, "/dev/") AND NOT CONTAINS(name, "/dev/shm/");

/// The same calls as MPI's census has them.
FUNCTION SETOF MpiSite mpi_calls_at(IoSite s) =
    {c WHERE c IN s.step.sites AND c.kind == Io AND c.call == s.call
             AND (NOT KNOWN(c.line + s.line) OR c.line == s.line)};

/// Reading or writing is slow, for no reason that a more particular problem names.
PROPERTY SlowIo(IoSite s) REFINES IoTime {
    LET moving = s.time - (IF s.is_collective
                           THEN SUM(c.collective_io_wait WHERE c IN mpi_calls_at(s)) ELSE 0 s);
        named = MAX(SEVERITY(SmallIo(s)), SEVERITY(SerialIo(s)), SEVERITY(FrequentSync(s)));
        cure = IF s.is_collective
               THEN "try the other implementation of MPI-IO and its hints, as `sounder tune` does, or "
                    "lay the file out so that each rank's part is contiguous"
               ELSE IF CONTAINS(s.call, "printf") OR CONTAINS(s.call, "scanf")
               THEN "converting text is part of that time, so use a binary format, or move less"
               ELSE "move less, or use a faster file system, such as the node's own";
    IN
    CONDITION:  (s.operation == IoRead OR s.operation == IoWrite) AND s.bytes > 0 B
                AND s.time >= slow_io_time AND NOT is_device(s.main_file)
                AND moving > s.time / 4 AND s.bytes < slow_io_rate * moving;
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(moving);
    ADVICE:     "{s.bytes} go {IF s.operation == IoRead THEN "from" ELSE "to"} {s.main_file} at only "
                "{s.bytes / moving * 1 s} a second on each rank: {cure}";
    SUPERSEDED: named >= share_of_run(moving) / 2;
}

/// Files are listed from this share of core time.
CONST NUMBER notable_file = 0.1%;

/// In all calls on the file.
FIGURE file_time(File f) IN files {
    CONDITION:  share_of_run(f.time) >= notable_file;
    VALUE:      f.time;
    TITLE:      "time";
    GROUP:      "Files";
    SUPERSEDED: share_of_run(f.time) < place_threshold;
}

/// Of any kind.
FIGURE file_calls(File f) IN files {
    CONDITION:  share_of_run(f.time) >= notable_file;
    VALUE:      f.calls;
    TITLE:      "calls";
    GROUP:      "Files";
    SUPERSEDED: share_of_run(f.time) < place_threshold;
}

/// From the kernel.
FIGURE file_bytes_read(File f) IN files {
    CONDITION:  share_of_run(f.time) >= notable_file;
    VALUE:      f.bytes_read;
    TITLE:      "read";
    GROUP:      "Files";
    SUPERSEDED: share_of_run(f.time) < place_threshold OR f.bytes_read == 0 B;
}

/// To the kernel.
FIGURE file_bytes_written(File f) IN files {
    CONDITION:  share_of_run(f.time) >= notable_file;
    VALUE:      f.bytes_written;
    TITLE:      "written";
    GROUP:      "Files";
    SUPERSEDED: share_of_run(f.time) < place_threshold OR f.bytes_written == 0 B;
}

// Tests

TEST "time on files is observed" {
    Run run { core_time = 10 s }
    IoSite used { time = 2 s }
    IoSite unused { time = 0 s }
    EXPECT: SEVERITY(IoTime(used)) == 20%;
    EXPECT: NOT IoTime(unused);
}

TEST "small calls cost what large ones would save" {
    Run run { core_time = 10 s }
    IoSite often { time = 3 s; is_collective = FALSE; ranks = {often}; small_calls = 1e7;
                   small_time = 3 s; small_bytes = 1 GB }
    IoSite seldom { time = 3 s; is_collective = FALSE; ranks = {seldom}; small_calls = 50 }
    EXPECT: SEVERITY(SmallIo(often)) == 20%;
    EXPECT: NOT SmallIo(seldom);
}

TEST "one rank writes, and the two others wait or do not" {
    Run run { core_time = 10 s }
    Process rank {}
    Step step { processes = {rank, rank, rank} }
    IoSite awaited { step = step; ranks = {awaited}; is_collective = FALSE; time = 2 s;
                     witnessed_time = 2 s; awaited_time = 2 s }
    IoSite overlapped { step = step; ranks = {overlapped}; is_collective = FALSE; time = 2 s;
                        witnessed_time = 2 s; awaited_time = 0.1 s }
    EXPECT: SEVERITY(SerialIo(awaited)) == 40%;
    EXPECT: NOT SerialIo(overlapped);
}

TEST "closing is no storm where it writes much data out" {
    Run run { core_time = 10 s }
    File small { name = "small"; bytes_read = 0 B; bytes_written = 1 MB; metadata_calls = 1000 }
    File large { name = "large"; bytes_read = 0 B; bytes_written = 10 GB; metadata_calls = 1000 }
    Step step { files = {small, large} }
    IoSite storm { step = step; ranks = {storm}; operation = IoMetadata; calls = 1000; time = 2 s;
                   main_file = "small" }
    IoSite bulk { step = step; ranks = {bulk}; operation = IoMetadata; calls = 1000; time = 2 s;
                  main_file = "large" }
    EXPECT: SEVERITY(MetadataStorm(storm)) == 20%;
    EXPECT: NOT MetadataStorm(bulk);
}

TEST "all syncs but one could be saved" {
    Run run { core_time = 10 s }
    Step step { files = {} }
    IoSite often { step = step; ranks = {often}; time = 2 s; syncs = 100; sync_time = 2 s }
    IoSite once { step = step; ranks = {once}; time = 2 s; syncs = 1; sync_time = 2 s }
    EXPECT: SEVERITY(FrequentSync(often)) == 19.8%;
    EXPECT: NOT FrequentSync(once);
}

TEST "a collective write is slow by what its waits leave" {
    Run run { core_time = 10 s }
    MpiSite call { kind = Io; call = "MPI_File_write_all"; line = 7; collective_io_wait = 1 s }
    Step step { sites = {call} }
    IoSite slow { step = step; call = "MPI_File_write_all"; line = 7; is_collective = TRUE;
                  operation = IoWrite; main_file = "out"; time = 5 s; bytes = 100 MB }
    IoSite quick { is_collective = FALSE; operation = IoWrite; main_file = "out"; time = 5 s;
                   bytes = 3 GB }
    EXPECT: SEVERITY(SlowIo(slow)) == 40%;
    EXPECT: NOT SlowIo(quick);
}

TEST "ranks wait in a collective write" {
    Run run { core_time = 10 s }
    MpiSite slow { kind = Io; time = 3 s; collective_io_wait = 2 s }
    MpiSite quick { kind = Io; time = 3 s; collective_io_wait = 0 s }
    EXPECT: SEVERITY(WaitAtCollectiveIo(slow)) == 20%;
    EXPECT: NOT WaitAtCollectiveIo(quick);
}
