#include "commands/ftrace/event_pairs.h"

#include "commands/ftrace/raw_events.h"
#include "system/tracefs.h"

enum { START, END, ENDS };

typedef struct {
    u64 time;
    u64 type; /* 0 where events were lost */
    int thread;
} TracepointHit;

typedef struct {
    RawEvents *events;
    u64 types[ENDS];
    GArray *hits;       /* that wait to be put in order */
    u64 latest;         /* of those */
    GHashTable *starts; /* times, by thread */
    FtraceHistogram *histogram;
} Pairing;

static void note_hit(void *context, u64 time, Bytes raw)
{
    Pairing *pairing = context;
    const RawEvents *events = pairing->events;
    /* Every CPU's idle thread has the id 0. */
    const int thread = (int)trace_field_number(&events->tid, raw) ?: -(int)events->cpu_index;
    ARRAY_ADD(TracepointHit, pairing->hits, .time = time,
              .type = trace_field_number(&events->type, raw), .thread = thread);
    pairing->latest = MAX(pairing->latest, time);
}

/* One tracepoint may be both ends, for the time between its hits. */
static void pair(Pairing *pairing, const TracepointHit *hit)
{
    void *thread = GINT_TO_POINTER(hit->thread);
    const u64 *start = g_hash_table_lookup(pairing->starts, thread);
    if (!hit->type)
        g_hash_table_remove_all(pairing->starts);
    if (hit->type == pairing->types[END] && start) {
        ftrace_histogram_add(pairing->histogram, time_between(*start, hit->time));
        g_hash_table_remove(pairing->starts, thread);
    }
    if (hit->type == pairing->types[START])
        g_hash_table_insert(pairing->starts, thread, g_memdup2(&hit->time, sizeof hit->time));
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const TracepointHit *)a)->time, ((const TracepointHit *)b)->time);
}

static void pair_until(Pairing *pairing, u64 time)
{
    GArray *hits = pairing->hits;
    array_sort_if_needed(hits, compare_times);
    const guint count = (guint)UPPER_BOUND(TracepointHit, time, hits->data, hits->len, time);
    for (guint i = 0; i < count; i++)
        pair(pairing, &g_array_index(hits, TracepointHit, i));
    if (count)
        g_array_remove_range(hits, 0, count);
}

/* A thread may change CPUs between the two. After a round of all CPUs, nothing can still come that
 * is earlier than what the round before it read. */
static DrainResult drain(void *context)
{
    Pairing *pairing = context;
    const u64 watermark = pairing->latest;
    raw_events_read(pairing->events, note_hit, pairing);
    pair_until(pairing, watermark);
    return DRAIN_CAUGHT_UP;
}

static bool enable(Tracer *tracer, const char *typed, u64 *type, GError **error)
{
    const char *colon = strchr(typed, ':');
    g_autofree char *system = colon ? g_strndup(typed, (size_t)(colon - typed)) : g_strdup("*");
    g_autoptr(GPtrArray) found =
        tracefs_find_events(tracer->tracefs, system, colon ? colon + 1 : typed);
    if (found->len != 1)
        return fail(error, ERROR_NOT_FOUND,
                    "%s tracepoint matches '%s' (see 'perch list tracepoint')",
                    found->len ? "more than one" : "no", typed);
    char *name = found->pdata[0];
    *type = raw_event_type(tracer->tracefs, name);
    g_autofree char *file = g_strdup_printf("events/%s/enable", g_strdelimit(name, ":", '/'));
    return tracer_set(tracer, SETTING_OWN, file, "1", error);
}

bool event_pairs_time(Invocation *invocation, FtraceOptions *options, char *const *names,
                      FtraceHistogram *histogram, GError **error)
{
    g_auto(FtraceRun) run = {0};
    g_auto(RawEvents) events = {0};
    g_autoptr(GArray) hits = ARRAY_OF(TracepointHit);
    g_autoptr(GHashTable) starts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Pairing pairing = {.events = &events, .hits = hits, .starts = starts, .histogram = histogram};
    options->tracer = NO_TRACER;
    /* The usual clock is each CPU's own. */
    if (!ftrace_run_open(&run, invocation, options, error) ||
        !tracer_set(&run.tracer, SETTING_OWN, "trace_clock", "mono", error) ||
        !enable(&run.tracer, names[START], &pairing.types[START], error) ||
        !enable(&run.tracer, names[END], &pairing.types[END], error) ||
        !raw_events_open(&events, &run, error) || !ftrace_run_to_end(&run, drain, &pairing, error))
        return false;
    pair_until(&pairing, UINT64_MAX);
    histogram->lost = run.lost;
    return true;
}
