-- The statements that copy a run from one database into another, as in queries.sql.

-- name: only_run
SELECT id, host, pid, started, state != 'running', wall_seconds FROM runs;

-- name: same_run
SELECT id, NOT ?4 AND (state != 'running' OR wall_seconds >= ?5) FROM runs
WHERE host IS ?1 AND pid IS ?2 AND started IS ?3 ORDER BY id DESC LIMIT 1;

-- name: tables_of_runs
SELECT m.name FROM sqlite_master m, pragma_foreign_key_list(m.name) f
WHERE m.type = 'table' AND f."table" = 'runs' AND f.on_delete = 'CASCADE';

-- name: drop_problems_of_run
DELETE FROM job_problems WHERE job IN (SELECT id FROM jobs WHERE run = ?1);

-- name: drop_job_of_run
DELETE FROM jobs WHERE run = ?1;

-- name: last_ids
SELECT name, seq FROM sqlite_sequence;

-- name: set_last_id
INSERT INTO sqlite_sequence VALUES (?1, ?2);

-- name: finding_ids
SELECT id, hypothesis FROM findings WHERE run = ?1;

-- name: finding_id
SELECT id FROM findings WHERE run = ?1 AND hypothesis = ?2;

-- name: reserve_finding
INSERT INTO findings (id, run, hypothesis, withdrawn, observation, ranks, cause_ranks,
                      cause_blocked, cause_indirect)
VALUES (?2, ?1, ?3, 1, 0, '[]', '[]', 0, 0);
