#include "events/tables/common_metrics.h"

#include "events/names.h"

#define MEMBERS(name_, groups_, formula_, scale_, unit_, brief_)                                  \
    .name = (name_), .pmu = "cpu", .groups = (groups_), .formula = (formula_), .scale = (scale_), \
    .unit = (unit_), .brief = (brief_), .details = ""
#define METRIC(...)          \
    {                        \
        MEMBERS(__VA_ARGS__) \
    }
/* A clock always runs, so it needs no group, and all the rates can share one. */
#define RATE(name, event, ...)                                                                \
    {                                                                                         \
        MEMBERS(name, "Default", event " / task\\-clock", __VA_ARGS__), .avoids_groups = true \
    }
#define MISS_RATE(cache) cache "\\-load\\-misses / " cache "\\-loads"

struct CommonMetric {
    const char *event; /* what is shown with it, or else what a PMU must have for it to exist */
    VendorMetric metric;
};

static const struct CommonMetric generic[] = {
    {"task-clock", METRIC("CPUs_utilized", "Default", "task\\-clock / duration_time", 1e-9, "CPUs",
                          "How many CPUs were busy, on average")},
    {"context-switches", RATE("cs_per_second", "context\\-switches", 1e9, "cs/sec",
                              "Context switches in a second of CPU time")},
    {"cpu-migrations", RATE("migrations_per_second", "cpu\\-migrations", 1e9, "migrations/sec",
                            "Moves to another CPU in a second of CPU time")},
    {"page-faults", RATE("page_faults_per_second", "page\\-faults", 1e9, "faults/sec",
                         "Page faults in a second of CPU time")},
    {"cycles", RATE("cycles_frequency", "cycles", 1, "GHz", "The clock rate, while running")},
    {"instructions", METRIC("insn_per_cycle", "Default", "instructions / cycles", 1, "instructions",
                            "Instructions retired in a cycle")},
    {"branches", RATE("branch_frequency", "branches", 1e3, "M/sec",
                      "Millions of branches in a second of CPU time")},
    {"branch-misses", METRIC("branch_miss_rate", "Default", "branch\\-misses / branches", 100, "%",
                             "The share of branches that were mispredicted")},
    {"stalled-cycles-frontend",
     METRIC("frontend_cycles_idle", "Default", "stalled\\-cycles\\-frontend / cycles", 100, "%",
            "The share of cycles spent waiting for instructions")},
    {"stalled-cycles-backend",
     METRIC("backend_cycles_idle", "Default", "stalled\\-cycles\\-backend / cycles", 100, "%",
            "The share of cycles spent waiting for data or execution units")},
    {"L1-dcache-load-misses",
     METRIC("l1d_miss_rate", "Default2", MISS_RATE("L1\\-dcache"), 100, "%",
            "The share of loads that missed the first-level data cache")},
    {"LLC-load-misses", METRIC("llc_miss_rate", "Default2", MISS_RATE("LLC"), 100, "%",
                               "The share of the last-level cache's loads that missed")},
    {"L1-icache-load-misses",
     METRIC("l1i_miss_rate", "Default3", MISS_RATE("L1\\-icache"), 100, "%",
            "The share of fetches that missed the instruction cache")},
    {"dTLB-load-misses", METRIC("dtlb_miss_rate", "Default3", MISS_RATE("dTLB"), 100, "%",
                                "The share of the data TLB's look-ups that missed")},
    {"iTLB-load-misses", METRIC("itlb_miss_rate", "Default3", MISS_RATE("iTLB"), 100, "%",
                                "The share of the instruction TLB's look-ups that missed")},
    {"L1-dcache-prefetch-misses",
     METRIC("l1_prefetch_miss_rate", "Default4",
            "L1\\-dcache\\-prefetch\\-misses / L1\\-dcache\\-prefetches", 100, "%",
            "The share of prefetches that missed the first-level data cache")},
    {0},
};

static const struct CommonMetric optional[] = {
    /* While the cores' counters are frozen for an SMI, APERF goes on. */
    {"smi",
     METRIC("smi_cycles", SMI_METRICS, "(msr@aperf@ - cycles) / msr@aperf@ if msr@smi@ > 0 else 0",
            100, "%", "The share of cycles spent in system management interrupts")},
    {"smi", METRIC("smi_num", SMI_METRICS, "msr@smi@", 1, "SMI#",
                   "The number of system management interrupts")},
    {"cycles-t", METRIC("tsx_transactional_cycles", TRANSACTION_METRICS, "cycles\\-t / cycles", 100,
                        "%", "The share of cycles spent in transactions")},
    {"cycles-ct",
     METRIC("tsx_aborted_cycles", TRANSACTION_METRICS, "max(cycles\\-t - cycles\\-ct, 0) / cycles",
            100, "%", "The share of cycles spent in transactions that aborted")},
    {"tx-start", METRIC("tsx_cycles_per_transaction", TRANSACTION_METRICS,
                        "cycles\\-t / tx\\-start", 1, "cycles", "The length of a transaction")},
    {"el-start", METRIC("tsx_cycles_per_elision", TRANSACTION_METRICS, "cycles\\-t / el\\-start", 1,
                        "cycles", "The length of a region whose lock was elided")},
    {0},
};

static bool has_event(const GPtrArray *pmus, const char *name)
{
    Alias alias;
    FOR_EACH_POINTER(Pmu, pmu, pmus)
        if ((pmu->is_core || str_equal(pmu->name, "msr")) && pmu_alias(pmu, name, &alias))
            return true;
    return false;
}

static void add_unless_defined(GPtrArray *metrics, const VendorMetric *common)
{
    FOR_EACH_POINTER(VendorMetric, metric, metrics)
        if (g_ascii_strcasecmp(metric->name, common->name) == 0)
            return;
    g_ptr_array_add(metrics, (VendorMetric *)common);
}

void common_metrics_add(const GPtrArray *pmus, GPtrArray *metrics)
{
    for (const struct CommonMetric *each = generic; each->event; each++)
        add_unless_defined(metrics, &each->metric);
    for (const struct CommonMetric *each = optional; each->event; each++)
        if (has_event(pmus, each->event))
            add_unless_defined(metrics, &each->metric);
}

const VendorMetric *common_metric_of(const Attr *attr)
{
    for (const struct CommonMetric *each = generic; each->event; each++) {
        Attr own = {0};
        event_name_lookup(each->event, &own);
        if (attr_is_clock(&own)
                ? attr_is_clock(attr)
                : own.type == attr->type && own.config == (attr->config & PERF_HW_EVENT_MASK))
            return &each->metric;
    }
    return NULL;
}
