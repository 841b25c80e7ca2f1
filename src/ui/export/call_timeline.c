#include "ui/export/call_timeline.h"

#include "engine/driver.h"
#include "fields/place.h"
#include "fields/place_text.h"
#include "ui/export/trace_events.h"
#include "ui/recording/synthesized_text.h"

typedef struct {
    u64 start;
    const char *name; /* as JSON; equal names are one pointer */
    u32 depth;
} OpenSlice;

typedef struct {
    ThreadId id;
    GArray *open;  /* outermost first */
    guint written; /* how many of them have had their starts written */
    u64 time;      /* of its last branch */
} ThreadSlices;

typedef struct {
    const Filter *filter;
    TraceEvents events;
    u64 shortest, most_open;
    InternTable *threads;
    InternTable *targets; /* the name of each frame's function */
    InternTable *names;
    const char *untraced;
} Timeline;

bool call_timeline_is_possible(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (attr_lists_branches(&event->attr) && attr_has_flow_detail(&event->attr))
            return true;
    return false;
}

static const char *function_name(Timeline *timeline, const Catalog *catalog, Frame frame)
{
    const char **known = intern(timeline->targets, &frame, sizeof frame);
    if (*known)
        return *known;
    const Location *location = frame_locate(&frame, catalog);
    const Symbol *function = location_function(location);
    const char *binary = location->binary->short_name;
    g_autoptr(GString) json = g_string_new(NULL);
    json_text_value(json, function ? json_string(function->name)
                          : location->unnamed_start
                              ? json_sprintf("%s+0x%" PRIx64, binary, location->unnamed_start)
                              : json_sprintf("[unknown] in %s", binary));
    return *known = (const char *)intern_key(timeline->names,
                                             intern(timeline->names, json->str, json->len))
                        .data;
}

static GString *begin_event(Timeline *timeline, char phase, const ThreadSlices *thread, u64 time)
{
    GString *out = trace_event_begin(&timeline->events, phase, thread->id.pid, thread->id.tid);
    json_text_time(out, time, US_DECIMALS);
    return out;
}

/* A slice's start waits until it is known to be long enough. */
static void end_slice(Timeline *timeline, ThreadSlices *thread, u64 time)
{
    const guint count = thread->open->len;
    const OpenSlice *slices = (const OpenSlice *)thread->open->data;
    if (time - slices[count - 1].start >= timeline->shortest && count <= timeline->most_open) {
        for (; thread->written < count; thread->written++) {
            const OpenSlice *slice = &slices[thread->written];
            GString *out = begin_event(timeline, 'B', thread, slice->start);
            text_add(out, ",\"name\":");
            text_add(out, slice->name);
            trace_event_end(&timeline->events);
        }
        begin_event(timeline, 'E', thread, time);
        trace_event_end(&timeline->events);
        thread->written--;
    }
    g_array_set_size(thread->open, count - 1);
}

static const OpenSlice *innermost(const ThreadSlices *thread)
{
    return thread->open->len ? &g_array_index(thread->open, OpenSlice, thread->open->len - 1)
                             : NULL;
}

static void end_slices(Timeline *timeline, ThreadSlices *thread, u32 depth)
{
    while (innermost(thread) && innermost(thread)->depth >= depth)
        end_slice(timeline, thread, thread->time);
}

static ThreadSlices *thread_of(Timeline *timeline, const Worker *worker)
{
    const Sample *sample = &worker->sample;
    const i64 key = traced_thread_key(sample->tid, sample->cpu);
    ThreadSlices *thread = intern(timeline->threads, &key, sizeof key);
    if (thread->open)
        return thread;
    /* Every CPU has an idle task, and each needs a row. */
    *thread = (ThreadSlices){
        .id = {.pid = sample->pid, .tid = sample->tid > 0 ? sample->tid : CPUS_PID + sample->cpu},
        .open = ARRAY_OF(OpenSlice)};
    g_autoptr(GString) name = g_string_new(NULL);
    comm_write(worker->stacks.thread.comm, sample->tid, name);
    trace_events_name_thread(&timeline->events, thread->id.pid, thread->id.tid, name->str);
    return thread;
}

/* After a branch, the slice at its depth is of its target's function. So a jump to another function
 * ends one slice and starts the next. */
static void take_branch(Timeline *timeline, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const FlowDetail detail =
        flow_detail_of(&worker->event->attr, sample, worker->current->record.swap);
    ThreadSlices *thread = thread_of(timeline, worker);
    const char *name =
        !sample->address
            ? timeline->untraced
            : function_name(timeline, worker->session->catalog,
                            stack_reader_frame_anywhere(&worker->stacks, sample->address));
    thread->time = MAX(thread->time, sample->time);
    end_slices(timeline, thread, detail.depth + 1);
    const OpenSlice *last = innermost(thread);
    if (last && last->depth == detail.depth && last->name == name)
        return;
    end_slices(timeline, thread, detail.depth);
    ARRAY_ADD(OpenSlice, thread->open, .start = thread->time, .name = name, .depth = detail.depth);
}

/* What the thread did after its last branch is not known. */
static void take_gap(Timeline *timeline, const Record *record)
{
    const TraceErrorBody error = trace_error_decode(record);
    const i64 key = traced_thread_key(error.tid, error.cpu);
    ThreadSlices *thread = intern_find(timeline->threads, &key, sizeof key);
    if (thread)
        end_slices(timeline, thread, 0);
}

static void visit(void *context, Worker *worker)
{
    Timeline *timeline = context;
    const Record *record = &worker->current->record;
    const Attr *attr = &worker->event->attr;
    if (record->type == RECORD_AUXTRACE_ERROR)
        take_gap(timeline, record);
    else if (record->type == PERF_RECORD_SAMPLE && attr_lists_branches(attr) &&
             attr_has_flow_detail(attr) &&
             filter_selects_sample(timeline->filter, worker->event, &worker->sample,
                                   worker->stacks.thread.comm))
        take_branch(timeline, worker);
}

static bool goes_on(void *context, G_GNUC_UNUSED Worker *worker)
{
    return !((const Timeline *)context)->events.terminal->write_error;
}

bool call_timeline_write(Session *session, const Filter *filter, const Conversion *conversion)
{
    g_autoptr(InternTable) threads = intern_table_new(sizeof(ThreadSlices));
    g_autoptr(InternTable) targets = intern_table_new(sizeof(char *));
    g_autoptr(InternTable) names = intern_table_new(0);
    Timeline timeline = {
        .filter = filter,
        .shortest = conversion->shortest_slice == SLICES_THAT_FIT ? 0 : conversion->shortest_slice,
        .most_open = session->options.max_stack ?: UINT64_MAX,
        .threads = threads,
        .targets = targets,
        .names = names,
        .untraced = "\"" UNTRACED_NAME "\""};
    trace_events_init(&timeline.events, conversion->terminal);
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    drive_ordered(session, &(Visitor){.context = &timeline,
                                      .visit = visit,
                                      .flush = goes_on,
                                      .wants_every_record = true,
                                      .is_sequential = true});
    FOR_EACH_POINTER(ThreadSlices, thread, intern_values(threads)) {
        end_slices(&timeline, thread, 0);
        g_array_unref(thread->open);
    }
    const bool has_branches = intern_values(threads)->len;
    if (has_branches)
        trace_events_finish(&timeline.events, conversion->note,
                            "--min-slice, --max-stack, --time or --tid");
    trace_events_clear(&timeline.events);
    return has_branches;
}
