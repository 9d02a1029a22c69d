/* Writes the events of each thread. MPI calls, regions and waits are as measured. The time between
 * them is named after the samples in it or, if it is too short to have one, after the last sample
 * that followed the same site. */
#ifdef HAVE_OTF2
#include "engine/flows.h"
#include "engine/timeline_writer.h"

#include <math.h>
#include <string.h>

enum { DEPTH = 24, SAMPLE_REACH = 30000000 }; /* the nanoseconds that a sample can stand for */

struct mark {
    uint64_t from, to;
    const struct address *address;
    int tid;
    enum mark_kind kind;
};

struct level {
    uint32_t region;
    const struct frame *caller; /* has the line from which it is entered; may be NULL */
};

struct stack {
    struct level levels[DEPTH];
    size_t depth;
};

struct thread {
    struct writer *writer;
    const struct rank *rank;
    OTF2_EvtWriter *out;
    OTF2_AttributeList *attributes;
    const struct mark *sample, *spell, *end; /* the next of each among its marks */
    const struct mark *region;               /* that it is in */
    uint64_t time, after;                    /* of its last event; the key of the last site */
    struct stack stack;
    /* The rank's: sampled paths by `after`, the frames around each site, and the functions' names.
     */
    struct table *habits, *paths, *names;
    struct request_ids ids;
};

static uint64_t time_of(const struct writer *writer, const struct piece_head *head, uint64_t ticks)
{
    return (uint64_t)fmax(
        1e9 * (head->time - writer->origin + (double)(int64_t)(ticks - head->ticks) * head->tick),
        0);
}

static void push(struct stack *stack, uint32_t region, const struct frame *caller)
{
    if (stack->depth < DEPTH)
        stack->levels[stack->depth++] =
            (struct level){region, caller && caller->line ? caller : NULL};
}

/* A function has the line at which the search found most of its time. */
static void push_functions(struct thread *thread, struct stack *stack, struct frame_list path,
                           size_t count)
{
    struct writer *writer = thread->writer;
    for (size_t i = count; i-- > 0;) {
        const struct place *known = table_get(&writer->step->functions, path.items[i].key);
        const struct frame *frame = known ? &known->frame : &path.items[i];
        const char **name = table_ensure(thread->names, frame->key, sizeof *name);
        *name = *name ? *name : frame_name(frame, &writer->model->arena);
        push(stack,
             writer_region(writer,
                           (struct written_region){*name, frame->path, known ? frame->line : 0,
                                                   OTF2_REGION_ROLE_FUNCTION,
                                                   OTF2_PARADIGM_SAMPLING}),
             i + 1 < path.count ? &path.items[i + 1] : NULL);
    }
}

/* The heaviest way to a site, from its own function outwards. */
static struct frame_list way_to(struct thread *thread, const struct address *site)
{
    struct model *model = thread->writer->model;
    struct frame_list *way = table_ensure(thread->paths, site->key, sizeof *way);
    if (way->count)
        return *way;
    struct frame_list own = *way = frames_of(model->frames, site);
    const struct table *callers = evidence_shares(thread->rank->process, site, model->callers);
    double most = 0;
    for (size_t i = 0; callers && i < callers->entries.count; i++) {
        const struct share *share = callers->entries.items[i].value;
        struct frame_list path = share->path ? frames_of(model->frames, share->path) : own;
        if (share->seconds > most && (own.items->foreign || path.items->key == own.items->key)) {
            most = share->seconds;
            *way = path;
        }
    }
    return *way;
}

