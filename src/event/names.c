#include "event/names.h"

#include <linux/hw_breakpoint.h>

typedef struct {
    u32 type;
    u64 config;
    const char *name, *alias;
} NamedEvent;

static const NamedEvent named_events[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles", "cpu-cycles"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, "cache-references", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "cache-misses", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches", "branch-instructions"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "branch-misses", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, "bus-cycles", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend",
     "idle-cycles-frontend"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "stalled-cycles-backend",
     "idle-cycles-backend"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "page-faults", "faults"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, "context-switches", "cs"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, "cpu-migrations", "migrations"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, "minor-faults", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "major-faults", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, "alignment-faults", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, "emulation-faults", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, "bpf-output", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES, "cgroup-switches", NULL},
};

/* A cache event's config is three bytes: the cache, the operation, and access or miss. */
static char *cache_event_name(u64 config)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const operations[][2] = {
        {"loads", "load-misses"},
        {"stores", "store-misses"},
        {"prefetches", "prefetch-misses"},
    };
    u8 cache = (u8)config, operation = (u8)(config >> 8), result = (u8)(config >> 16);
    if (cache >= G_N_ELEMENTS(caches) || operation >= G_N_ELEMENTS(operations) || result > 1)
        return NULL;
    return g_strconcat(caches[cache], "-", operations[operation][result], NULL);
}

static bool lookup_cache_event(const char *name, Attr *attr)
{
    for (u64 i = 0; i < (u64)PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * 2; i++) {
        u64 config = i / 2 / PERF_COUNT_HW_CACHE_OP_MAX | i / 2 % PERF_COUNT_HW_CACHE_OP_MAX << 8 |
                     i % 2 << 16;
        g_autofree char *candidate = cache_event_name(config);
        if (g_ascii_strcasecmp(name, candidate) == 0) {
            attr->type = PERF_TYPE_HW_CACHE;
            attr->config = config;
            return true;
        }
    }
    return false;
}

bool event_name_lookup(const char *name, Attr *attr)
{
    for (size_t i = 0; i < G_N_ELEMENTS(named_events); i++) {
        const NamedEvent *event = &named_events[i];
        if (str_equal(name, event->name) || g_strcmp0(name, event->alias) == 0) {
            attr->type = event->type;
            attr->config = event->config;
            return true;
        }
    }
    guint64 config;
    if (name[0] == 'r' && g_ascii_string_to_unsigned(name + 1, 16, 0, G_MAXUINT64, &config, NULL)) {
        attr->type = PERF_TYPE_RAW;
        attr->config = config;
        return true;
    }
    return lookup_cache_event(name, attr);
}

static char *base_name(const Attr *attr)
{
    u64 config =
        attr->type == PERF_TYPE_HARDWARE ? attr->config & PERF_HW_EVENT_MASK : attr->config;
    for (size_t i = 0; i < G_N_ELEMENTS(named_events); i++)
        if (named_events[i].type == attr->type && named_events[i].config == config)
            return g_strdup(named_events[i].name);
    switch (attr->type) {
    case PERF_TYPE_HW_CACHE:
        return cache_event_name(config) ?: g_strdup("unknown-cache");
    case PERF_TYPE_RAW:
        return g_strdup_printf("raw 0x%" PRIx64, config);
    case PERF_TYPE_TRACEPOINT:
        return g_strdup_printf("tracepoint-%" PRIu64, config);
    case PERF_TYPE_BREAKPOINT:
        return g_strdup_printf(
            "mem:0x%" PRIx64 ":%s%s%s", attr->config1, attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
            attr->bp_type & HW_BREAKPOINT_W ? "w" : "", attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
    default:
        return g_strdup_printf("pmu%u/config=0x%" PRIx64 "/", attr->type, config);
    }
}

char *event_name_from_attr(const Attr *attr)
{
    const u64 flags = attr->flags;
    g_autoptr(GString) modifiers = g_string_new(NULL);
    if (flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER | ATTR_EXCLUDE_HV))
        g_string_append_printf(modifiers, "%s%s%s", flags & ATTR_EXCLUDE_KERNEL ? "" : "k",
                               flags & ATTR_EXCLUDE_USER ? "" : "u",
                               flags & ATTR_EXCLUDE_HV ? "" : "h");
    g_string_append_len(modifiers, "ppp", attr_precision(attr));
    /* A bare name leaves guests out. One with other modifiers does not. */
    if (flags & ATTR_EXCLUDE_HOST || (bool)(flags & ATTR_EXCLUDE_GUEST) == (modifiers->len > 0))
        g_string_append_printf(modifiers, "%s%s", flags & ATTR_EXCLUDE_HOST ? "" : "H",
                               flags & ATTR_EXCLUDE_GUEST ? "" : "G");
    g_autofree char *base = base_name(attr);
    return g_strconcat(base, modifiers->len && attr->type != PERF_TYPE_TRACEPOINT ? ":" : NULL,
                       modifiers->str, NULL);
}

bool event_name_is_foreign(const char *name, const Attr *attr)
{
    return (attr->type == PERF_TYPE_HARDWARE && g_str_has_prefix(name, "hw-")) ||
           (attr->type == PERF_TYPE_SOFTWARE && g_str_has_prefix(name, "sw-"));
}
