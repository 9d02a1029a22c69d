-- Format 5: the jobs of a centre, and the nights of its campaigns.

-- A job that was watched: by `sounder watch` as a run, or through spool files.
CREATE TABLE jobs (
    id                 INTEGER PRIMARY KEY,
    spool_user         INTEGER,          -- the first two parts of the files' names
    spool_key          INTEGER,
    digest             INTEGER,          -- of those files' names
    settled            INTEGER NOT NULL, -- they will not grow any more
    run                INTEGER,
    user               TEXT NOT NULL,
    account            TEXT,
    partition          TEXT,
    cluster            TEXT,
    job                TEXT,             -- the batch system's id
    name               TEXT,
    program            TEXT,             -- that had the most core time
    started            REAL,             -- since the epoch
    ended              REAL,             -- or when it was last seen
    state              TEXT NOT NULL,    -- running, complete, cut short or time limit
    nodes              INTEGER NOT NULL,
    cpus               INTEGER NOT NULL, -- allocated; outside Slurm, used
    wasted_seconds     REAL,             -- NULL if it is not judged
    searchable_seconds REAL,
    efficiency         REAL,
    ipc                REAL,
    flops              REAL,
    cache_miss_rate    REAL,
    note               TEXT,             -- why it is not judged, or only in part
    UNIQUE (spool_user, spool_key)
);

-- The most costly first.
CREATE TABLE job_problems (
    job      INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    property TEXT NOT NULL,
    place    TEXT,
    seconds  REAL,
    advice   TEXT,
    PRIMARY KEY (job, position)
) WITHOUT ROWID;

-- One application in one night. Its history is the nights with the same first three texts.
CREATE TABLE nights (
    id          INTEGER PRIMARY KEY,
    application TEXT NOT NULL,
    partition   TEXT NOT NULL,    -- empty outside Slurm
    objective   TEXT NOT NULL,    -- time, or the pattern of a figure
    started     REAL,
    status      TEXT NOT NULL,    -- learning, ok, faster, regression, failed or not run
    accepted    INTEGER NOT NULL, -- the baseline starts anew here
    value       REAL,
    runs        INTEGER NOT NULL,
    run         INTEGER,          -- the one that is nearest to the value
    baseline    REAL,
    slowdown    REAL,             -- the cost over the baseline's
    since       REAL,             -- the start of the first night that had this change
    function    TEXT,             -- that has grown, or that has the wait that has
    cause       TEXT,
    changes     TEXT,             -- lines
    note        TEXT              -- why it has failed, or was not run
);
CREATE INDEX nights_by_application ON nights (application, partition, objective);
