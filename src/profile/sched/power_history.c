#include "profile/sched/power_history.h"

static void free_spans(void *spans)
{
    if (spans)
        g_array_unref(spans);
}

PowerHistory *power_history_new(void)
{
    return g_ptr_array_new_with_free_func(free_spans);
}

void power_history_add(PowerHistory *history, u64 cpu, u64 time, u32 value)
{
    if (cpu >= MOST_CPUS)
        return;
    g_ptr_array_set_size(history, (int)MAX(history->len, cpu + 1));
    GArray *spans = history->pdata[cpu] = history->pdata[cpu] ?: ARRAY_OF(PowerSpan);
    PowerSpan *last = spans->len ? &g_array_index(spans, PowerSpan, spans->len - 1) : NULL;
    if (last && !last->end && last->value == value)
        return;
    if (last && !last->end)
        last->end = MAX(time, last->start);
    if (value != POWER_EVENT_EXIT)
        ARRAY_ADD(PowerSpan, spans, .start = time, .value = value);
}
