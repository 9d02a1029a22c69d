-- Every statement that Sounder runs, each under a line that names it. Where a statement concerns
-- one run, that run is its first parameter.

-- Connections and transactions

-- name: sync_less
PRAGMA synchronous = NORMAL;

-- name: identify
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version;

-- name: begin_reading
BEGIN;

-- With every lock taken at the start, no work is lost to a commit that finds a reader in its way.
-- name: begin_writing
BEGIN EXCLUSIVE;

-- name: commit
COMMIT;

-- name: rollback
ROLLBACK;

-- Writing. Rows are updated in place, because SQLite then leaves unchanged pages unwritten.

-- name: put_run
INSERT INTO runs (id, folder, host, strategy, job, pid, started, threshold, state, exit_status,
                  launches, steps, ranks, threads, nodes, wall_seconds, core_seconds, calls,
                  calls_examined, calls_unmatched, overhead_seconds, blind, source, events)
VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, nullif(?6, 0), ?7, ?8, ?9, nullif(?10, -1), ?11, ?12, ?13,
        ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, iif(?23 IS NULL, NULL, ?24))
ON CONFLICT (id) DO UPDATE
SET folder = ?2, host = ?3, strategy = ?4, job = ?5, pid = excluded.pid, started = ?7,
    threshold = ?8, state = ?9, exit_status = excluded.exit_status, launches = ?11, steps = ?12,
    ranks = ?13, threads = ?14, nodes = ?15, wall_seconds = ?16, core_seconds = ?17, calls = ?18,
    calls_examined = ?19, calls_unmatched = ?20, overhead_seconds = ?21, blind = ?22;

-- name: put_argument
INSERT INTO arguments (run, position, word) VALUES (?1, ?2, ?3)
ON CONFLICT (run, position) DO UPDATE SET word = ?3;

-- name: trim_arguments
DELETE FROM arguments WHERE run = ?1 AND position >= ?2;

-- name: put_step
INSERT INTO steps (run, id, program, ranks, threads, nodes, core_seconds)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
ON CONFLICT (run, id) DO UPDATE
SET program = ?3, ranks = ?4, threads = ?5, nodes = ?6, core_seconds = ?7;

-- name: put_experiment
INSERT INTO experiments (run, id, launch, purpose, reason, places, start, seconds, events)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
ON CONFLICT (run, id) DO UPDATE
SET launch = ?3, purpose = ?4, reason = ?5, places = ?6, start = ?7, seconds = ?8, events = ?9;

-- name: put_measured
INSERT INTO measured (run, experiment, position, attribute) VALUES (?1, ?2, ?3, ?4)
ON CONFLICT (run, experiment, position) DO UPDATE SET attribute = ?4;

-- name: trim_measured
DELETE FROM measured WHERE run = ?1 AND experiment = ?2 AND position >= ?3;

-- name: put_place
INSERT INTO places (run, id, parent, kind, call, function, path, line, object, build_id, offset,
                    label)
VALUES (?1, ?2, nullif(?3, 0), ?4, ?5, ?6, ?7, nullif(?8, 0), ?9, ?10, ?11, ?12)
ON CONFLICT (run, id) DO UPDATE
SET parent = excluded.parent, kind = ?4, call = ?5, function = ?6, path = ?7, line = excluded.line,
    object = ?9, build_id = ?10, offset = ?11, label = ?12;

-- name: put_evidence
INSERT INTO evidence (run, step, experiment, place, rank, attribute, value, coverage, basis)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
ON CONFLICT (run, step, experiment, place, rank, attribute) DO UPDATE
SET value = ?7, coverage = ?8, basis = ?9;

-- name: put_hypothesis
INSERT INTO hypotheses (run, id, parent, step, place, property, status, reason, severity,
                        experiments)
VALUES (?1, ?2, nullif(?3, 0), nullif(?4, 0), nullif(?5, 0), ?6, ?7, ?8, ?9, ?10)
ON CONFLICT (run, id) DO UPDATE
SET parent = excluded.parent, step = excluded.step, place = excluded.place, property = ?6,
    status = ?7, reason = ?8, severity = ?9, experiments = ?10;

-- name: put_input
INSERT INTO inputs (run, hypothesis, position, attribute, value) VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT (run, hypothesis, position) DO UPDATE SET attribute = ?4, value = ?5;

-- name: trim_inputs
DELETE FROM inputs WHERE run = ?1 AND hypothesis = ?2 AND position >= ?3;

-- name: put_total
INSERT INTO totals (run, property, description, observation, seconds, not_measured)
VALUES (?1, ?2, ?3, ?4, ?5, ?6)
ON CONFLICT (run, property) DO UPDATE
SET description = ?3, observation = ?4, seconds = ?5, not_measured = ?6;

-- name: put_traffic
INSERT INTO traffic (run, step, sender, receiver, count, bytes) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
ON CONFLICT (run, step, sender, receiver) DO UPDATE SET count = ?5, bytes = ?6;

-- name: put_sizes
INSERT INTO message_sizes (run, step, rank, least, count, bytes) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
ON CONFLICT (run, step, rank, least) DO UPDATE SET count = ?5, bytes = ?6;

