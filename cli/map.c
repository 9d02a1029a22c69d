#include "cli/cli.h"

#include "base/shell.h"
#include "base/units.h"
#include "cli/output.h"
#include "report/document.h"
#include "report/page.h"
#include "strategies/tuning/mapping.h"

struct placed {
    const struct db_run *run;
    host_list hosts;
    struct mapping mapping;
};

static const char *host_of(const struct placed *placed, int rank)
{
    return placed->hosts.items[placed->mapping.nodes[rank]].name;
}

/* A rank gets as many cores as it had threads. */
static void write_rankfile(FILE *out, const struct placed *placed)
{
    int *used = xcalloc(placed->hosts.count, sizeof *used),
        width = placed->run->threads > 1 ? placed->run->threads : 1;
    for (int rank = 0; rank < placed->mapping.ranks; rank++) {
        int first = width * used[placed->mapping.nodes[rank]]++;
        fprintf(out, "rank %d=%s slot=%d", rank, host_of(placed, rank), first);
        if (width > 1)
            fprintf(out, "-%d", first + width - 1);
        fputc('\n', out);
    }
    free(used);
}

static void write_hostfile(FILE *out, const struct placed *placed)
{
    for (int rank = 0; rank < placed->mapping.ranks; rank++)
        fprintf(out, "%s\n", host_of(placed, rank));
}

static void write_json(FILE *out, const struct placed *placed)
{
    json_t *document = document_create();
    json_object_set_new(document, "run", json_integer(placed->run->id));
    json_object_set_new(document, "bytes", json_integer(placed->mapping.bytes));
    json_object_set_new(document, "bytes_before", json_integer(placed->mapping.before));
    json_object_set_new(document, "bytes_after", json_integer(placed->mapping.after));
    json_t *nodes = document_section(document, "nodes", json_array());
    for (int rank = 0; rank < placed->mapping.ranks; rank++)
        json_array_append_new(nodes, document_text(host_of(placed, rank)));
    document_write(out, document);
}

static void write_summary(FILE *out, const struct options *options, const struct placed *placed,
                          struct arena *arena)
{
    const struct mapping *mapping = &placed->mapping;
    struct page page = {.out = out};
    page_line(&page, "Run %lld: %d ranks sent each other %s, without the collective calls.",
              (long long)placed->run->id, mapping->ranks, units_bytes((double)mapping->bytes).text);
    page_line(&page, "Between nodes: %s with the ranks in order, and %s with this mapping.",
              units_bytes((double)mapping->before).text, units_bytes((double)mapping->after).text);
    if (mapping->after == mapping->before)
        page_line(&page, "No better mapping was found, so it keeps the ranks in order.");
    if (options->rankfile)
        page_line(&page, "Open MPI: mpirun -np %d --rankfile %s ...", mapping->ranks,
                  shell_word(arena, options->rankfile));
    if (options->hostfile)
        page_line(&page, "Slurm: SLURM_HOSTFILE=%s srun -n %d --distribution=arbitrary ...",
                  shell_word(arena, options->hostfile), mapping->ranks);
    if (!options->rankfile && !options->hostfile)
        page_line(&page, "--rankfile FILE writes it for Open MPI, and --hostfile FILE for Slurm.");
}

static int write_all(const struct options *options, const struct placed *placed,
                     struct arena *arena, struct error *error)
{
    const char *const names[] = {options->rankfile, options->hostfile, options->json};
    void (*const writers[])(FILE *, const struct placed *) = {write_rankfile, write_hostfile,
                                                              write_json};
    FILE *summary = stdout;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!names[i])
            continue;
        const char *name = output_name(arena, names[i], output_job(arena));
        FILE *out = output_open(name, options->db, error);
        if (out)
            writers[i](out, placed);
        if (!out || output_close(out, name, error) < 0)
            return -1;
        summary = output_is_standard(name) ? stderr : summary;
    }
    write_summary(summary, options, placed, arena);
    return 0;
}

static int run(const struct options *options)
{
    const char *nodes = options->nodes ? options->nodes : getenv("SLURM_JOB_NODELIST");
    if (!nodes)
        return cli_fail(EXIT_UNUSABLE, "name the nodes, as in --nodes a:4,b:4");
    struct db *db;
    struct db_snapshot *snapshot = cli_read_run(options, &db);
    db_close(db);
    if (!snapshot)
        return EXIT_UNUSABLE;
    struct error error;
    struct placed placed = {.run = &snapshot->run};
    int status = hostlist_read(nodes, &placed.hosts, &snapshot->arena, &error) < 0 ||
                         mapping_find(snapshot, &placed.hosts, &placed.mapping, &error) < 0 ||
                         write_all(options, &placed, &snapshot->arena, &error) < 0
                     ? cli_fail(EXIT_UNUSABLE, "%s", error.text)
                     : 0;
    free(placed.mapping.nodes);
    VEC_FREE(placed.hosts);
    db_snapshot_destroy(snapshot);
    return status;
}

const struct command command_map = {
    .name = "map",
    .usage = "[RUN]",
    .summary = "place the ranks of a run on nodes so that less travels between them",
    .details = "Partitions the messages of a stored run, by default the latest, onto the nodes. "
               "Says how many bytes travel between nodes "
               "before and after, and writes the mapping for Open MPI and Slurm.",
    .options = OPTION(NODES) | OPTION(RANKFILE) | OPTION(HOSTFILE) | OPTION(JOB) | OPTION(JSON),
    .unset = OPTION(JSON),
    .most = 1,
    .run = run,
};
