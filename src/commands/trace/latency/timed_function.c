#include "commands/trace/latency/timed_function.h"

enum { MOST_SLOW_CALLS = 10000 };

void timed_call_clear(TimedCall *call)
{
    g_clear_pointer(&call->callers, g_array_unref);
}

TimedFunction *timed_function_new(const char *name, TimedKind kind)
{
    TimedFunction *function = g_new0(TimedFunction, 1);
    function->name = g_strdup(name);
    function->kind = kind;
    function->slowest = ARRAY_OF(TimedCall);
    g_array_set_clear_func(function->slowest, (GDestroyNotify)timed_call_clear);
    return function;
}

void timed_function_free(TimedFunction *function)
{
    g_array_unref(function->slowest);
    g_free(function->name);
    g_free(function);
}

static int compare_longest_first(const void *a, const void *b)
{
    return COMPARE(((const TimedCall *)b)->duration, ((const TimedCall *)a)->duration);
}

static void trim(TimedFunction *function, u64 least)
{
    GArray *calls = function->slowest;
    g_array_sort(calls, compare_longest_first);
    if (calls->len > MOST_SLOW_CALLS)
        least = MAX(least, g_array_index(calls, TimedCall, MOST_SLOW_CALLS).duration + 1);
    function->least_kept = MAX(function->least_kept, least);
    guint kept = calls->len;
    while (kept && g_array_index(calls, TimedCall, kept - 1).duration < function->least_kept)
        kept--;
    g_array_set_size(calls, kept);
}

void timed_function_add(TimedFunction *function, TimedCall call)
{
    durations_add(&function->durations, call.duration);
    if (call.callers)
        g_array_append_val(function->slowest, call);
    if (function->slowest->len >= 2 * MOST_SLOW_CALLS)
        trim(function, 0);
}

/* A fixed share of the calls would mix the usual with the slow whenever those are rarer than that.
 * So draw the line halfway between the two, on a logarithmic scale. */
static u64 least_outstanding(const Durations *durations)
{
    const double usual = (double)durations_percentile(durations, 50),
                 slow = (double)durations_tail_mean(durations);
    return MIN((u64)sqrt(usual * slow), durations->stats.most);
}

void timed_function_keep_slow(TimedFunction *function, u64 least)
{
    trim(function, least ?: least_outstanding(&function->durations));
}
