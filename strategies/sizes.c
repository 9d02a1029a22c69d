#include "strategies/sizes.h"

#include "agents/wire/wire.h"
#include "base/scratch.h"
#include "base/secrets.h"
#include "base/shell.h"
#include "base/transcript.h"
#include "base/units.h"
#include "base/values.h"
#include "db/pending.h"
#include "engine/comparison.h"
#include "engine/launch.h"
#include "strategies/tuning/launcher.h"

#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#define THREADS "OMP_NUM_THREADS"

enum { NOT_STARTED = 125 };

typedef VEC(long) size_list;

static bool has_word(const char *const *command, const char *part)
{
    while (*command && !strstr(*command, part))
        command++;
    return *command;
}

static bool varies_ranks(const char *const *command, bool listed)
{
    return launcher_ranks(command) > !listed;
}

static long own_size(const char *const *command)
{
    const char *threads = getenv(THREADS);
    for (const char *const *word = command; *word; word++)
        threads =
            strncmp(*word, THREADS "=", sizeof THREADS) == 0 ? *word + sizeof THREADS : threads;
    cpu_set_t cpus;
    return varies_ranks(command, false)                    ? launcher_ranks(command)
           : threads                                       ? strtol(threads, NULL, 10)
           : sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                           : 1;
}

static int compare_sizes(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static int read_sizes(const char *list, size_list *sizes, struct error *error)
{
    char *copy = xstrdup(list), *rest = copy;
    int result = 0;
    int64_t size;
    for (const char *word; result == 0 && (word = strsep(&rest, ","));)
        if ((result = value_count(word, &size, error)) == 0)
            VEC_INCLUDE(*sizes, (long)size);
    free(copy);
    if (result < 0)
        return error_set(error, "--sizes: %s", error->text);
    return sizes->count > 1 ? 0 : error_set(error, "--sizes needs two or more, as in 2,4,8");
}

int sizes_check(const struct sizes_request *request, const char *const *command,
                struct error *error)
{
    size_list sizes = {0};
    int result = request->list ? read_sizes(request->list, &sizes, error)
                 : has_word(command, SIZE_PLACEHOLDER)
                     ? error_set(error, SIZE_PLACEHOLDER " needs --sizes, as in --sizes 2,4,8")
                     : 0;
    VEC_FREE(sizes);
    return result;
}

/* The smallest first. Where halving gives too few, the sizes between the last two come in. */
static size_list choose(const struct sizes_request *request, const struct search_options *options)
{
    size_list sizes = {0};
    long own = own_size((const char *const *)options->command);
    if (request->list)
        read_sizes(request->list, &sizes, &(struct error){0});
    for (long size = own; !request->list && size > 0 && (long)sizes.count < options->launches;
         size /= 2)
        VEC_PUSH(sizes, size);
    if (!request->list && (long)sizes.count < options->launches && own > 2)
        VEC_INCLUDE(sizes, own * 3 / 4);
    VEC_SORT(sizes, compare_sizes);
    return sizes;
}

static const char *with_size(const char *word, long size, struct arena *arena)
{
    for (const char *at; (at = strstr(word, SIZE_PLACEHOLDER));)
        word = arena_printf(arena, "%.*s%ld%s", (int)(at - word), word, size,
                            at + strlen(SIZE_PLACEHOLDER));
    return word;
}

static const char **resized(const char *const *command, long size, bool listed, struct arena *arena)
{
    size_t count = 0;
    while (command[count])
        count++;
    const char **words = arena_alloc(arena, (count + 3) * sizeof *words);
    bool placed = has_word(command, SIZE_PLACEHOLDER),
         ranks = !placed && varies_ranks(command, listed);
    const char *threads = arena_printf(arena, THREADS "=%ld", size);
    words[0] = "env";
    words[1] = threads;
    for (size_t i = 0; i < count; i++)
        words[i + 2] = !placed && !ranks && strncmp(command[i], THREADS "=", sizeof THREADS) == 0
                           ? threads
                           : with_size(command[i], size, arena);
    if (ranks)
        launcher_set_ranks(words + 2, size, arena);
    return placed || ranks ? words + 2 : words;
}

static struct launch_end search_aside(const struct sizes_request *request,
                                      const char *const *command, const char *scratch,
                                      const char *path)
{
    const char *const options[] = {"--strategy", "auto", "--overhead", "0", "--quiet",
                                   "--db",       path,   "--",         NULL};
    const char *const *parts[] = {request->searcher, options, command};
    word_list words = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const char *const *word = parts[i]; *word; word++)
            VEC_PUSH(words, *word);
    VEC_PUSH(words, NULL);
    struct launch_end end = {.exit_status = NOT_STARTED};
    struct launch *launch = launch_start_aside((char *const *)words.items, scratch, NULL);
    while (launch && !launch_attend(launch, &end))
        poll(&(struct pollfd){launch_descriptor(launch), POLLIN, 0}, 1, -1);
    launch_destroy(launch);
    VEC_FREE(words);
    return end;
}

