#include "events/names.h"

#include <linux/hw_breakpoint.h>

const NamedEvent named_events[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles", "cpu-cycles",
     "Processor cycles while not idle"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions", NULL,
     "Instructions completed"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, "cache-references", NULL,
     "Accesses to the cache, usually its last level"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "cache-misses", NULL,
     "Those of the cache references that missed"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches", "branch-instructions",
     "Branch instructions completed"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "branch-misses", NULL,
     "Branches that were predicted wrongly"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, "bus-cycles", NULL, "Cycles of the bus clock"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend",
     "idle-cycles-frontend", "Cycles in which no instruction was ready to issue"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "stalled-cycles-backend",
     "idle-cycles-backend", "Cycles in which instructions waited for data or a unit"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles", NULL,
     "Cycles at a fixed rate, whatever the processor's frequency"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock", NULL,
     "Time on a CPU, by that CPU's timer"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock", NULL,
     "Time on a CPU, by the thread's own clock"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "page-faults", "faults",
     "Page faults of both kinds"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, "context-switches", "cs",
     "Times that a thread left its CPU"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, "cpu-migrations", "migrations",
     "Times that a thread moved to another CPU"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, "minor-faults", NULL,
     "Page faults that needed no I/O"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "major-faults", NULL,
     "Page faults that waited for I/O"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, "alignment-faults", NULL,
     "Unaligned accesses that the kernel put right"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, "emulation-faults", NULL,
     "Instructions that the kernel emulated"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy", NULL,
     "Counts nothing; for recording only mappings, forks and switches"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, "bpf-output", NULL, "What BPF programs write"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES, "cgroup-switches", NULL,
     "Context switches to a thread of another cgroup"},
    {0},
};

char *cache_event_name(u64 config)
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

/* Consumes the longest word that starts `*name`, and returns the index of its list, or -1. */
static int take_word(const char **name, const char *const *lists)
{
    int found = -1;
    size_t longest = 0;
    for (int i = 0; lists[i]; i++) {
        for (const char *word = lists[i]; *word; word += strspn(word, " ")) {
            size_t size = strcspn(word, " ");
            if (size > longest && g_ascii_strncasecmp(*name, word, size) == 0 &&
                strchr("-", (*name)[size])) {
                found = i;
                longest = size;
            }
            word += size;
        }
    }
    *name += longest + (longest && (*name)[longest] && (*name)[longest + 1]);
    return found;
}

/* A cache, then an operation and a result, in either order; reads and accesses if left out. */
static bool lookup_cache_event(const char *name, Attr *attr)
{
    static const char *const caches[] = {"L1-dcache l1-d l1d L1-data",
                                         "L1-icache l1-i l1i L1-instruction",
                                         "LLC L2",
                                         "dTLB d-tlb Data-TLB",
                                         "iTLB i-tlb Instruction-TLB",
                                         "branch bpu btb bpc",
                                         "node",
                                         NULL};
    static const char *const operations[] = {
        "load loads read", "store stores write",
        "prefetch prefetches speculative-read speculative-load", NULL};
    static const char *const results[] = {"refs Reference ops access", "misses miss", NULL};

    int cache = take_word(&name, caches), result = take_word(&name, results);
    int operation = take_word(&name, operations);
    result = result < 0 ? take_word(&name, results) : result;
    if (cache < 0 || *name)
        return false;
    attr->type = PERF_TYPE_HW_CACHE;
    attr->config = CACHE_CONFIG(cache, MAX(operation, 0), MAX(result, 0));
    return true;
}

bool event_name_lookup(const char *name, Attr *attr)
{
    for (const NamedEvent *event = named_events; event->name; event++) {
        if (str_equal(name, event->name) || g_strcmp0(name, event->alias) == 0) {
            attr->type = event->type;
            attr->config = event->config;
            return true;
        }
    }
    guint64 config;
    if (name[0] == 'r' && g_ascii_string_to_unsigned(name + (g_str_has_prefix(name, "r0x") ? 3 : 1),
                                                     16, 0, G_MAXUINT64, &config, NULL)) {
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
    for (const NamedEvent *event = named_events; event->name; event++)
        if (event->type == attr->type && event->config == config)
            return g_strdup(event->name);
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
    if (flags & ATTR_EXCLUDE_LEVELS)
        g_string_append_printf(modifiers, "%s%s%s", flags & ATTR_EXCLUDE_KERNEL ? "" : "k",
                               flags & ATTR_EXCLUDE_USER ? "" : "u",
                               flags & ATTR_EXCLUDE_HV ? "" : "h");
    g_string_append_len(modifiers, "ppp", attr_precision(attr));
    /* Whether a bare name counts guests depends on the version of perf, so add H or G. Only
     * hardware can exclude guests, so a software event needs no lone H. */
    const bool names_host_or_guest = flags & ATTR_EXCLUDE_GUEST
                                         ? modifiers->len || attr->type != PERF_TYPE_SOFTWARE
                                         : !modifiers->len;
    if (flags & ATTR_EXCLUDE_HOST || names_host_or_guest)
        g_string_append_printf(modifiers, "%s%s", flags & ATTR_EXCLUDE_HOST ? "" : "H",
                               flags & ATTR_EXCLUDE_GUEST ? "" : "G");
    g_autofree char *base = base_name(attr);
    if (!modifiers->len || attr->type == PERF_TYPE_TRACEPOINT)
        return g_steal_pointer(&base);
    return g_strconcat(base, g_str_has_suffix(base, "/") ? "" : ":", modifiers->str, NULL);
}

bool event_name_is_foreign(const char *name, const Attr *attr)
{
    return (attr->type == PERF_TYPE_HARDWARE && g_str_has_prefix(name, "hw-")) ||
           (attr->type == PERF_TYPE_SOFTWARE && g_str_has_prefix(name, "sw-"));
}
