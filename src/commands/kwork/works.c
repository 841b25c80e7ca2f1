#include "commands/kwork/works.h"

#include "base/text.h"
#include "fields/time_ranges.h"

const char *const work_class_names[] = {"irq", "softirq", "workqueue", "sched", NULL};

typedef enum { STAGE_RAISE = 1, STAGE_ENTRY, STAGE_EXIT, STAGES } Stage;
enum { FIELD_ID, FIELD_NAME };

#define KIND(class, stage) ((class) * STAGES + (stage))

static const TraceSpec specs[] = {
    {"irq:irq_handler_entry", KIND(WORK_IRQ, STAGE_ENTRY), {"irq", "name"}},
    {"irq:irq_handler_exit", KIND(WORK_IRQ, STAGE_EXIT), {"irq"}},
    {"irq:softirq_raise", KIND(WORK_SOFTIRQ, STAGE_RAISE), {"vec"}},
    {"irq:softirq_entry", KIND(WORK_SOFTIRQ, STAGE_ENTRY), {"vec"}},
    {"irq:softirq_exit", KIND(WORK_SOFTIRQ, STAGE_EXIT), {"vec"}},
    {"workqueue:workqueue_activate_work", KIND(WORK_QUEUED, STAGE_RAISE), {"work"}},
    {"workqueue:workqueue_execute_start", KIND(WORK_QUEUED, STAGE_ENTRY), {"work", "function"}},
    {"workqueue:workqueue_execute_end", KIND(WORK_QUEUED, STAGE_EXIT), {"work"}},
    {"sched:sched_switch", KIND(WORK_SCHED, STAGE_ENTRY)},
    {0},
};

char *work_class_list(u64 classes)
{
    GString *list = g_string_new(NULL);
    for (WorkClass class = 0; class < WORK_CLASSES; class ++)
        if (classes & BIT(class))
            g_string_append_printf(list, list->len ? ",%s" : "%s", work_class_names[class]);
    return g_string_free(list, false);
}

GPtrArray *work_tracepoints(u64 classes)
{
    GPtrArray *names = g_ptr_array_new();
    for (const TraceSpec *spec = specs; spec->tracepoint; spec++)
        if (classes & BIT(spec->kind / STAGES))
            g_ptr_array_add(names, (char *)spec->tracepoint);
    g_ptr_array_add(names, NULL);
    return names;
}

u64 work_classes_recorded(const Session *session)
{
    u64 classes = 0;
    for (const TraceSpec *spec = specs; spec->tracepoint; spec++)
        if (spec->kind % STAGES == STAGE_ENTRY && session_has_tracepoint(session, spec->tracepoint))
            classes |= BIT(spec->kind / STAGES);
    return classes;
}

typedef struct {
    u64 time; /* 0 once it has run */
    u64 losses;
    const char *stack;
} Raise;

typedef struct {
    WorkRun run; /* without a work once it has ended */
    u64 losses;
    bool is_admitted;
} OpenRun;

typedef struct {
    const WorkQuery *query;
    Works works;
    InternTable *raises, *open_runs;
    GArray *irq_times; /* u64: the sum so far, by CPU */
    GString *key;
    u64 losses; /* How often samples were lost. What began before a loss may have ended in it. */
} Tracker;

/* The numbers of softirqs are the kernel's own affair, and only it knows its functions' addresses.
 * So both names come from the print format. */
