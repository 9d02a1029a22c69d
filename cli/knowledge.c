#include "cli/knowledge.h"

#include "cli/cli.h"

#include <string.h>

static int harvest(const struct tool *tool, const char *folder, struct bytes *stream,
                   struct error *error)
{
    struct import import = {.program = tool->context[1]};
    int result = adapter_harvest(tool->context[0], folder, &import, error);
    *stream = import.records.out;
    return result;
}

static void make_tools(struct knowledge *knowledge)
{
    VEC_EACH (adapter, knowledge->adapters.list) {
        struct tool_yield *yields = arena_alloc(&knowledge->adapters.arena,
                                                adapter->attributes.count * sizeof *yields),
                          *next = yields;
        VEC_EACH (attribute, adapter->attributes)
            *next++ = (struct tool_yield){attribute->title, attribute->from, attribute->scale};
        VEC_PUSH(knowledge->tools, (struct tool){adapter->name,
                                                 adapter->command.items,
                                                 adapter->command.count,
                                                 yields,
                                                 adapter->attributes.count,
                                                 harvest,
                                                 {adapter, knowledge->program}});
    }
}

/* A stored run's declarations of an adapter give way to the adapter itself. */
static bool is_replaced(const struct adapters *adapters, const struct asl_source *source)
{
    bool found = false;
    VEC_EACH (adapter, adapters->list) {
        char *mark = xprintf(" BY tool \"%s\"", adapter->name);
        found |= source->origin == ASL_ADAPTER && strstr(source->text, mark);
        free(mark);
    }
    return found;
}

int knowledge_load(struct knowledge *knowledge, const struct options *options,
                   const struct asl_request *more)
{
    *knowledge = (struct knowledge){0};
    struct error error;
    if (adapters_load(&knowledge->adapters, options->adapters.items, options->adapters.count,
                      &error) < 0)
        return cli_fail_in_file(EXIT_UNUSABLE, &error);
    struct asl_request request = more ? *more : (struct asl_request){0};
    VEC(struct asl_source) sources = {0};
    name_list paths = {0};
    VEC_EACH (adapter, knowledge->adapters.list)
        VEC_PUSH(sources, (struct asl_source){adapter->path, adapter->declarations,
                                              strlen(adapter->declarations), ASL_ADAPTER});
    for (size_t i = 0; i < request.source_count; i++)
        if (!is_replaced(&knowledge->adapters, &request.sources[i]))
            VEC_PUSH(sources, request.sources[i]);
    VEC_EACH (path, options->properties)
        VEC_PUSH(paths, *path);
    for (size_t i = 0; i < request.path_count; i++)
        VEC_PUSH(paths, request.paths[i]);
    char *messages = NULL;
    bool unreadable = false;
    knowledge->program = asl_build(&(struct asl_request){false, sources.items, paths.items,
                                                         sources.count, paths.count, request.query,
                                                         request.tests, search_vet_attribute},
                                   &messages, &unreadable);
    if (knowledge->program)
        make_tools(knowledge);
    else
        cli_write(messages);
    free(messages);
    VEC_FREE(sources);
    VEC_FREE(paths);
    return knowledge->program ? 0 : unreadable ? EXIT_UNUSABLE : EXIT_NEGATIVE;
}

void knowledge_free(struct knowledge *knowledge)
{
    asl_program_destroy(knowledge->program);
    adapters_free(&knowledge->adapters);
    VEC_FREE(knowledge->tools);
}
