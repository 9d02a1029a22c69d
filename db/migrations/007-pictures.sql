-- Format 7: what the pictures of a run's page show.

-- The time at the end of one call path. Without a place, it is that of all paths too small to keep.
CREATE TABLE profile (
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step    INTEGER NOT NULL,
    place   INTEGER, -- its parents are the rest of the path
    call    TEXT,    -- of MPI, or at which threads wait; NULL for the place's own code
    seconds REAL
);

-- What a line has had of an event, or of `time`, from the start up to a moment. Place 0 is all lines.
CREATE TABLE readings (
    run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    slot   INTEGER NOT NULL,
    event  TEXT NOT NULL,
    place  INTEGER NOT NULL,
    moment REAL,
    value  REAL,
    PRIMARY KEY (run, slot, event, place)
) WITHOUT ROWID;

-- The parts of a run for which there is a timeline.
CREATE TABLE windows (
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step  INTEGER NOT NULL,
    start REAL,
    end   REAL
);

CREATE TABLE spans (
    run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step   INTEGER NOT NULL,
    rank   INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    kind   INTEGER NOT NULL, -- 0 samples, 1 a parallel region, 2 an MPI call, 3 a thread's wait
    place  INTEGER NOT NULL,
    call   TEXT,
    start  REAL,
    end    REAL,
    until  REAL              -- when the last partner of an MPI call came, if that was later
);

-- Messages, from the start of the send to the end of the receipt.
CREATE TABLE arrows (
    run              INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step             INTEGER NOT NULL,
    sender           INTEGER NOT NULL,
    sending_thread   INTEGER NOT NULL,
    receiver         INTEGER NOT NULL,
    receiving_thread INTEGER NOT NULL,
    sent             REAL,
    received         REAL,
    bytes            INTEGER
);

CREATE INDEX profile_by_run ON profile (run);
CREATE INDEX windows_by_run ON windows (run);
CREATE INDEX spans_by_run ON spans (run);
CREATE INDEX arrows_by_run ON arrows (run);

-- The top 12 bits of an access in `studies.pattern` are now 1 plus the position of its instruction
-- among the study's rows here.
ALTER TABLE study_code ADD COLUMN path TEXT;
ALTER TABLE study_code ADD COLUMN variable TEXT;
