-- Format 6: the studies of loops. Each is known by its experiment.

CREATE TABLE studies (
    run               INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    experiment        INTEGER NOT NULL,
    step              INTEGER NOT NULL,
    name              TEXT NOT NULL,
    seconds           REAL,
    iteration_seconds REAL,
    noise             REAL,
    burst             REAL,          -- the iterations that were simulated
    caches            TEXT NOT NULL, -- as --caches takes them
    pattern           BLOB,          -- little-endian 64 bits each: 4 times an address, plus its outcome
    PRIMARY KEY (run, experiment)
);

-- Events are for one iteration.
CREATE TABLE study_variants (
    run           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    experiment    INTEGER NOT NULL,
    name          TEXT NOT NULL,
    ratio         REAL,
    failure       TEXT,
    instructions  REAL,
    cache_misses  REAL,
    branch_misses REAL
);

-- What one line does to one variable at one level of the caches, in one iteration.
CREATE TABLE study_accesses (
    run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    experiment INTEGER NOT NULL,
    line       INTEGER NOT NULL,
    variable   TEXT NOT NULL,
    level      INTEGER NOT NULL,
    hits       REAL,
    cold       REAL,
    capacity   REAL,
    conflict   REAL,
    stride     REAL,
    reuse      REAL
);

CREATE TABLE study_code (
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    experiment  INTEGER NOT NULL,
    offset      INTEGER NOT NULL,
    is_inner    INTEGER NOT NULL,
    function    TEXT,
    line        INTEGER NOT NULL,
    source      TEXT,
    instruction TEXT NOT NULL,
    share       REAL, -- of the nest's samples
    note        TEXT
);

CREATE INDEX study_variants_by_run ON study_variants (run, experiment);
CREATE INDEX study_accesses_by_run ON study_accesses (run, experiment);
CREATE INDEX study_code_by_run ON study_code (run, experiment);
