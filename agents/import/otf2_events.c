/* Puts OTF2's events into the terms of a replay. */
#ifdef HAVE_OTF2
#include "agents/import/otf2.h"

/* The event is built in its place: a copy of what was just written would stall the processor. */
static inline __attribute__((always_inline)) OTF2_CallbackCode
add(struct stream *stream, OTF2_TimeStamp time, struct event event)
{
    if (stream->batch.count < stream->batch.capacity)
        stream->batch.count++;
    else
        VEC_PUSH(stream->batch, (struct event){0});
    struct event *added = &stream->batch.items[stream->batch.count - 1];
    added->time = (double)(int64_t)(time - stream->archive->origin) * stream->archive->tick;
    added->region = event.region;
    added->bytes = event.bytes;
    added->request = event.request;
    added->peer = event.peer;
    added->tag = event.tag;
    added->number = event.number;
    added->type = event.type;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode add_message(struct stream *stream, OTF2_TimeStamp time,
                                     enum event_type type, uint32_t peer, OTF2_CommRef comm,
                                     uint32_t tag, uint64_t bytes, uint64_t request)
{
    return add(stream, time,
               (struct event){.type = type,
                              .comm = numbered_get(&stream->archive->comms, comm),
                              .peer = (int32_t)peer,
                              .tag = (int32_t)tag,
                              .bytes = bytes,
                              .request = request});
}

static enum shape shape_of(OTF2_CollectiveOp operation)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return SHAPE_Barrier;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return SHAPE_FromRoot;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
        return SHAPE_ToRoot;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return SHAPE_Scan;
    default:
        return SHAPE_AllToAll;
    }
}

/* Nobody waits for the freeing of a handle. */
static OTF2_CallbackCode add_collective(struct stream *stream, OTF2_TimeStamp time,
                                        OTF2_CollectiveOp operation, uint32_t root, uint64_t sent,
                                        uint64_t received, struct event event)
{
    if (operation == OTF2_COLLECTIVE_OP_DESTROY_HANDLE ||
        operation == OTF2_COLLECTIVE_OP_DEALLOCATE ||
        operation == OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE)
        return OTF2_CALLBACK_SUCCESS;
    event.tag = (int32_t)shape_of(operation);
    event.peer = event.tag == SHAPE_FromRoot || event.tag == SHAPE_ToRoot ? (int32_t)root : NO_RANK;
    event.bytes = sent > received ? sent : received;
    if (operation >= OTF2_COLLECTIVE_OP_CREATE_HANDLE && event.number == SERIES_PLAIN)
        event.number = SERIES_HANDLES;
    return add(stream, time, event);
}

static int line_in(const struct archive *archive, const OTF2_AttributeList *attributes)
{
    OTF2_AttributeRef attribute;
    OTF2_Type type;
    OTF2_AttributeValue value;
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i-- > 0;) {
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &attribute, &type, &value);
        const uint32_t *line = type == OTF2_TYPE_SOURCE_CODE_LOCATION
                                   ? table_get(&archive->lines, value.sourceCodeLocationRef)
                                   : NULL;
        if (line)
            return (int)(*line & INT32_MAX);
    }
    return 0;
}

// NOLINTBEGIN(misc-unused-parameters): OTF2 sets the parameters
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define CALLBACK(name, ...)                                                                        \
    static OTF2_CallbackCode name(OTF2_LocationRef location, OTF2_TimeStamp time,                  \
                                  uint64_t position, void *data, OTF2_AttributeList *attributes,   \
                                  __VA_ARGS__)
#define ARCHIVE (((struct stream *)data)->archive)

CALLBACK(on_enter, OTF2_RegionRef region)
{
    return add(
        data, time,
        (struct event){.type = EVENT_ENTER,
                       .region = numbered_get(&ARCHIVE->regions, region),
                       .number = ARCHIVE->lines.entries.count ? line_in(ARCHIVE, attributes) : 0});
}

CALLBACK(on_leave, OTF2_RegionRef region)
{
    struct region *left = numbered_get(&ARCHIVE->regions, region);
    return add(data, time,
               (struct event){.type = left ? EVENT_LEAVE : EVENT_MOMENT, .region = left});
}

CALLBACK(on_send, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes)
{
    return add_message(data, time, EVENT_SEND, peer, comm, tag, bytes, 0);
}