static uint32_t construct_region(struct thread *thread, const struct address *site,
                                 enum mark_kind kind)
{
    const struct frame *frame = way_to(thread, site).items;
    bool mutex = strstr(site->call, "pthread");
    bool implicit = kind == MARK_BARRIER && strcmp(site->call, "omp parallel") == 0;
    OTF2_RegionRole role = kind == MARK_REGION    ? OTF2_REGION_ROLE_PARALLEL
                           : implicit             ? OTF2_REGION_ROLE_IMPLICIT_BARRIER
                           : kind == MARK_BARRIER ? OTF2_REGION_ROLE_BARRIER
                           : !mutex               ? OTF2_REGION_ROLE_CRITICAL
                                                  : OTF2_REGION_ROLE_WRAPPER;
    return writer_region(thread->writer, (struct written_region){
                                             implicit ? "omp implicit barrier" : site->call,
                                             frame->path, frame->line, role,
                                             mutex ? OTF2_PARADIGM_PTHREAD : OTF2_PARADIGM_OPENMP});
}

/* Within a region, a path starts below the function that has the region. */
static struct stack stack_for(struct thread *thread, struct frame_list path)
{
    struct stack stack = {0};
    size_t count = path.count;
    if (thread->region) {
        struct frame_list way = way_to(thread, thread->region->address);
        push_functions(thread, &stack, way, way.count);
        push(&stack, construct_region(thread, thread->region->address, MARK_REGION), NULL);
        for (count = 0; count < path.count && path.items[count].key != way.items->key;)
            count++;
    }
    push_functions(thread, &stack, path, count);
    return stack;
}

static void move_to(struct thread *thread, const struct stack *stack)
{
    struct stack *open = &thread->stack;
    size_t common = 0;
    while (common < open->depth && common < stack->depth &&
           open->levels[common].region == stack->levels[common].region)
        common++;
    while (open->depth > common)
        OTF2_EvtWriter_Leave(thread->out, NULL, thread->time, open->levels[--open->depth].region);
    for (; open->depth < stack->depth; open->depth++) {
        const struct level *level = &stack->levels[open->depth];
        if (level->caller)
            OTF2_AttributeList_AddSourceCodeLocationRef(thread->attributes, LINE_ATTRIBUTE,
                                                        writer_line(thread->writer, level->caller));
        OTF2_EvtWriter_Enter(thread->out, thread->attributes, thread->time, level->region);
        open->levels[open->depth] = *level;
    }
}

static void stay(struct thread *thread, const struct address *sampled, uint64_t until)
{
    if (until <= thread->time)
        return;
    struct frame_list path =
        sampled ? frames_of(thread->writer->model->frames, sampled) : (struct frame_list){0};
    size_t owner = sampled ? flows_owner(thread->writer->step, path) : 0;
    struct stack stack = stack_for(
        thread, sampled ? (struct frame_list){path.items + owner, path.count - owner} : path);
    move_to(thread, &stack);
    thread->time = until;
}

static void fill(struct thread *thread, uint64_t until)
{
    for (; thread->sample < thread->end && thread->sample->from <= until; thread->sample++) {
        const struct mark *sample = thread->sample;
        if (sample->kind != MARK_SAMPLE || sample->from < thread->time)
            continue;
        stay(thread, NULL, sample->from > SAMPLE_REACH ? sample->from - SAMPLE_REACH : 0);
        stay(thread, sample->address, sample->from);
        table_put(thread->habits, thread->after, (void *)sample->address);
    }
    stay(thread, table_get(thread->habits, thread->after),
         until < thread->time + SAMPLE_REACH ? until : thread->time + SAMPLE_REACH);
    stay(thread, NULL, until);
}

static void enter_site(struct thread *thread, const struct address *site, uint32_t region)
{
    struct frame_list way = way_to(thread, site);
    const struct frame *own = frames_of(thread->writer->model->frames, site).items;
    struct stack stack = stack_for(thread, way);
    stack.depth -= stack.depth == DEPTH;
    push(&stack, region, own->foreign ? way.items : own);
    move_to(thread, &stack);
}

static void leave_site(struct thread *thread, const struct address *site)
{
    OTF2_EvtWriter_Leave(thread->out, NULL, thread->time,
                         thread->stack.levels[--thread->stack.depth].region);
    thread->after = site->key;
}

