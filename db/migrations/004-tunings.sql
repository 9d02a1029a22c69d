-- Format 4: tunings. A setting is a JSON array with the position of each parameter's value.

CREATE TABLE tunings (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    identity  INTEGER NOT NULL, -- equal for tunings that may continue each other
    command   TEXT NOT NULL,    -- as a shell takes it, with its placeholders
    folder    TEXT,
    host      TEXT,
    pid       INTEGER,
    started   REAL,             -- of the process that last worked on it
    objective TEXT NOT NULL,    -- time, core-seconds or a regular expression
    maximize  INTEGER NOT NULL,
    method    TEXT NOT NULL,
    run       INTEGER REFERENCES runs ON DELETE SET NULL, -- the search that gave the space
    state     TEXT NOT NULL,    -- running, complete or interrupted
    seconds   REAL,
    improved  INTEGER NOT NULL,
    candidate TEXT,             -- the best setting that the trials found
    pairs     INTEGER NOT NULL, -- that compared it with the baseline
    ratio     REAL,             -- of those pairs; above 1 if the candidate is better
    low       REAL,
    high      REAL,
    reason    TEXT,             -- why no gain is claimed
    recipe    TEXT              -- lines for a batch script
);

CREATE TABLE tuning_parameters (
    tuning   INTEGER NOT NULL REFERENCES tunings ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name     TEXT NOT NULL,
    finding  INTEGER,
    property TEXT,
    mattered INTEGER NOT NULL,
    PRIMARY KEY (tuning, position)
) WITHOUT ROWID;

CREATE TABLE tuning_values (
    tuning     INTEGER NOT NULL REFERENCES tunings ON DELETE CASCADE,
    parameter  INTEGER NOT NULL,
    position   INTEGER NOT NULL, -- 0 is the baseline's
    value      TEXT,             -- NULL leaves the variable as it is
    companions TEXT,             -- lines of NAME=VALUE that are set with it
    relative   REAL,             -- the model's cost of the candidate with this value, over its own
    PRIMARY KEY (tuning, parameter, position)
) WITHOUT ROWID;

CREATE TABLE trials (
    tuning  INTEGER NOT NULL REFERENCES tunings ON DELETE CASCADE,
    id      INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    status  TEXT NOT NULL,
    setting TEXT NOT NULL,
    seconds REAL,
    value   REAL,    -- the objective; of a trial that was stopped, what it had reached
    digest  INTEGER, -- of its standard output
    note    TEXT,
    PRIMARY KEY (tuning, id)
) WITHOUT ROWID;

CREATE VIEW trial_settings AS
SELECT t.tuning, t.id AS trial, p.name, v.value
FROM trials t
JOIN tuning_parameters p ON p.tuning = t.tuning
JOIN tuning_values v ON v.tuning = t.tuning AND v.parameter = p.position
 AND v.position = coalesce(json_extract(t.setting, '$[' || p.position || ']'), 0);
