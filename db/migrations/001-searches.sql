-- Format 1: runs and their searches. A released migration is never edited; add the next one.
--
-- Unknown values are NULL. Times are seconds. Lists of numbers are JSON arrays, for json_each.
-- Steps, places, experiments and hypotheses are numbered from 1 within their run.

CREATE TABLE runs (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    folder           TEXT,
    host             TEXT,
    strategy         TEXT,
    job              TEXT,
    pid              INTEGER,
    started          REAL,          -- since the epoch
    threshold        REAL,
    state            TEXT NOT NULL, -- running, complete or interrupted
    exit_status      INTEGER,
    launches         INTEGER NOT NULL,
    steps            INTEGER NOT NULL,
    ranks            INTEGER NOT NULL,
    threads          INTEGER NOT NULL,
    nodes            INTEGER NOT NULL,
    wall_seconds     REAL,
    core_seconds     REAL,
    calls            INTEGER NOT NULL,
    calls_examined   INTEGER NOT NULL,
    calls_unmatched  INTEGER NOT NULL,
    overhead_seconds REAL,
    blind            INTEGER NOT NULL
);
CREATE INDEX runs_by_job ON runs (job) WHERE job IS NOT NULL;

-- The words of a run's command.
CREATE TABLE arguments (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    word     TEXT NOT NULL,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

CREATE TABLE steps (
    run          INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id           INTEGER NOT NULL,
    program      TEXT,
    ranks        INTEGER NOT NULL,
    threads      INTEGER NOT NULL,
    nodes        INTEGER NOT NULL,
    core_seconds REAL,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE experiments (
    run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id      INTEGER NOT NULL,
    launch  INTEGER NOT NULL,
    purpose TEXT,
    reason  TEXT,
    places  TEXT NOT NULL, -- an empty list means everywhere
    start   REAL,          -- since the run began
    seconds REAL,
    events  INTEGER NOT NULL,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

-- The attributes that an experiment measured.
CREATE TABLE measured (
    run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    experiment INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    attribute  TEXT NOT NULL,
    PRIMARY KEY (run, experiment, position)
) WITHOUT ROWID;

CREATE TABLE places (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id       INTEGER NOT NULL,
    parent   INTEGER, -- the place that calls it
    kind     TEXT,
    call     TEXT,
    function TEXT,
    path     TEXT,
    line     INTEGER,
    object   TEXT,
    build_id TEXT,
    offset   INTEGER NOT NULL,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

-- The order of the key lets a new experiment append its rows and leave the older pages alone.
CREATE TABLE evidence (
    run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step       INTEGER NOT NULL,
    experiment INTEGER NOT NULL,
    place      INTEGER NOT NULL, -- 0 for a value of the rank itself
    rank       INTEGER NOT NULL,
    attribute  TEXT NOT NULL,
    value      REAL,             -- the whole run's, as known after that experiment
    coverage   REAL,
    basis      TEXT,
    PRIMARY KEY (run, step, experiment, place, rank, attribute)
) WITHOUT ROWID;

CREATE TABLE hypotheses (
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    id          INTEGER NOT NULL,
    parent      INTEGER, -- the hypothesis that it refines
    step        INTEGER,
    place       INTEGER,
    property    TEXT NOT NULL,
    status      TEXT NOT NULL,
    reason      TEXT,
    severity    REAL,
    experiments TEXT NOT NULL,
    PRIMARY KEY (run, id)
) WITHOUT ROWID;

-- The values that a hypothesis read, as rendered.
CREATE TABLE inputs (
    run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    hypothesis INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    attribute  TEXT NOT NULL,
    value      TEXT,
    PRIMARY KEY (run, hypothesis, position)
) WITHOUT ROWID;

CREATE TABLE findings (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    run            INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    hypothesis     INTEGER NOT NULL,
    withdrawn      INTEGER NOT NULL, -- by later evidence; the row stays to keep its id
    observation    INTEGER NOT NULL,
    severity       REAL,
    seconds        REAL,
    confidence     REAL,
    ranks          TEXT NOT NULL,
    advice         TEXT,
    cause          INTEGER,          -- a place
    cause_ranks    TEXT NOT NULL,
    cause_seconds  REAL,
    cause_blocked  INTEGER NOT NULL,
    cause_indirect INTEGER NOT NULL,
    UNIQUE (run, hypothesis)
);

CREATE TABLE totals (
    run          INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    property     TEXT NOT NULL,
    description  TEXT,
    observation  INTEGER NOT NULL,
    seconds      REAL,
    not_measured TEXT,
    PRIMARY KEY (run, property)
) WITHOUT ROWID;

CREATE TABLE traffic (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step     INTEGER NOT NULL,
    sender   INTEGER NOT NULL,
    receiver INTEGER NOT NULL,
    count    INTEGER NOT NULL,
    bytes    INTEGER NOT NULL,
    PRIMARY KEY (run, step, sender, receiver)
) WITHOUT ROWID;

CREATE TABLE notes (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    note     TEXT NOT NULL,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;
