/* The input is unpacked as a spool file. It is also ingested as the records of one, since no change
 * to a file would get past its checksums. */
#include "agents/wire/spool.h"
#include "agents/wire/wire.h"
#include "base/alloc.h"
#include "engine/ingest.h"
#include "strategies/strategies.h"
#include "testsuite/fuzz/library.h"

#include <math.h>
#include <unistd.h>

enum { JOBS_IN_A_DATABASE = 200 };

static char *folder;

static void remove_folder(void)
{
    char *aside = xprintf("%s/damaged", folder);
    rmdir(aside);
    rmdir(folder);
    free(aside);
}

static void ignore(const char *warning)
{
    (void)warning;
}

static void write_file(const char *path, const char *name, struct reader records)
{
    struct link link = {.socket = -1};
    struct bytes file = {0};
    wire_put_opening(&link, &(struct wire_opening){name, "node"});
    bytes_put(&link.out, records.data, records.size);
    spool_put_chunk(&file, wire_blob(&link.out));
    FILE *out = fopen(path, "w");
    REQUIRE(out && fputs(SPOOL_MAGIC, out) >= 0 && fwrite(file.data, file.size, 1, out) == 1);
    fclose(out);
    bytes_free(&file);
    link_close(&link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct db *db;
    static uint64_t job;
    struct reader input = {.data = data, .size = size};
    struct bytes records = {0};
    spool_unpack(input, &records);
    REQUIRE(records.size <= size);
    bytes_free(&records);

    struct error error;
    if (!folder) {
        folder = xprintf("%s/sounder-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    if (job++ % JOBS_IN_A_DATABASE == 0) {
        db_close(db);
        db = db_open_temporary(&error);
    }
    char *name = spool_name_write((struct spool_name){getuid(), job, 1}),
         *path = xprintf("%s/%s", folder, name), *aside = xprintf("%s/damaged/%s", folder, name);
    write_file(path, name, input);
    struct search_options options = {
        .program = library(), .strategy = &strategy_watch, .threshold = NAN};
    /* One user's file must not stop the ingestion of the others'. */
    if (ingest_run(&(struct ingest){folder, NAN, .warn = ignore}, &options, db, &error) < 0) {
        fprintf(stderr, "%s\n", error.text);
        abort();
    }
    REQUIRE(unlink(path) == 0 || unlink(aside) == 0);
    free(name);
    free(path);
    free(aside);
    return 0;
}
