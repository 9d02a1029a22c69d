-- The statements about jobs and nights, as in queries.sql.

-- name: put_job
INSERT INTO jobs VALUES (NULL, iif(?5, NULL, ?1), iif(?5, NULL, ?2), ?3, ?4, nullif(?5, 0), ?6, ?7,
                         ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22,
                         ?23, ?24, ?25, ?26, ?27);

-- name: drop_job_problems
DELETE FROM job_problems
WHERE job = (SELECT id FROM jobs WHERE spool_user = ?1 AND spool_key = ?2);

-- name: drop_job
DELETE FROM jobs WHERE spool_user = ?1 AND spool_key = ?2;

-- name: put_job_problem
INSERT INTO job_problems VALUES (?, ?, ?, ?, ?, ?);

-- name: spooled_jobs
SELECT spool_user, spool_key, digest, settled, ended FROM jobs WHERE spool_key IS NOT NULL;

-- Each list is NULL, or has a comma before and after each of its items.
-- name: jobs
SELECT * FROM jobs
WHERE (?1 IS NULL OR ended >= ?1) AND (?2 IS NULL OR ended < ?2)
  AND (?3 IS NULL OR instr(?3, ',' || user || ','))
  AND (?4 IS NULL OR instr(?4, ',' || account || ','))
  AND (?5 IS NULL OR instr(?5, ',' || partition || ','))
  AND (?6 IS NULL OR instr(?6, ',' || job || ',')
       OR instr(?6, ',' || nullif(substr(job, 1, instr(job, '_') - 1), '') || ','))
ORDER BY id;

-- name: job_problems
SELECT property, place, seconds, advice FROM job_problems WHERE job = ?1 ORDER BY position;

-- A run that a night stands on may still be compared with. One that is no job's has no user,
-- account or partition, so those filters leave it out. The first six values are as for `jobs`.
-- name: old_runs
SELECT id FROM (
    SELECT r.id, coalesce(j.ended, r.started + coalesce(r.wall_seconds, 0)) AS ended, j.user,
           j.account, j.partition, coalesce(j.job, r.job) AS job
    FROM runs r LEFT JOIN jobs j ON j.run = r.id) AS runs
WHERE ended < ?7 AND (?1 IS NULL OR ended >= ?1) AND (?2 IS NULL OR ended < ?2)
  AND (?3 IS NULL OR instr(?3, ',' || user || ','))
  AND (?4 IS NULL OR instr(?4, ',' || account || ','))
  AND (?5 IS NULL OR instr(?5, ',' || partition || ','))
  AND (?6 IS NULL OR instr(?6, ',' || job || ',')
       OR instr(?6, ',' || nullif(substr(job, 1, instr(job, '_') - 1), '') || ','))
  AND (id IN (SELECT run FROM archives) OR EXISTS (SELECT 1 FROM evidence WHERE run = runs.id))
  AND id NOT IN (SELECT run FROM nights WHERE id IN (
      SELECT max(id) FROM nights WHERE run IS NOT NULL AND (accepted OR status != 'regression')
      GROUP BY application, partition, objective));

-- name: prune_archive
DELETE FROM archives WHERE run = ?1;

-- name: prune_objects
DELETE FROM objects WHERE run = ?1;

-- name: vacuum
VACUUM;

-- name: put_night
INSERT INTO nights VALUES (NULL, ?, ?, ?, ?, ?, 0, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?);

-- name: history
SELECT started, status, accepted, value, runs, run, run IN (SELECT run FROM archives) FROM nights
WHERE application = ?1 AND partition = ?2 AND objective = ?3 AND value IS NOT NULL ORDER BY id;

-- name: nights
SELECT started, status, accepted, value, runs, run, application, partition, objective, baseline,
       slowdown, since, function, cause, changes, note
FROM (SELECT *, row_number() OVER (PARTITION BY application, partition, objective ORDER BY id DESC) AS age
      FROM nights)
WHERE age <= 400 ORDER BY application, partition, objective, id;

-- name: accept_nights
UPDATE nights SET accepted = 1
WHERE id IN (SELECT max(id) FROM nights
             WHERE application = ?1 AND value IS NOT NULL
               AND (?2 IS NULL OR instr(?2, ',' || partition || ','))
             GROUP BY partition, objective);
