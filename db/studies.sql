-- The statements about the studies of loops, as in queries.sql.

-- name: put_study
INSERT INTO studies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: put_study_variant
INSERT INTO study_variants VALUES (?, ?, ?, ?, ?, ?, ?, ?);

-- name: put_study_access
INSERT INTO study_accesses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: put_study_code
INSERT INTO study_code VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: studies
SELECT * FROM studies WHERE run = ?1 ORDER BY seconds DESC;

-- name: study_variants
SELECT * FROM study_variants WHERE run = ?1 AND experiment = ?2 ORDER BY rowid;

-- name: study_accesses
SELECT * FROM study_accesses WHERE run = ?1 AND experiment = ?2 ORDER BY rowid;

-- name: study_code
SELECT * FROM study_code WHERE run = ?1 AND experiment = ?2 ORDER BY rowid;
