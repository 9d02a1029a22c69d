#include "db/tunings.h"

#include "db/owner.h"
#include "db/statement.h"

#include <string.h>

const char *const trial_purposes[] = {"search", "baseline", "trial", "confirmation"};
const char *const trial_statuses[] = {"running",  "ok",      "failed",  "timeout",
                                      "hopeless", "invalid", "unbuilt", "interrupted"};

static struct db_numbers positions(const struct db_tuning *tuning, const struct setting *setting,
                                   int *room)
{
    for (size_t i = 0; i < tuning->parameters.count; i++)
        room[i] = setting->at[i];
    return (struct db_numbers){room, tuning->parameters.count};
}

static void put_parameters(struct db *db, int64_t id, const struct db_tuning *tuning)
{
    VEC_EACH (parameter, tuning->parameters) {
        struct db_value position = INTEGER(parameter - tuning->parameters.items);
        db_execute(db, "put_tuning_parameter",
                   VALUES(INTEGER(id), position, TEXT(parameter->name), INTEGER(parameter->finding),
                          TEXT(parameter->property), INTEGER(parameter->mattered)));
        VEC_EACH (value, parameter->values)
            db_execute(db, "put_tuning_value",
                       VALUES(INTEGER(id), position, INTEGER(value - parameter->values.items),
                              TEXT(value->text), TEXT(value->companions), REAL(value->relative)));
    }
}

int db_write_tuning(struct db *db, struct db_tuning *tuning, bool whole, struct error *error)
{
    const struct db_tuning *t = tuning;
    int room[MOST_PARAMETERS];
    db_start(db, DB_WRITE, DB_PATIENCE);
    db_execute(db, "put_tuning",
               VALUES(INTEGER(t->id), INTEGER(t->identity), TEXT(t->command), TEXT(t->folder),
                      TEXT(t->host), INTEGER(t->pid), REAL(t->started), TEXT(t->objective),
                      INTEGER(t->maximize), TEXT(t->method), INTEGER(t->run),
                      TEXT(db_state_name(t->state)), REAL(t->seconds), INTEGER(t->improved),
                      NUMBERS(positions(t, &t->candidate, room)), INTEGER(t->pairs), REAL(t->ratio),
                      REAL(t->low), REAL(t->high), TEXT(t->reason), TEXT(t->recipe),
                      TEXT(t->compared)));
    int64_t id = t->id || db->failed ? t->id : sqlite3_last_insert_rowid(db->sqlite);
    if (whole)
        put_parameters(db, id, t);
    for (size_t i = 0; i < t->trials.count; i++) {
        const struct db_trial *trial = &t->trials.items[i];
        if (!whole && !trial->revised && i + 1 < t->trials.count)
            continue;
        db_execute(db, "put_trial",
                   VALUES(INTEGER(id), INTEGER(i + 1), TEXT(trial_purposes[trial->purpose]),
                          TEXT(trial_statuses[trial->status]),
                          NUMBERS(positions(t, &trial->setting, room)), REAL(trial->seconds),
                          REAL(trial->value), TEXT(trial->note), INTEGER(trial->differs)));
        if (trial->outputs.size)
            db_execute(db, "put_trial_outputs",
                       VALUES(INTEGER(id), INTEGER(i + 1), BLOB(&trial->outputs)));
    }
    if (t->state == DB_COMPLETE)
        db_execute(db, "drop_trial_outputs", VALUES(INTEGER(t->identity)));
    if (db_finish(db, true, error) < 0)
        return -1;
    VEC_EACH (trial, tuning->trials)
        trial->revised = false;
    tuning->id = id;
    return 0;
}

/* An unknown name counts as the last. */
static int index_of(sqlite3_stmt *row, int column, const char *const *names, size_t count)
{
    const char *name = (const char *)sqlite3_column_text(row, column);
    size_t i = 0;
    while (i + 1 < count && !(name && strcmp(name, names[i]) == 0))
        i++;
    return (int)i;
}

static struct setting checked(struct db *db, const struct db_tuning *tuning, struct db_numbers at)
{
    struct setting setting = {0};
    for (size_t i = 0; i < tuning->parameters.count; i++) {
        size_t position = i < at.count ? (size_t)at.items[i] : 0;
        if (i >= MOST_PARAMETERS || position >= tuning->parameters.items[i].values.count)
            db_fail(db, "a tuning in it is damaged");
        else
            setting.at[i] = (uint16_t)position;
    }
    return setting;
}

