-- The statements about the pictures of a run, as in queries.sql.

-- name: put_way
INSERT INTO profile VALUES (?, ?, nullif(?, 0), ?, ?);

-- name: put_reading
REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?);

-- name: put_window
INSERT INTO windows VALUES (?, ?, ?, ?);

-- name: put_span
INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: put_arrow
INSERT INTO arrows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: clear_profile
DELETE FROM profile WHERE run = ?1;

-- name: clear_windows
DELETE FROM windows WHERE run = ?1;

-- name: clear_spans
DELETE FROM spans WHERE run = ?1;

-- name: clear_arrows
DELETE FROM arrows WHERE run = ?1;

-- name: clear_readings
DELETE FROM readings WHERE run = ?1;

-- name: clear_slot
DELETE FROM readings WHERE run = ?1 AND slot = ?2;

-- name: ways
SELECT step, place, call, seconds FROM profile WHERE run = ?1;

-- name: readings
SELECT slot, place, event, moment, value FROM readings
WHERE run = ?1 AND slot >= iif(?2, (SELECT max(slot) FROM readings WHERE run = ?1), 0)
ORDER BY event != 'time', event, slot, value DESC;

-- name: windows
SELECT step, start, end FROM windows WHERE run = ?1 ORDER BY step, start;

-- name: spans
SELECT step, rank, thread, kind, place, call, start, end, until FROM spans WHERE run = ?1
ORDER BY step, rank, thread, kind, start;

-- name: arrows
SELECT step, sender, sending_thread, receiver, receiving_thread, sent, received, bytes
FROM arrows WHERE run = ?1;

-- name: loads
SELECT step, rank, max(iif(attribute = 'lifetime', value, 0)),
       max(iif(attribute = 'mpi_time', value, 0)), max(iif(attribute = 'setup_time', value, 0))
FROM evidence WHERE run = ?1 AND place = 0 AND attribute IN ('lifetime', 'mpi_time', 'setup_time')
GROUP BY step, rank ORDER BY step, rank < 0, rank;

-- name: finding_evidence
SELECT e.step, max(experiment), e.place, rank, attribute, value, coverage, basis FROM evidence e
WHERE run = ?1 AND (e.step, e.place) IN (
    SELECT step, place FROM hypotheses h JOIN findings f ON f.run = h.run AND f.hypothesis = h.id
    WHERE h.run = ?1 AND NOT withdrawn)
GROUP BY e.step, e.place, attribute, rank ORDER BY e.step, e.place, attribute, value DESC, rank;