/* The search has a database of its own, so that it does not matter who holds ours. Returns the exit
 * status if a signal has ended the series, and else SIZES_GO_ON. */
static int launch_size(const struct sizes_request *request, const struct search_options *options,
                       const char *const *command, struct db *db, struct bytes *series,
                       struct error *error)
{
    char *scratch = scratch_create(error);
    if (!scratch)
        return SIZES_GO_ON;
    struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/run.db", scratch);
    struct launch_end end = search_aside(request, command, scratch, path);
    struct db *own = db_open(path, DB_READ, NULL);
    struct db_snapshot *snapshot = own ? db_read_run(own, 0, NULL, NULL) : NULL;
    db_limit_patience(db, options->patience);
    int64_t run = snapshot ? db_hand_over(db, own, NULL) : 0;
    const char *text = shell_command(&arena, secrets_mask_command(&arena, command));
    if (end.exit_status || !snapshot) {
        request->say(arena_printf(
            &arena, "left out, with exit status %d (%s): %s", end.exit_status,
            transcript_complaint(arena_printf(&arena, "%s/stderr", scratch), &arena), text));
    } else {
        request->say(
            arena_printf(&arena, "%s took %s: %s",
                         run > 0 ? arena_printf(&arena, "run %lld", (long long)run) : "a run",
                         units_time(snapshot->run.wall_seconds).text, text));
        comparison_add_paces(options->program, own, snapshot->run.id, series);
    }
    db_snapshot_destroy(snapshot);
    db_close(own);
    arena_free(&arena);
    scratch_destroy(scratch);
    return end.stopped || (end.signalled && end.exit_status) ? end.exit_status : SIZES_GO_ON;
}

int sizes_launch(const struct sizes_request *request, struct search_options *options, struct db *db,
                 struct arena *arena)
{
    const char *const *command = (const char *const *)options->command;
    size_list sizes = choose(request, options);
    struct error error = {0};
    struct link series = {.socket = -1};
    int ended = SIZES_GO_ON;
    for (size_t i = 0; ended == SIZES_GO_ON && !*error.text && i + 1 < sizes.count; i++) {
        ended =
            launch_size(request, options, resized(command, sizes.items[i], request->list, arena),
                        db, &series.out, &error);
        options->launched += !*error.text;
    }
    if (!series.out.size)
        wire_put_lack(
            &series,
            &(struct wire_lack){
                SERIES,
                *error.text ? error.text
                : sizes.count > 1
                    ? "the launches at smaller sizes have failed; choose others with --sizes"
                : options->launches < 2
                    ? "it needs launches at several sizes; allow them with --launches 3"
                    : "the command has no size below its own; give some with --sizes"});
    if (request->list && sizes.count)
        options->command =
            (char *const *)resized(command, sizes.items[sizes.count - 1], true, arena);
    options->series = (struct reader){arena_copy(arena, series.out.data, series.out.size),
                                      series.out.size, false};
    link_close(&series);
    VEC_FREE(sizes);
    return ended;
}
