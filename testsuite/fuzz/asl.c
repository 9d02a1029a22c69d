/* The input is an ASL file for the unit tests' small data model. Its TESTs run the evaluator. */
#include "asl/compile.h"
#include "base/embed.h"
#include "testsuite/fuzz/fuzz.h"

#include <string.h>

EMBED(model, "testsuite/unit/asl/model.asl");

static void send_to_agent(const struct asl_program *program)
{
    struct bytes sent = {0}, again = {0};
    struct error error;
    asl_encode(program, &sent);
    struct asl_program *copy = asl_decode(&(struct reader){.data = sent.data, sent.size}, &error);
    REQUIRE(copy);
    asl_encode(copy, &again);
    REQUIRE(sent.size == again.size && memcmp(sent.data, again.data, sent.size) == 0);
    asl_program_destroy(copy);
    bytes_free(&sent);
    bytes_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct asl_source sources[] = {{"model.asl", model, strlen(model), ASL_LIBRARY},
                                   {"input.asl", (const char *)data, size, ASL_USER}};
    char *messages = NULL;
    struct asl_program *program = asl_build(
        &(struct asl_request){.bare = true, .sources = sources, .source_count = 2, .tests = true},
        &messages, NULL);
    REQUIRE(!program != !messages);
    if (program)
        send_to_agent(program);
    asl_program_destroy(program);
    free(messages);
    return 0;
}