CALLBACK(on_send_start, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes,
         uint64_t request)
{
    return add_message(data, time, EVENT_SEND_START, peer, comm, tag, bytes, request);
}

CALLBACK(on_send_end, uint64_t request)
{
    return add(data, time, (struct event){.type = EVENT_SEND_END, .request = request});
}

CALLBACK(on_post, uint64_t request)
{
    return add(data, time, (struct event){.type = EVENT_POST, .request = request});
}

CALLBACK(on_receive, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes)
{
    return add_message(data, time, EVENT_RECEIVE, peer, comm, tag, bytes, 0);
}

CALLBACK(on_receive_end, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes,
         uint64_t request)
{
    return add_message(data, time, EVENT_RECEIVE_END, peer, comm, tag, bytes, request);
}

CALLBACK(on_cancel, uint64_t request)
{
    return add(data, time, (struct event){.type = EVENT_CANCEL, .request = request});
}

CALLBACK(on_collective, OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,
         uint64_t sent, uint64_t received)
{
    return add_collective(
        data, time, operation, root, sent, received,
        (struct event){.type = EVENT_COLLECTIVE, .comm = numbered_get(&ARCHIVE->comms, comm)});
}

CALLBACK(on_collective_start, uint64_t request)
{
    return add(data, time, (struct event){.type = EVENT_COLLECTIVE_START, .request = request});
}

CALLBACK(on_collective_end, OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,
         uint64_t sent, uint64_t received, uint64_t request)
{
    return add_collective(data, time, operation, root, sent, received,
                          (struct event){.type = EVENT_COLLECTIVE_END,
                                         .comm = numbered_get(&ARCHIVE->comms, comm),
                                         .request = request,
                                         .number = SERIES_REQUESTS});
}

CALLBACK(on_fence, OTF2_CollectiveOp operation, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
         uint32_t root, uint64_t sent, uint64_t received)
{
    struct comm *comm = table_get(&ARCHIVE->windows, window);
    return comm ? add_collective(data, time, operation, root, sent, received,
                                 (struct event){.type = EVENT_COLLECTIVE,
                                                .comm = comm,
                                                .number = SERIES_WINDOWS})
                : OTF2_CALLBACK_SUCCESS;
}

CALLBACK(on_metric, OTF2_MetricRef self, uint8_t count, const OTF2_Type *types,
         const OTF2_MetricValue *values)
{
    const struct metric *metric = table_get(&ARCHIVE->metrics, self);
    for (size_t i = 0; metric && i < metric->count && i < count; i++)
        if (metric->counters[i] >= 0)
            add(data, time,
                (struct event){.type = EVENT_COUNT,
                               .number = metric->counters[i],
                               .bytes = values[i].unsigned_int});
    return OTF2_CALLBACK_SUCCESS;
}

CALLBACK(on_switch, OTF2_MeasurementMode mode)
{
    return add(data, time,
               (struct event){.type = mode == OTF2_MEASUREMENT_OFF ? EVENT_PAUSE : EVENT_RESUME});
}

CALLBACK(on_program_begin, OTF2_StringRef name, uint32_t count, const OTF2_StringRef *arguments)
{
    return add(data, time, (struct event){.type = EVENT_MOMENT});
}

CALLBACK(on_program_end, int64_t status)
{
    return add(data, time, (struct event){.type = EVENT_MOMENT});
}

// NOLINTEND(misc-unused-parameters)

OTF2_EvtReaderCallbacks *otf2_event_callbacks(void)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
#define ON(Record, callback) OTF2_EvtReaderCallbacks_Set##Record##Callback(callbacks, callback)
    ON(Enter, on_enter);
    ON(Leave, on_leave);
    ON(MpiSend, on_send);
    ON(MpiIsend, on_send_start);
    ON(MpiIsendComplete, on_send_end);
    ON(MpiIrecvRequest, on_post);
    ON(MpiRecv, on_receive);
    ON(MpiIrecv, on_receive_end);
    ON(MpiRequestCancelled, on_cancel);
    ON(MpiCollectiveEnd, on_collective);
    ON(NonBlockingCollectiveRequest, on_collective_start);
    ON(NonBlockingCollectiveComplete, on_collective_end);
    ON(RmaCollectiveEnd, on_fence);
    ON(Metric, on_metric);
    ON(MeasurementOnOff, on_switch);
    ON(ProgramBegin, on_program_begin);
    ON(ProgramEnd, on_program_end);
    return callbacks;
}
#endif
