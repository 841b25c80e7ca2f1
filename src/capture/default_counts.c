#include "capture/default_counts.h"

#include "kernel/syscall.h"

/* Few processors have these, so where they are absent they are not mentioned. */
static bool add_stalls(EventList *list, GError **error)
{
    const Attr frontend = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_STALLED_CYCLES_FRONTEND};
    const Attr backend = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_STALLED_CYCLES_BACKEND};
    return (event_probe(frontend) ||
            event_list_parse(list, "stalled-cycles-frontend", PARSE_USUAL, error)) &&
           (event_probe(backend) ||
            event_list_parse(list, "stalled-cycles-backend", PARSE_USUAL, error));
}

bool default_counts_add(EventList *list, bool of_whole_cpus, GError **error)
{
    return event_list_parse(list, of_whole_cpus ? "cpu-clock" : "task-clock", PARSE_USUAL, error) &&
           event_list_parse(list, "context-switches,cpu-migrations,page-faults,cycles", PARSE_USUAL,
                            error) &&
           add_stalls(list, error) &&
           event_list_parse(list, "instructions,branches,branch-misses", PARSE_USUAL, error);
}

bool detailed_counts_add(EventList *list, unsigned detail, GError **error)
{
    static const char *const levels[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
         "iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    for (size_t i = 0; i < MIN(detail, G_N_ELEMENTS(levels)); i++)
        if (!event_list_parse(list, levels[i], PARSE_USUAL, error))
            return false;
    return true;
}