static void end_region(struct thread *thread)
{
    fill(thread, thread->region->to);
    struct frame_list way = way_to(thread, thread->region->address);
    thread->after = ~thread->region->address->key;
    thread->region = NULL;
    struct stack stack = stack_for(thread, way);
    move_to(thread, &stack);
}

/* Writes all but MPI calls up to that moment. */
static void advance(struct thread *thread, uint64_t until)
{
    for (; thread->spell < thread->end && thread->spell->from <= until; thread->spell++) {
        const struct mark *spell = thread->spell;
        if (spell->kind == MARK_SAMPLE)
            continue;
        if (thread->region && (spell->kind == MARK_REGION || spell->from > thread->region->to))
            end_region(thread);
        fill(thread, spell->from);
        if (spell->kind == MARK_REGION) {
            thread->region = spell;
            thread->after = spell->address->key + 1;
            struct stack stack = stack_for(thread, (struct frame_list){0});
            move_to(thread, &stack);
            continue;
        }
        enter_site(thread, spell->address, construct_region(thread, spell->address, spell->kind));
        thread->time = spell->to > thread->time ? spell->to : thread->time;
        leave_site(thread, spell->address);
    }
    if (thread->region && thread->region->to <= until)
        end_region(thread);
    fill(thread, until);
}

static void write_call(struct thread *thread, const struct piece_head *head,
                       const struct piece_call *first, size_t count)
{
    static const OTF2_RegionRole roles[KIND_COUNT] = {
        OTF2_REGION_ROLE_FUNCTION, OTF2_REGION_ROLE_FUNCTION, OTF2_REGION_ROLE_POINT2POINT,
        OTF2_REGION_ROLE_FUNCTION, OTF2_REGION_ROLE_FUNCTION, OTF2_REGION_ROLE_COLL_OTHER,
        OTF2_REGION_ROLE_RMA,      OTF2_REGION_ROLE_FILE_IO};
    struct writer *writer = thread->writer;
    const struct address *site = table_get(&writer->model->evidence->addresses, first->site);
    if (!site || !site->call)
        return;
    advance(thread, time_of(writer, head, first->record.enter));
    enter_site(thread, site,
               writer_region(writer, (struct written_region){site->call, .role = roles[site->kind],
                                                             .paradigm = OTF2_PARADIGM_MPI}));
    for (int at_end = 0; at_end < 2; at_end++) {
        uint64_t leave = time_of(writer, head, first->record.leave);
        thread->time = at_end && leave > thread->time ? leave : thread->time;
        for (size_t i = 0; i < count; i++)
            timeline_write_transfer(writer, thread->out, &thread->ids, site, &first[i].record,
                                    thread->rank->number, at_end, thread->time);
    }
    leave_site(thread, site);
}

static void write_calls(struct thread *thread, const offset_list *pieces, int tid)
{
    VEC_EACH (offset, *pieces) {
        struct piece_head head;
        struct piece_call *calls = spool_read(thread->writer->spool, *offset, PIECE_CALLS, &head);
        for (size_t i = 0, first = 0; calls && i < head.count; i++) {
            first = calls[i].record.flags & RECORD_FIRST ? i : first;
            if (calls[i].record.flags & RECORD_LAST && calls[i].tid == tid &&
                calls[first].record.enter == calls[i].record.enter)
                write_call(thread, &head, calls + first, i + 1 - first);
        }
        free(calls);
    }
}

/* A region comes before the waits in it. */
static int compare_marks(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    if (a->tid != b->tid || a->from != b->from)
        return a->tid != b->tid    ? (a->tid > b->tid) - (a->tid < b->tid)
               : a->from > b->from ? 1
                                   : -1;
    return (int)a->kind - (int)b->kind;
}

struct survey {
    VEC(struct mark) marks;
    struct table threads; /* for each id, whether it makes MPI calls */
    int master;
};

