#include "engine/stream.h"

#include "base/hash.h"
#include "engine/pools.h"

#include <string.h>

struct intake {
    struct evidence *evidence;
    const struct asl_program *program;
    size_t node;
    VEC(int)
    patterns; /* the program's for each of the stream's, or -1; none if they are the same */
    struct table stale; /* names of patterns */
};

static bool take_node(struct intake *intake, struct reader frame)
{
    struct wire_node record;
    if (!wire_get_node(frame, &record) || record.index > intake->evidence->nodes.count)
        return false;
    if (record.index == intake->evidence->nodes.count)
        evidence_add_node(intake->evidence, record.host);
    intake->node = record.index;
    return true;
}

static bool take_pattern(struct intake *intake, struct reader frame)
{
    struct wire_pattern record;
    if (!wire_get_pattern(frame, &record) || !record.name)
        return false;
    int index = (int)intake->program->pattern_count - 1;
    while (index >= 0 && strcmp(intake->program->patterns[index].name, record.name) != 0)
        index--;
    bool same = index >= 0 && asl_pattern_digest(intake->program, index) == record.digest;
    VEC_PUSH(intake->patterns, same ? index : -1);
    if (!same && index >= 0)
        table_put(&intake->stale, hash_text(0, record.name), intake);
    return true;
}

static bool take_blame(struct intake *intake, struct reader frame)
{
    struct wire_blame record;
    if (!wire_get_blame(frame, &record))
        return false;
    if (!intake->patterns.count)
        return evidence_add_blame(intake->evidence, record);
    int pattern =
        record.pattern < intake->patterns.count ? intake->patterns.items[record.pattern] : -1;
    record.pattern = (uint64_t)pattern;
    return pattern < 0 || evidence_add_blame(intake->evidence, record);
}

static bool take(struct intake *intake, struct frames *frames, enum wire_type type,
                 struct reader frame)
{
    struct wire_value value;
    switch (type) {
    case WIRE_TYPE_node:
        return take_node(intake, frame);
    case WIRE_TYPE_pattern:
        return take_pattern(intake, frame);
    case WIRE_TYPE_blame:
        return take_blame(intake, frame);
    case WIRE_TYPE_frame:
    case WIRE_TYPE_shape:
        return frames_take(frames, intake->evidence, type, frame);
    case WIRE_TYPE_value:
        return wire_get_value(frame, &value) &&
               (table_get(&intake->stale, hash_text(0, value.attribute)) ||
                evidence_add_value(intake->evidence, intake->node, value));
    default:
        return (intake->evidence->nodes.count || type == WIRE_TYPE_pace ||
                type == WIRE_TYPE_lack) &&
               evidence_take(intake->evidence, intake->node, type, frame);
    }
}

int stream_read(struct evidence *evidence, struct frames *frames, const struct asl_program *program,
                struct reader stream, struct error *error)
{
    struct intake intake = {.evidence = evidence, .program = program};
    enum wire_type type;
    for (struct reader frame; !stream.failed && wire_next(&stream, &type, &frame);)
        stream.failed |= !take(&intake, frames, type, frame);
    VEC_FREE(intake.patterns);
    table_free(&intake.stale);
    return stream.failed ? error_set(error, "the evidence is damaged") : 0;
}

/* Writing */

static void write_places(const struct evidence *evidence, struct link *link)
{
    TABLE_EACH (const struct known_object, object, evidence->objects)
        wire_put_object(
            link, &(struct wire_object){object->key, object->binary.path, object->binary.build_id});
    TABLE_EACH (const struct address, address, evidence->addresses) {
        wire_put_place(link, &(struct wire_place){
                                 address->key, address->caller ? address->caller->key : 0,
                                 address->object, address->offset, address->class, address->call,
                                 address->kind, address->label, address->source.function,
                                 address->source.path, (uint64_t)address->source.line});
    }
}

static void write_process(const struct evidence *evidence, struct frames *frames,
                          const struct process *process, struct link *link)
{
    const char *const *columns = evidence->columns.items;
    uint64_t id = process->facts.id;
    wire_put_node(link, &(struct wire_node){process->node, NULL});
    wire_put_process(link, &process->facts);
    TABLE_EACH (const struct value, value, process->values)
        wire_put_value(link, &(struct wire_value){id, value->address ? value->address->key : 0,
                                                  columns[value->column], value->value,
                                                  (uint64_t)value->experiment, value->coverage,
                                                  (uint64_t)value->calls, value->blind, value->fold,
                                                  value->text});
    TABLE_EACH (const struct table, shares, process->shares) {
        TABLE_EACH (const struct share, share, *shares) {
            if (share->path)
                frames_of(frames, share->path);
            wire_put_share(link,
                           &(struct wire_share){id, share->site, columns[share->column],
                                                share->path ? share->path->key : 0, share->blocked,
                                                share->seconds, share->variance});
        }
    }
    TABLE_EACH (const struct wire_traffic, traffic, process->traffic)
        wire_put_traffic(link, traffic);
    TABLE_EACH (const struct wire_sizes, sizes, process->sizes)
        wire_put_sizes(link, sizes);
    TABLE_EACH (const struct wire_sample, sample, process->samples)
        wire_put_sample(link, sample);
}

static void write_blame(const struct blame *blame, struct link *link)
{
    TABLE_EACH (const struct wire_blame, entry, blame->entries)
        wire_put_blame(link, entry);
    const struct wire_blame *any =
        blame->entries.entries.count ? blame->entries.entries.items->value : NULL;
    for (size_t i = 0; any && i < STRATA; i++)
        if (blame->total[i] != 0)
            wire_put_blame(link, &(struct wire_blame){any->world, any->site, any->pattern, i,
                                                      BLAME_TOTAL, .seconds = blame->total[i]});
}

/* Ranks come first, since their order numbers the steps. */
struct bytes stream_write(const struct evidence *evidence, struct frames *frames,
                          const struct asl_program *program)
{
    struct link link = {.socket = -1};
    for (int i = 0; i < (int)program->pattern_count; i++)
        wire_put_pattern(&link, &(struct wire_pattern){program->patterns[i].name,
                                                       asl_pattern_digest(program, i)});
    for (size_t i = 0; i < evidence->nodes.count; i++) {
        wire_put_node(&link, &(struct wire_node){i, evidence->nodes.items[i].host});
        if (evidence->nodes.items[i].machine.kernel)
            wire_put_machine(&link, &evidence->nodes.items[i].machine);
    }
    if (evidence->watched)
        wire_put_job(&link, &evidence->job);
    TABLE_EACH (const pace_list, paces, evidence->paces)
        VEC_EACH (pace, *paces)
            wire_put_pace(&link, pace);
    write_places(evidence, &link);
    TABLE_EACH (const struct process, process, evidence->ranks)
        write_process(evidence, frames, process, &link);
    TABLE_EACH (const struct process, process, evidence->processes)
        if (!process->facts.world)
            write_process(evidence, frames, process, &link);
    pools_write(evidence, &link);
    TABLE_EACH (const struct blame, blame, evidence->blames)
        write_blame(blame, &link);
    TABLE_EACH (const struct wire_lack, lack, evidence->lacks)
        if (evidence->nodes.count)
            wire_put_lack(&link, lack);
    frames_write(frames, &link);
    return link.out;
}
