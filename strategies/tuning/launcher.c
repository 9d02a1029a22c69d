#include "strategies/tuning/launcher.h"

#include "base/process.h"
#include "base/shell.h"
#include "engine/launch_environment.h"

#include <string.h>
#include <unistd.h>

#define THREADS "OMP_NUM_THREADS"
#define MCA_PREFIX "OMPI_MCA_"

/* srun and Hydra hand all variables on by themselves. Open MPI hands on those that start with OMPI_
 * and those that -x names. */
enum launcher_kind { UNSEEN, OPEN_MPI, SLURM, OTHER_MPI };

struct launcher {
    enum launcher_kind kind;
    size_t at; /* its word */
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Options may have one dash or two. */
static bool is_option(const char *word, const char *name)
{
    return *word == '-' && strcmp(word + strspn(word, "-"), name) == 0;
}

static bool is_open_mpi(const char *word)
{
    char *found = process_find_program(word), *path = found ? realpath(found, NULL) : NULL;
    char *sibling = path ? xprintf("%.*sompi_info", (int)(basename(path) - path), path) : NULL;
    bool result = sibling && !strstr(basename(path), "hydra") && access(sibling, F_OK) == 0;
    free(sibling);
    free(path);
    free(found);
    return result;
}

static struct launcher find_launcher(const char *const *words)
{
    for (size_t i = 0; words[i]; i++) {
        const char *name = strchr(words[i], ' ') ? "" : basename(words[i]);
        if (strcmp(name, "srun") == 0)
            return (struct launcher){SLURM, i};
        if (starts_with(name, "mpirun") || starts_with(name, "mpiexec") || !strcmp(name, "orterun"))
            return (struct launcher){is_open_mpi(words[i]) ? OPEN_MPI : OTHER_MPI, i};
    }
    return (struct launcher){UNSEEN, 0};
}

/* Where a number stands: in a word of its own, or after an option's name. */
struct count {
    size_t word, offset;
    long number; /* 0 if it was not found */
};

static struct count find_count(const char *const *words, size_t from, const char *const *options)
{
    for (size_t i = from; words[i]; i++) {
        for (size_t k = 0; options[k]; k++) {
            if (!starts_with(words[i], options[k]))
                continue;
            size_t length = strlen(options[k]);
            struct count count = {i, length + (words[i][length] == '='), 0};
            if (!words[i][length] && words[i + 1])
                count = (struct count){i + 1, 0, 0};
            char *end;
            count.number = strtol(words[count.word] + count.offset, &end, 10);
            if (count.number > 0 && !*end)
                return count;
        }
    }
    return (struct count){0};
}

static struct count find_ranks(const char *const *words, struct launcher launcher)
{
    static const char *const options[] = {"-np", "--np", "-n", "--n", "--ntasks", NULL};
    return launcher.kind == UNSEEN ? (struct count){0}
                                   : find_count(words, launcher.at + 1, options);
}

/* Another number of ranks would not fit a command that counts them in a second way. */
static bool can_change_ranks(const char *const *words, struct launcher launcher)
{
    for (size_t i = launcher.at; words[i]; i++)
        if (!strcmp(words[i], ":") || strstr(words[i], "ppr:") || is_option(words[i], "ppn") ||
            is_option(words[i], "npernode") || starts_with(words[i], "--ntasks-per") ||
            is_option(words[i], "rankfile") || is_option(words[i], "rf"))
            return false;
    return find_ranks(words, launcher).number > 0;
}

bool launcher_heeds(const char *const *command, const char *variable)
{
    struct launcher launcher = find_launcher(command);
    if (strcmp(variable, RANKS_PARAMETER) == 0)
        return can_change_ranks(command, launcher);
    return launcher.kind != OTHER_MPI || !starts_with(variable, "OMPI_");
}

static void set_count(const char **words, struct count count, long number, struct arena *arena)
{
    if (count.number)
        words[count.word] =
            arena_printf(arena, "%.*s%ld", (int)count.offset, words[count.word], number);
}

long launcher_ranks(const char *const *command)
{
    struct launcher launcher = find_launcher(command);
    return can_change_ranks(command, launcher) ? find_ranks(command, launcher).number : 0;
}

void launcher_set_ranks(const char **command, long ranks, struct arena *arena)
{
    set_count(command, find_ranks(command, find_launcher(command)), ranks, arena);
}

/* A later value replaces an earlier one. */
static void assign(word_list *variables, const char *assignment)
{
    size_t length = strcspn(assignment, "=") + 1;
    VEC_EACH (other, *variables) {
        if (strncmp(*other, assignment, length) == 0) {
            *other = assignment;
            return;
        }
    }
    VEC_PUSH(*variables, assignment);
}

/* Keeps the number of cores, which the ranks share out anew. */
static void set_ranks(struct invocation *invocation, struct launcher launcher,
                      const struct space *space, long ranks, struct arena *arena)
{
    static const char *const per_task[] = {"-c", "--cpus-per-task", NULL};
    const char **words = invocation->words.items;
    long threads = lround(fmax(1, floor((double)space->ranks * space->threads / (double)ranks)));
    set_count(words, find_ranks(words, launcher), ranks, arena);
    if (launcher.kind == SLURM)
        set_count(words, find_count(words, launcher.at + 1, per_task), threads, arena);
    for (size_t i = launcher.at + 1; words[i]; i++) {
        const char *width = is_option(words[i - 1], "map-by") ? strcasestr(words[i], "pe=") : NULL;
        if (width)
            words[i] = arena_printf(arena, "%.*s%ld%s", (int)(width + 3 - words[i]), words[i],
                                    threads, strchrnul(width, ':'));
    }
    assign(&invocation->variables, arena_printf(arena, THREADS "=%ld", threads));
}

static void collect_variables(struct invocation *invocation, struct launcher launcher,
                              const struct space *space, const struct setting *setting,
                              struct arena *arena)
{
    int ranks = space->suggested ? space_find(space, RANKS_PARAMETER, strlen(RANKS_PARAMETER)) : -1;
    if (ranks >= 0 && space_chosen(space, setting, (size_t)ranks)->number >= 1)
        set_ranks(invocation, launcher, space,
                  lround(space_chosen(space, setting, (size_t)ranks)->number), arena);
    for (size_t i = 0; i < space->parameters.count; i++) {
        const struct parameter *parameter = &space->parameters.items[i];
        const struct value *value = space_chosen(space, setting, i);
        if (!parameter->variable || !value->text || (int)i == ranks)
            continue;
        assign(&invocation->variables, arena_printf(arena, "%s=%s", parameter->name, value->text));
        for (char *rest = arena_strdup(arena, value->companions), *line;
             (line = strsep(&rest, "\n"));)
            if (*line)
                assign(&invocation->variables, line);
    }
}

/* The command line would win over the environment, so what it says of the variable is rewritten. */
static void override(const char **words, const char *name, const char *assignment)
{
    const char *value = assignment + strlen(name) + 1;
    const char *mca = starts_with(name, MCA_PREFIX) ? name + strlen(MCA_PREFIX) : "";
    for (size_t i = 0; words[i]; i++) {
        if (strncmp(words[i], assignment, strlen(name) + 1) == 0)
            words[i] = assignment;
        const char *next = words[i + 1];
        if (next && is_option(words[i], "bind-to") && !strcmp(mca, "hwloc_base_binding_policy"))
            words[i + 1] = value;
        if (next && words[i + 2] &&
            (((is_option(words[i], "genv") || is_option(words[i], "env")) && !strcmp(next, name)) ||
             ((is_option(words[i], "mca") || is_option(words[i], "gmca")) && !strcmp(next, mca))))
            words[i + 2] = value;
    }
}

static bool is_exported(const char *const *words, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 1; words[i]; i++)
        if (!strcmp(words[i - 1], "-x") && !strncmp(words[i], name, length) &&
            strchr("=", words[i][length]))
            return true;
    return false;
}

