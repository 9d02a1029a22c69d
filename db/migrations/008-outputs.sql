-- Format 8: the comparison of a trial's outputs with the baseline's. Nothing writes trials.digest
-- any more.

ALTER TABLE tunings ADD COLUMN compared TEXT; -- what was compared, in words

-- The comparison made it invalid, which a later run of the baseline may take back.
ALTER TABLE trials ADD COLUMN differs INTEGER NOT NULL DEFAULT 0;

-- Kept only while the tuning may be resumed.
CREATE TABLE trial_outputs (
    tuning INTEGER NOT NULL REFERENCES tunings ON DELETE CASCADE,
    trial  INTEGER NOT NULL,
    record BLOB NOT NULL,
    PRIMARY KEY (tuning, trial)
);
