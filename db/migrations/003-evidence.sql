-- Format 3: traces, all that is needed to evaluate a run again, and the data model's objects.

ALTER TABLE runs ADD COLUMN source TEXT;    -- otf2, otf or perf; NULL for a search
ALTER TABLE runs ADD COLUMN events INTEGER; -- that were read from there

-- The settings to try, as a JSON array of objects with `env` and `values`.
ALTER TABLE findings ADD COLUMN tune TEXT;

-- A run's evidence as a stream of the agents' records, packed with zlib.
CREATE TABLE archives (
    run    INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    size   INTEGER NOT NULL, -- of the stream
    packed BLOB NOT NULL
);

-- Each text of an ASL file is kept once.
CREATE TABLE texts (
    digest INTEGER PRIMARY KEY,
    text   TEXT NOT NULL
);

-- A file comes after those that it imports.
CREATE TABLE files (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name     TEXT NOT NULL,
    origin   TEXT NOT NULL, -- library, adapter or user
    digest   INTEGER NOT NULL REFERENCES texts,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

-- An object of the data model at the end of its run. A place has one row for all ranks, and one for each.
CREATE TABLE objects (
    run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    class      TEXT NOT NULL,
    position   INTEGER NOT NULL,
    step       INTEGER,
    place      INTEGER,
    rank       INTEGER,
    attributes TEXT NOT NULL, -- a JSON object of those that are known
    PRIMARY KEY (run, class, position)
) WITHOUT ROWID;

-- The messages that a rank has sent with `least` bytes or more, but less than twice that.
CREATE TABLE message_sizes (
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step  INTEGER NOT NULL,
    rank  INTEGER NOT NULL,
    least INTEGER NOT NULL,
    count INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (run, step, rank, least)
) WITHOUT ROWID;