/* Each program of an MPMD command has its own -x. */
static void export_by_option(struct invocation *invocation, size_t launcher, const word_list *names)
{
    word_list old = invocation->words, words = {0};
    for (size_t i = 0; i < old.count; i++) {
        VEC_PUSH(words, old.items[i]);
        if (i != launcher && (i < launcher || !old.items[i] || strcmp(old.items[i], ":") != 0))
            continue;
        VEC_EACH (name, *names) {
            if (!is_exported(old.items, *name)) {
                VEC_PUSH(words, "-x");
                VEC_PUSH(words, *name);
            }
        }
    }
    VEC_FREE(old);
    invocation->words = words;
}

/* For an mpirun within a script, and for one that takes no -x beside its mca_base_env_list. */
static void export_by_daemon(struct invocation *invocation, struct arena *arena)
{
    char *assignments = NULL, *agents[LAUNCH_AGENTS];
    VEC_EACH (variable, invocation->variables)
        if (!starts_with(*variable, "OMPI_") && !strpbrk(*variable, "\n!\"$'\\`"))
            xappend(&assignments, "%s%s", assignments ? " " : "", shell_quote(arena, *variable));
    for (size_t i = 0, count = assignments ? launch_agents(assignments, agents) : 0; i < count;
         i++) {
        VEC_PUSH(invocation->variables, arena_strdup(arena, agents[i]));
        free(agents[i]);
    }
    free(assignments);
}

