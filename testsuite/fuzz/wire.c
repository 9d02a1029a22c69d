/* The input is a stream of wire records. Each goes to whoever would parse it; the evidence among
 * them is then judged, and some of it stored and reported. */
#include "agents/match/sample.h"
#include "base/hash.h"
#include "engine/appraisal.h"
#include "engine/offline.h"
#include "engine/stream.h"
#include "engine/switchboard.h"
#include "report/html/pages.h"
#include "strategies/strategies.h"
#include "testsuite/fuzz/library.h"

#include <math.h>

enum { STORED_ONE_IN = 8 }; /* storing takes most of the time */

static struct link *link_to(void *link, size_t node)
{
    return node < 2 ? link : NULL;
}

static void replay(struct reader frame)
{
    static struct patterns *patterns;
    patterns = patterns ? patterns : patterns_create(library());
    struct wire_sample sample;
    for (int i = 0; wire_get_sample(frame, &sample) && i < (int)library()->pattern_count; i++)
        if (!patterns_on_locks(patterns, i))
            call_sample_replay(patterns, i, true, &sample);
}

/* Returns the evidence, without the records that name a file of this machine. */
static struct bytes route(struct reader stream, struct switchboard *board)
{
    struct bytes evidence = {0};
    enum wire_type type;
    struct wire_welcome welcome;
    struct error error;
    const uint8_t *start = stream.data;
    for (struct reader frame; wire_next(&stream, &type, &frame); start = stream.data) {
        if (type == WIRE_TYPE_sample)
            replay(frame);
        if (type == WIRE_TYPE_question)
            switchboard_question(board, 0, frame);
        else if (type == WIRE_TYPE_answer)
            switchboard_answer(board, frame);
        else if (type == WIRE_TYPE_welcome && wire_get_welcome(frame, &welcome))
            asl_program_destroy(asl_decode(&welcome.program, &error));
        else if (type != WIRE_TYPE_object)
            bytes_put(&evidence, start, (size_t)(stream.data - start));
    }
    return evidence;
}

static void store_and_report(const struct search_options *options, struct reader stream)
{
    struct error error;
    struct db *db = db_open_temporary(&error);
    FILE *out = fopen("/dev/null", "w");
    REQUIRE(db && out);
    struct db_run run = {
        .command = (const char *[]){"input", NULL}, .source = "OTF2", .wall_seconds = 1};
    if (offline_import(options, stream, db, &run, &error) == 0) {
        struct db_snapshot *snapshot = db_read_run(db, run.id, NULL, &error);
        REQUIRE(snapshot);
        report_text(out, snapshot, &(struct report_options){.all = true});
        report_json(out, snapshot);
        db_snapshot_destroy(snapshot);
    }
    fclose(out);
    db_close(db);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct appraisal appraisal;
    struct search_options options = {
        .program = library(), .strategy = strategies[0], .threshold = NAN};
    struct error error;
    REQUIRE(appraisal_open(&appraisal, &options, NULL, NULL, &error) == 0);
    struct link link = {.socket = -1};
    struct switchboard board = {&appraisal.evidence, link_to, .context = &link};
    struct reader stream = {.data = data, .size = size};
    struct bytes evidence = route(stream, &board);
    /* A search goes on with what an agent has sent before its first bad record. */
    bool whole = stream_read(&appraisal.evidence, appraisal.frames, library(), wire_blob(&evidence),
                             &error) == 0;
    appraisal_evaluate(&appraisal, 1);
    if (whole && evidence.size % STORED_ONE_IN == 0)
        store_and_report(&options, wire_blob(&evidence));
    bytes_free(&evidence);
    switchboard_free(&board);
    link_close(&link);
    appraisal_close(&appraisal);
    return 0;
}