-- name: put_text
INSERT OR IGNORE INTO texts (digest, text) VALUES (?2, ?3);

-- name: put_file
REPLACE INTO files (run, position, name, origin, digest) VALUES (?1, ?2, ?3, ?4, ?5);

-- name: put_object
REPLACE INTO objects (run, class, position, step, place, rank, attributes)
VALUES (?1, ?2, ?3, nullif(?4, 0), nullif(?5, 0), nullif(?6, -1), ?7);

-- name: put_archive
REPLACE INTO archives (run, size, packed) VALUES (?1, ?2, ?3);

-- name: withdraw_findings
UPDATE findings SET withdrawn = 1 WHERE run = ?1;

-- name: put_finding
REPLACE INTO findings (id, run, hypothesis, withdrawn, observation, severity, seconds, confidence,
                       ranks, advice, cause, cause_ranks, cause_seconds, cause_blocked,
                       cause_indirect, library, library_share, tune)
VALUES ((SELECT id FROM findings WHERE run = ?1 AND hypothesis = ?2), ?1, ?2, 0, ?3, ?4, ?5, ?6, ?7,
        ?8, nullif(?9, 0), ?10, ?11, ?12, ?13, ?14, ?15, ?16);

-- name: put_call_path
INSERT INTO call_paths (run, hypothesis, position, place, share) VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT (run, hypothesis, position) DO UPDATE SET place = ?4, share = ?5;

-- name: trim_call_paths
DELETE FROM call_paths WHERE run = ?1 AND hypothesis = ?2 AND position >= ?3;

-- name: put_figure
INSERT INTO figures (run, position, section, name, step, rank, place, value, unit, note, title,
                     group_title, superseded)
VALUES (?1, ?2, ?3, ?4, nullif(?5, 0), nullif(?6, -1), nullif(?7, 0), ?8, ?9, ?10, ?11, ?12, ?13)
ON CONFLICT (run, position) DO UPDATE
SET section = ?3, name = ?4, step = excluded.step, rank = excluded.rank, place = excluded.place,
    value = ?8, unit = ?9, note = ?10, title = ?11, group_title = ?12, superseded = ?13;

-- name: trim_figures
DELETE FROM figures WHERE run = ?1 AND position >= ?2;

-- name: put_note
INSERT INTO notes (run, position, note) VALUES (?1, ?2, ?3)
ON CONFLICT (run, position) DO UPDATE SET note = ?3;

-- name: trim_notes
DELETE FROM notes WHERE run = ?1 AND position >= ?2;

-- name: clear_steps
DELETE FROM steps WHERE run = ?1;

-- name: clear_evidence
DELETE FROM evidence WHERE run = ?1;

-- name: clear_hypotheses
DELETE FROM hypotheses WHERE run = ?1;

-- name: clear_inputs
DELETE FROM inputs WHERE run = ?1;

-- name: clear_findings
DELETE FROM findings WHERE run = ?1;

-- name: clear_call_paths
DELETE FROM call_paths WHERE run = ?1;

-- name: clear_sizes
DELETE FROM message_sizes WHERE run = ?1;

-- name: clear_traffic
DELETE FROM traffic WHERE run = ?1;

-- Reading

-- name: latest_run
SELECT max(id) FROM runs;

-- name: latest_run_of_job
SELECT max(id) FROM runs WHERE job = ?1;

-- name: run_ids
SELECT id FROM runs WHERE ?1 IS NULL OR job = ?1 ORDER BY id;

-- name: locate_finding
SELECT run, hypothesis FROM findings WHERE id = ?1;

-- name: run
SELECT id, folder, host, strategy, job, pid, started, threshold, state, ifnull(exit_status, -1),
       launches, steps, ranks, threads, nodes, wall_seconds, core_seconds, calls, calls_examined,
       calls_unmatched, overhead_seconds, blind, source, events
FROM runs WHERE id = ?1;

-- name: arguments
SELECT word FROM arguments WHERE run = ?1 ORDER BY position;

-- name: top_problem
SELECT h.property, f.severity
FROM findings f JOIN hypotheses h ON h.run = f.run AND h.id = f.hypothesis
WHERE f.run = ?1 AND NOT f.withdrawn AND NOT f.observation
ORDER BY f.severity DESC, h.id DESC LIMIT 1;

-- name: steps
SELECT id, program, ranks, threads, nodes, core_seconds FROM steps WHERE run = ?1 ORDER BY id;

-- name: experiments
SELECT id, launch, purpose, reason, places, start, seconds, events
FROM experiments WHERE run = ?1 ORDER BY id;

-- name: measured
SELECT attribute FROM measured WHERE run = ?1 AND experiment = ?2 ORDER BY position;

-- name: places
SELECT id, parent, kind, call, function, path, line, object, build_id, offset, label
FROM places WHERE run = ?1 ORDER BY id;

-- name: hypotheses
SELECT id, parent, step, place, property, status, reason, severity, experiments
FROM hypotheses WHERE run = ?1 ORDER BY id;