static char *name_of(WorkClass class, const TraceHit *hit)
{
    if (class == WORK_IRQ) {
        const Bytes name = trace_field_text(&hit->binding->fields[FIELD_NAME], hit->sample->raw);
        return g_strndup(name.size ? (const char *)name.data : "", name.size);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    tracepoint_print(hit->binding->tracepoint, hit->sample->raw, text);
    const char *marker = class == WORK_SOFTIRQ ? "action=" : "function ";
    const char *found = strstr(text->str, marker);
    if (found)
        return g_strndup(found + strlen(marker), strcspn(found + strlen(marker), " ]"));
    return class == WORK_SOFTIRQ ? g_strdup("[unknown]")
                                 : g_strdup_printf("0x%" PRIx64, hit_number(hit, FIELD_NAME));
}

static const Work *work_of(Tracker *tracker, WorkClass class, const TraceHit *hit)
{
    Works *works = &tracker->works;
    const u64 ids[] = {class, hit_number(hit, class == WORK_QUEUED ? FIELD_NAME : FIELD_ID)};
    GString *key = g_string_truncate(tracker->key, 0);
    text_bytes(key, ids, sizeof ids);
    /* Several handlers can share an IRQ. */
    const Bytes handler =
        class == WORK_IRQ ? trace_field_text(&hit->binding->fields[FIELD_NAME], hit->sample->raw)
                          : (Bytes){0};
    if (handler.size)
        text_bytes(key, handler.data, handler.size);
    Work *work = intern(works->works, key->str, key->len);
    if (work->name)
        return work;
    g_autofree char *name = name_of(class, hit);
    g_autofree char *label =
        class == WORK_QUEUED
            ? g_strconcat("(w)", name, NULL)
            : g_strdup_printf("%s%s:%d", class == WORK_SOFTIRQ ? "(s)" : "", name, (i32)ids[1]);
    *work = (Work){.index = intern_values(works->works)->len - 1,
                   .class = class,
                   .number = class == WORK_QUEUED ? -1 : (i32)ids[1],
                   .name = text_printable(&works->arena, name),
                   .label = text_printable(&works->arena, label)};
    return work;
}

static const char *stack_of(const Tracker *tracker, const TraceHit *hit)
{
    CallerNames *callers = tracker->query->callers;
    return callers ? caller_names_text(callers, hit->worker) : NULL;
}

/* A softirq is pending on one CPU, but a work may be queued from any. */
static Raise *raise_of(const Tracker *tracker, WorkClass class, const TraceHit *hit)
{
    const u64 key[] = {class, hit_number(hit, FIELD_ID),
                       class == WORK_QUEUED ? 0 : (u64)hit->sample->cpu};
    return intern(tracker->raises, key, sizeof key);
}

/* A work stays with its thread, which may sleep and migrate. Interrupts stay on their CPU. */
static OpenRun *open_run_of(const Tracker *tracker, WorkClass class, const TraceHit *hit)
{
    const u64 key[] = {class, hit_number(hit, FIELD_ID),
                       class == WORK_QUEUED ? (u64)hit->task : (u64)hit->sample->cpu};
    return intern(tracker->open_runs, key, sizeof key);
}

static void add_raise(const Tracker *tracker, WorkClass class, const TraceHit *hit)
{
    Raise *raise = raise_of(tracker, class, hit);
    /* Raising a pending softirq changes nothing. A work is queued again only if it was cancelled.
     */
    if (class == WORK_QUEUED || !raise->time || raise->losses != tracker->losses)
        *raise = (Raise){
            .time = hit->sample->time, .losses = tracker->losses, .stack = stack_of(tracker, hit)};
}

static void begin_run(Tracker *tracker, WorkClass class, const TraceHit *hit)
{
    const u32 cpu = (u32)hit->sample->cpu;
    Raise *raise = raise_of(tracker, class, hit);
    const bool was_raised = raise->time && raise->losses == tracker->losses;
    OpenRun *open = open_run_of(tracker, class, hit);
    tracker->works.unmatched += open->run.work && open->is_admitted;
    *open = (OpenRun){.run = {.work = work_of(tracker, class, hit),
                              .cpu = cpu,
                              .raised_at = was_raised ? raise->time : 0,
                              .start = hit->sample->time,
                              .in_irqs = *ARRAY_SLOT(u64, tracker->irq_times, cpu),
                              .stack = was_raised ? raise->stack : stack_of(tracker, hit)},
                      .losses = tracker->losses,
                      .is_admitted = hit->is_selected};
    raise->time = 0;
}

static void end_run(Tracker *tracker, WorkClass class, const TraceHit *hit)
{
    const WorkQuery *query = tracker->query;
    OpenRun *open = open_run_of(tracker, class, hit);
    WorkRun run = open->run;
    open->run.work = NULL;
    if (!run.work || open->losses != tracker->losses) {
        tracker->works.unmatched += hit->is_selected;
        return;
    }
    u64 *irq_time = ARRAY_SLOT(u64, tracker->irq_times, run.cpu);
    run.end = MAX(hit->sample->time, run.start);
    run.in_irqs = class == WORK_SOFTIRQ ? *irq_time - run.in_irqs : 0;
    run.by = hit;
    *irq_time += class == WORK_IRQ ? run.end - run.start : 0;
    if (open->is_admitted && (!query->name || str_equal(query->name, run.work->name) ||
                              str_equal(query->name, run.work->label)))
        query->on_run(query->context, &run);
}

static void handle_hit(void *context, const TraceHit *hit)
{
    Tracker *tracker = context;
    const WorkClass class = (WorkClass)(hit->kind / STAGES);
    tracker->works.first = tracker->works.first ?: hit->sample->time;
    tracker->works.last = hit->sample->time;
    if (class == WORK_SCHED || !(tracker->query->classes & BIT(class)) || hit->sample->cpu < 0 ||
        hit->sample->cpu >= MOST_CPUS)
        return;
    if (hit->kind % STAGES == STAGE_RAISE)
        add_raise(tracker, class, hit);
    else if (hit->kind % STAGES == STAGE_ENTRY)
        begin_run(tracker, class, hit);
    else
        end_run(tracker, class, hit);
}

static void handle_loss(void *tracker)
{
    ((Tracker *)tracker)->losses++;
}

Works works_read(const WorkQuery *query)
{
    g_autoptr(InternTable) raises = intern_table_new(sizeof(Raise)),
                           open_runs = intern_table_new(sizeof(OpenRun));
    g_autoptr(GArray) irq_times = ARRAY_OF(u64);
    g_autoptr(GString) key = g_string_new(NULL);
    Tracker tracker = {.query = query,
                       .works.works = intern_table_new(sizeof(Work)),
                       .raises = raises,
                       .open_runs = open_runs,
                       .irq_times = irq_times,
                       .key = key};
    catalog_set_detail(query->session->catalog, DETAIL_SYMBOLS);
    tracepoint_pass_run(query->session, &(TracepointPass){.specs = specs,
                                                          .filter = query->filter,
                                                          .context = &tracker,
                                                          .on_hit = handle_hit,
                                                          .on_loss = handle_loss,
                                                          .also_visit = query->also_visit});
    FOR_EACH_POINTER(OpenRun, open, intern_values(open_runs))
        tracker.works.unmatched += open->run.work && open->is_admitted;
    return tracker.works;
}

void works_clear(Works *works)
{
    g_clear_pointer(&works->works, intern_table_free);
    arena_clear(&works->arena);
}

u64 admitted_length(const Filter *filter, u64 start, u64 end)
{
    if (!filter->times)
        return time_between(start, end);
    u64 length = 0;
    FOR_EACH(TimeRange, range, filter->times)
        length += time_between(MAX(start, range->first), MIN(end, range->last));
    return length;
}
