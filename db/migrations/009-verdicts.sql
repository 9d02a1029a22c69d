-- Format 9: the verdict of a job. That of a run is among its figures.

ALTER TABLE jobs ADD COLUMN verdict TEXT;           -- problems, unexplained or sound
ALTER TABLE jobs ADD COLUMN unexplained REAL;       -- a share of its processes' core time
ALTER TABLE jobs ADD COLUMN unexplained_place TEXT; -- where most of that is, if it is much