-- name: inputs
SELECT attribute, value FROM inputs WHERE run = ?1 AND hypothesis = ?2 ORDER BY position;

-- name: findings
SELECT f.id, hypothesis, observation, f.severity, seconds, confidence, ranks, advice, cause,
       cause_ranks, cause_seconds, cause_blocked, cause_indirect, library, library_share,
       tune
FROM findings f JOIN hypotheses h ON h.run = f.run AND h.id = f.hypothesis
WHERE f.run = ?1 AND NOT withdrawn;

-- name: call_paths
SELECT place, share FROM call_paths WHERE run = ?1 AND hypothesis = ?2 ORDER BY position;

-- name: figures
SELECT section, name, step, place, ifnull(rank, -1), value, unit, note, title, group_title,
       superseded
FROM figures WHERE run = ?1 ORDER BY position;

-- name: figure
SELECT value FROM figures WHERE run = ?1 AND section = ?2 AND name = ?3 AND step IS NULL;

-- name: totals
SELECT property, description, observation, seconds, not_measured
FROM totals WHERE run = ?1 ORDER BY seconds DESC, property;

-- name: messages
SELECT sender, receiver, sum(count), sum(bytes)
FROM traffic WHERE run = ?1 GROUP BY sender, receiver ORDER BY sender, receiver;

-- name: notes
SELECT note FROM notes WHERE run = ?1 ORDER BY position;

-- Beside max(), SQLite takes the bare columns from the row that holds the maximum.
-- name: latest_evidence
SELECT step, max(experiment), place, rank, attribute, value, coverage, basis
FROM evidence WHERE run = ?1 AND step = ?2 AND place = ?3
GROUP BY attribute, rank ORDER BY attribute, value DESC, rank;

-- name: usages
SELECT name, mpi, rank, seconds, calls
FROM (SELECT coalesce(p.call, p.function, p.object, 'unknown code') AS name,
             p.kind = 'MpiSite' AS mpi, rank,
             total(iif(attribute = 'time', value, NULL)) AS seconds,
             sum(iif(attribute = 'calls', value, NULL)) AS calls
      FROM (SELECT place, rank, attribute, value, max(experiment) FROM evidence
            WHERE run = ?1 AND attribute IN ('time', 'calls')
            GROUP BY step, place, rank, attribute)
      JOIN places p ON p.run = ?1 AND p.id = place AND p.kind IN ('Function', 'MpiSite')
      GROUP BY name, mpi, rank)
ORDER BY sum(seconds) OVER (PARTITION BY name, mpi) DESC, name, mpi, rank;

-- name: sizes
SELECT least, sum(count), sum(bytes) FROM message_sizes WHERE run = ?1
GROUP BY least HAVING sum(count) > 0 ORDER BY least;

-- name: archive
SELECT size, packed, wall_seconds FROM archives JOIN runs ON id = run WHERE run = ?1;

-- name: files
SELECT name, text, origin FROM files JOIN texts USING (digest) WHERE run = ?1 ORDER BY position;

-- name: earlier_runs
SELECT id FROM runs r
WHERE id < ?1 AND state = 'complete' AND id IN (SELECT run FROM archives)
  AND (SELECT count(*) FROM arguments WHERE run = r.id) = ?2
ORDER BY id DESC;

-- Tunings

-- name: put_tuning
INSERT INTO tunings VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?,
                            ?, ?, ?, ?, ?)
ON CONFLICT (id) DO UPDATE
SET (host, pid, started, method, run, state, seconds, improved, candidate, pairs, ratio, low, high,
     reason, recipe, compared) = (?5, ?6, ?7, ?10, nullif(?11, 0), ?12, ?13, ?14, ?15, ?16, ?17,
                                  ?18, ?19, ?20, ?21, ?22);

-- name: put_tuning_parameter
REPLACE INTO tuning_parameters VALUES (?, ?, ?, nullif(?, 0), ?, ?);

-- name: put_tuning_value
REPLACE INTO tuning_values VALUES (?, ?, ?, ?, ?, ?);

-- name: put_trial
REPLACE INTO trials (tuning, id, purpose, status, setting, seconds, value, note, differs)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: put_trial_outputs
INSERT OR IGNORE INTO trial_outputs VALUES (?, ?, ?);

-- Of this tuning, and of those that it has replaced.
-- name: drop_trial_outputs
DELETE FROM trial_outputs WHERE tuning IN (SELECT id FROM tunings WHERE identity = ?);

-- name: get_tuning
SELECT * FROM tunings WHERE ?1 IN (0, id) AND ?2 IN (0, identity) ORDER BY id DESC LIMIT 1;

-- name: get_tuning_parameters
SELECT name, finding, property, mattered FROM tuning_parameters WHERE tuning = ? ORDER BY position;

-- name: get_tuning_values
SELECT parameter, value, companions, relative FROM tuning_values WHERE tuning = ?
ORDER BY parameter, position;

-- name: get_trials
SELECT purpose, status, setting, seconds, value, note, differs, record
FROM trials t LEFT JOIN trial_outputs o ON o.tuning = t.tuning AND o.trial = t.id
WHERE t.tuning = ? ORDER BY id;
