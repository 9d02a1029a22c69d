-- Format 2: the figures of a run, the call paths of its findings, and places such as files.

ALTER TABLE places ADD COLUMN label TEXT; -- names a place that has no line

-- The system library that has much of the time at the finding's place, and its share of that.
ALTER TABLE findings ADD COLUMN library TEXT;
ALTER TABLE findings ADD COLUMN library_share REAL;

-- The heaviest ways to the place of a finding.
CREATE TABLE call_paths (
    run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    hypothesis INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    place      INTEGER NOT NULL, -- the direct caller; its parents are the rest
    share      REAL,
    PRIMARY KEY (run, hypothesis, position)
) WITHOUT ROWID;

-- A figure of the whole run has no step, rank or place.
CREATE TABLE figures (
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position    INTEGER NOT NULL,
    section     TEXT NOT NULL,
    name        TEXT NOT NULL,
    step        INTEGER,
    rank        INTEGER,
    place       INTEGER,
    value       REAL,
    unit        TEXT NOT NULL,    -- % marks a share of one
    note        TEXT,             -- how it was scaled, or why it is not known
    title       TEXT,
    group_title TEXT,
    superseded  INTEGER NOT NULL, -- the short text leaves it out
    PRIMARY KEY (run, position)
) WITHOUT ROWID;
