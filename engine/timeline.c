/* The inquiry behind --otf2. */
#include "engine/timeline.h"

#include "base/hash.h"
#include "engine/inquiry.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t ITEM_SIZES[] = {
    [PIECE_CALLS] = sizeof(struct piece_call), [PIECE_MARKS] = sizeof(struct piece_mark)};

struct state {
    struct spool spool;
    struct table losses; /* by process and kind */
    int failure;         /* an errno */
};

int search_check_otf2(const char *folder, struct error *error)
{
#ifndef HAVE_OTF2
    return error_set(error, "cannot write a trace to %s: Sounder was built without libotf2",
                     folder);
#else
    static const char *const parts[] = {"traces.otf2", "traces.def", "traces"};
    bool made = mkdir(folder, 0777) == 0;
    int inside = made || errno == EEXIST ? open(folder, O_DIRECTORY | O_CLOEXEC) : -1;
    int result = inside < 0 || access(folder, W_OK) < 0
                     ? error_set(error, "cannot write a trace to %s: %s", folder, strerror(errno))
                     : 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(parts); i++)
        if (faccessat(inside, parts[i], F_OK, 0) == 0)
            result = error_set(
                error, "%s has a trace already; name another folder, or remove that one", folder);
    if (inside >= 0)
        close(inside);
    if (made)
        rmdir(folder);
    return result;
#endif
}

const offset_list *spool_pieces(const struct spool *spool, const struct process *process)
{
    return table_get(&spool->processes, hash_add(process->node, process->facts.id));
}

void *spool_read(const struct spool *spool, off_t offset, enum piece_kind kind,
                 struct piece_head *head)
{
    if (fseeko(spool->file, offset, SEEK_SET) != 0 ||
        fread(head, sizeof *head, 1, spool->file) != 1 || head->kind != kind)
        return NULL;
    void *items = xcalloc(head->count, ITEM_SIZES[kind]);
    head->count = fread(items, ITEM_SIZES[kind], head->count, spool->file);
    return items;
}

/* The file lies beside the trace, where there must be room anyway, and has no name. */
static void start(struct desk *desk, void *data)
{
    struct state *state = data;
    const char *folder = desk->options->otf2;
    if (!folder)
        return;
    char *name = xprintf("%s/spool-XXXXXX", folder);
    int file = mkdir(folder, 0777) == 0 || errno == EEXIST ? mkostemp(name, O_CLOEXEC) : -1;
    state->spool.file = file < 0 ? NULL : fdopen(file, "w+");
    state->failure = state->spool.file ? 0 : errno;
    unlink(name);
    free(name);
    if (!state->failure)
        desk_send(desk, &inquiry_timeline, ALL_NODES, true, &(struct bytes){0});
}

static bool hear(struct desk *desk, void *data, size_t node, struct reader body)
{
    (void)desk;
    struct state *state = data;
    struct piece_head head;
    if (!state->spool.file || body.size < sizeof head)
        return false;
    memcpy(&head, body.data, sizeof head);
    if (head.kind >= COUNT_OF(ITEM_SIZES) ||
        head.count != (body.size - sizeof head) / ITEM_SIZES[head.kind])
        return false;
    uint64_t process = hash_add(node, head.process);
    *(uint64_t *)table_ensure(&state->losses, process + head.kind, sizeof head.lost) = head.lost;
    offset_list *pieces = table_ensure(&state->spool.processes, process, sizeof *pieces);
    VEC_PUSH(*pieces, ftello(state->spool.file));
    if (!state->failure && fwrite(body.data, body.size, 1, state->spool.file) != 1)
        state->failure = errno;
    return true;
}

static int write_steps(struct desk *desk, struct state *state, struct error *error)
{
    if (state->failure || fflush(state->spool.file) != 0)
        return error_set(error, "%s", strerror(state->failure ? state->failure : errno));
    int result = desk->model->steps.count ? 0 : error_set(error, "nothing was measured");
#ifdef HAVE_OTF2
    for (size_t i = 0; result == 0 && i < desk->model->steps.count; i++) {
        char *folder =
            i ? xprintf("%s/step-%zu", desk->options->otf2, i + 1) : xstrdup(desk->options->otf2);
        result =
            timeline_write(&state->spool, desk->model, desk->model->steps.items[i], folder, error);
        free(folder);
    }
#endif
    return result;
}

static void end(struct desk *desk, void *data)
{
    struct state *state = data;
    struct error error;
    if (!desk->options->otf2)
        return;
    uint64_t lost = 0;
    TABLE_EACH (const uint64_t, count, state->losses)
        lost += *count;
    if (write_steps(desk, state, &error) < 0)
        error_set(&error, "The trace in %s could not be written: %s.", desk->options->otf2,
                  error.text);
    else if (lost)
        error_set(&error,
                  "The trace in %s lacks %" PRIu64
                  " events, which came faster than they could be fetched.",
                  desk->options->otf2, lost);
    else
        return;
    evidence_note(desk->evidence, NOTE_LIMIT, error.text);
}

static void finish(void *data)
{
    struct state *state = data;
    if (state->spool.file)
        fclose(state->spool.file);
    TABLE_EACH (offset_list, pieces, state->spool.processes)
        VEC_FREE(*pieces);
    table_free_values(&state->spool.processes);
    table_free_values(&state->losses);
}

const struct inquiry inquiry_timeline = {"timeline",   sizeof(struct state), .start = start,
                                         .hear = hear, .end = end,           .finish = finish};