static void read_parts(struct db *db, struct db_tuning *tuning)
{
    struct arena *arena = &tuning->arena;
    DB_EACH(row, db, "get_tuning_parameters", INTEGER(tuning->id))
    VEC_PUSH(tuning->parameters, (struct db_parameter){.name = db_text(row, 0, arena),
                                                       .finding = sqlite3_column_int64(row, 1),
                                                       .property = db_text(row, 2, arena),
                                                       .mattered = sqlite3_column_int(row, 3)});
    DB_EACH(row, db, "get_tuning_values", INTEGER(tuning->id))
    {
        size_t parameter = (size_t)sqlite3_column_int(row, 0);
        if (parameter < tuning->parameters.count)
            VEC_PUSH(tuning->parameters.items[parameter].values,
                     (struct db_choice){db_text(row, 1, arena), db_text(row, 2, arena),
                                        db_real(row, 3)});
    }
    DB_EACH(row, db, "get_trials", INTEGER(tuning->id))
    {
        struct db_trial trial = {index_of(row, 0, trial_purposes, COUNT_OF(trial_purposes)),
                                 index_of(row, 1, trial_statuses, COUNT_OF(trial_statuses)),
                                 checked(db, tuning, db_numbers(row, 2, arena)),
                                 db_real(row, 3),
                                 db_real(row, 4),
                                 db_text(row, 5, arena),
                                 .differs = sqlite3_column_int(row, 6)};
        const void *record = sqlite3_column_blob(row, 7);
        if (record)
            bytes_put(&trial.outputs, record, (size_t)sqlite3_column_bytes(row, 7));
        VEC_PUSH(tuning->trials, trial);
    }
}

int db_read_tuning(struct db *db, int64_t id, int64_t identity, struct db_tuning *tuning,
                   struct error *error)
{
    const char *const states[] = {db_state_name(DB_RUNNING), db_state_name(DB_COMPLETE),
                                  db_state_name(DB_INTERRUPTED)};
    struct db_tuning *t = tuning;
    struct arena *arena = &t->arena;
    struct db_numbers candidate = {0};
    *t = (struct db_tuning){0};
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "get_tuning", INTEGER(id), INTEGER(identity))
    {
        int column = 0;
        t->id = sqlite3_column_int64(row, column++);
        t->identity = sqlite3_column_int64(row, column++);
        t->command = db_text(row, column++, arena);
        t->folder = db_text(row, column++, arena);
        t->host = db_text(row, column++, arena);
        t->pid = sqlite3_column_int(row, column++);
        t->started = db_real(row, column++);
        t->objective = db_text(row, column++, arena);
        t->maximize = sqlite3_column_int(row, column++);
        t->method = db_text(row, column++, arena);
        t->run = sqlite3_column_int64(row, column++);
        t->state = index_of(row, column++, states, COUNT_OF(states));
        t->seconds = db_real(row, column++);
        t->improved = sqlite3_column_int(row, column++);
        candidate = db_numbers(row, column++, arena);
        t->pairs = sqlite3_column_int(row, column++);
        t->ratio = db_real(row, column++);
        t->low = db_real(row, column++);
        t->high = db_real(row, column++);
        t->reason = db_text(row, column++, arena);
        t->recipe = db_text(row, column++, arena);
        t->compared = db_text(row, column, arena);
    }
    read_parts(db, t);
    t->candidate = checked(db, t, candidate);
    if (t->id && t->state == DB_RUNNING &&
        db_owner_is_gone(&(struct db_run){.host = t->host, .pid = t->pid, .started = t->started}))
        t->state = DB_KILLED;
    return db_finish(db, false, error);
}

void db_tuning_free(struct db_tuning *tuning)
{
    VEC_EACH (parameter, tuning->parameters)
        VEC_FREE(parameter->values);
    VEC_FREE(tuning->parameters);
    VEC_EACH (trial, tuning->trials)
        bytes_free(&trial->outputs);
    VEC_FREE(tuning->trials);
    arena_free(&tuning->arena);
    *tuning = (struct db_tuning){0};
}

size_t db_tuning_runs(const struct db_tuning *tuning)
{
    size_t runs = 0;
    VEC_EACH (trial, tuning->trials)
        runs += trial->status != TRIAL_UNBUILT;
    return runs;
}

bool setting_equals(const struct setting *a, const struct setting *b)
{
    return memcmp(a->at, b->at, sizeof a->at) == 0;
}

int setting_changes(const struct setting *setting)
{
    int changes = 0;
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        changes += setting->at[i] != 0;
    return changes;
}
