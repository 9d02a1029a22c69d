-- Format 2: the figures of a run, the call paths of its findings, and places such as files.

ALTER TABLE places ADD COLUMN label TEXT; -- names a place that has no line

-- The share of the wall time that fixing the finding can save at most.
ALTER TABLE findings ADD COLUMN gain REAL;
UPDATE findings SET gain = severity
WHERE NOT observation AND run IN (SELECT id FROM runs WHERE threads <= 1);

-- The caller that is worth naming, which is a place, and the system library that has most of the
-- time; each with its share of the time at the finding's place.
ALTER TABLE findings ADD COLUMN caller INTEGER;
ALTER TABLE findings ADD COLUMN caller_share REAL;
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