static void survey_piece(const struct writer *writer, off_t offset, struct survey *survey)
{
    struct piece_head head;
    struct piece_call *calls = spool_read(writer->spool, offset, PIECE_CALLS, &head);
    struct piece_mark *marks = calls ? NULL : spool_read(writer->spool, offset, PIECE_MARKS, &head);
    for (size_t i = 0; calls && i < head.count; i++)
        *(bool *)table_ensure(&survey->threads, (uint64_t)calls[i].tid, sizeof(bool)) = true;
    survey->master = calls || marks ? head.master : survey->master;
    for (size_t i = 0; marks && i < head.count; i++) {
        const struct address *address =
            table_get(&writer->model->evidence->addresses, marks[i].place);
        if (!address || (marks[i].kind != MARK_SAMPLE && !address->call))
            continue;
        VEC_PUSH(survey->marks, (struct mark){time_of(writer, &head, marks[i].from),
                                              time_of(writer, &head, marks[i].to), address,
                                              marks[i].tid, (enum mark_kind)marks[i].kind});
        table_ensure(&survey->threads, (uint64_t)marks[i].tid, sizeof(bool));
    }
    free(calls);
    free(marks);
}

static void write_thread(struct thread thread, const struct survey *survey,
                         const offset_list *pieces, int tid, uint64_t index)
{
    struct writer *writer = thread.writer;
    const struct wire_process *facts = &thread.rank->process->facts;
    const struct mark *first = survey->marks.items, *last = first;
    VEC_EACH (mark, survey->marks) {
        first += mark->tid < tid;
        last += mark->tid <= tid;
    }
    thread.sample = thread.spell = first;
    thread.end = last;
    struct written_thread written = {thread.rank->index, index << 32 | thread.rank->index, 0};
    uint64_t start = (uint64_t)(1e9 * (facts->started - writer->origin)),
             end = start + (uint64_t)(1e9 * (facts->lifetime + facts->paused));
    thread.out = OTF2_Archive_GetEvtWriter(writer->archive, written.id);
    if (!thread.out)
        return;
    thread.time = start;
    if (!index)
        OTF2_EvtWriter_ProgramBegin(thread.out, NULL, start, 0, 0, NULL);
    const bool *calls = table_get(&survey->threads, (uint64_t)tid);
    if (calls && *calls)
        write_calls(&thread, pieces, tid);
    advance(&thread, end);
    move_to(&thread, &(struct stack){0});
    if (!index)
        OTF2_EvtWriter_ProgramEnd(thread.out, NULL, thread.time, OTF2_UNDEFINED_INT64);
    writer->end = thread.time > writer->end ? thread.time : writer->end;
    OTF2_EvtWriter_GetNumberOfEvents(thread.out, &written.events);
    OTF2_Archive_CloseEvtWriter(writer->archive, thread.out);
    VEC_PUSH(writer->threads, written);
    table_free_values(&thread.ids.batches);
}

void timeline_write_rank(struct writer *writer, const struct rank *rank)
{
    static const offset_list none;
    const offset_list *pieces = spool_pieces(writer->spool, rank->process);
    pieces = pieces ? pieces : &none;
    struct survey survey = {0};
    VEC_EACH (offset, *pieces)
        survey_piece(writer, *offset, &survey);
    VEC_SORT(survey.marks, compare_marks);
    struct table habits = {0}, paths = {0}, names = {0};
    struct thread thread = {
        writer,          rank,           .attributes = OTF2_AttributeList_New(), .habits = &habits,
        .paths = &paths, .names = &names};
    uint64_t index = 0;
    write_thread(thread, &survey, pieces, survey.master, index++);
    VEC_EACH (entry, survey.threads.entries)
        if ((int)entry->key != survey.master)
            write_thread(thread, &survey, pieces, (int)entry->key, index++);
    OTF2_AttributeList_Delete(thread.attributes);
    table_free(&habits);
    table_free_values(&paths);
    table_free_values(&names);
    table_free_values(&survey.threads);
    VEC_FREE(survey.marks);
}
#endif