static double count_cores(const struct invocation *invocation, struct launcher launcher)
{
    const char *threads = getenv(THREADS);
    VEC_EACH (word, invocation->words)
        threads = *word && starts_with(*word, THREADS "=") ? *word + sizeof THREADS : threads;
    VEC_EACH (word, invocation->variables)
        threads = starts_with(*word, THREADS "=") ? *word + sizeof THREADS : threads;
    return fmax(1, (double)find_ranks(invocation->words.items, launcher).number) *
           fmax(1, threads ? strtod(threads, NULL) : 1);
}

struct invocation launcher_invocation(const struct space *space, const struct setting *setting,
                                      const char *const *command, struct arena *arena)
{
    struct invocation invocation = {0};
    placeholders_in_command(space, setting, command, &invocation.words, arena);
    if (!invocation.words.count)
        VEC_PUSH(invocation.words, "");
    VEC_PUSH(invocation.words, NULL);
    struct launcher launcher = find_launcher(invocation.words.items);
    collect_variables(&invocation, launcher, space, setting, arena);
    invocation.own_count = invocation.variables.count;
    invocation.cores = count_cores(&invocation, launcher);
    word_list exported = {0};
    VEC_EACH (variable, invocation.variables) {
        const char *name = arena_printf(arena, "%.*s", (int)strcspn(*variable, "="), *variable);
        override(invocation.words.items, name, *variable);
        if (!starts_with(name, "OMPI_") && !starts_with(name, "PRTE_"))
            VEC_PUSH(exported, name);
    }
    bool listed = getenv(MCA_PREFIX "mca_base_env_list");
    VEC_EACH (word, invocation.words)
        listed |= *word && strcmp(*word, "mca_base_env_list") == 0;
    if (launcher.kind == OPEN_MPI && !listed)
        export_by_option(&invocation, launcher.at, &exported);
    else if (launcher.kind == OPEN_MPI || launcher.kind == UNSEEN)
        export_by_daemon(&invocation, arena);
    VEC_PUSH(invocation.variables, NULL);
    VEC_FREE(exported);
    return invocation;
}

void launcher_release(struct invocation *invocation)
{
    VEC_FREE(invocation->words);
    VEC_FREE(invocation->variables);
}
