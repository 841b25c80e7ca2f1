#include "commands/stat/derived_metrics.h"

#include "events/names.h"
#include "events/tables/common_metrics.h"

#include <math.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define CACHE_EVENT(cache, op, result)                                                         \
    PERF_TYPE_HW_CACHE, CACHE_CONFIG(PERF_COUNT_HW_CACHE_##cache, PERF_COUNT_HW_CACHE_OP_##op, \
                                     PERF_COUNT_HW_CACHE_RESULT_##result)
#define READS(cache, result) CACHE_EVENT(cache, READ, result)

typedef struct {
    u32 type;
    u64 config;
} GenericEvent;

static const struct Ratio {
    GenericEvent dividend, divisor;
    const char *unit;
    bool needs_name; /* CSV and JSON have the event's rate instead */
} ratios[] = {
    {{HARDWARE(INSTRUCTIONS)}, {HARDWARE(CPU_CYCLES)}, "insn per cycle"},
    /* The rest are percentages. */
    {{HARDWARE(BRANCH_MISSES)}, {HARDWARE(BRANCH_INSTRUCTIONS)}, "of all branches"},
    {{HARDWARE(CACHE_MISSES)}, {HARDWARE(CACHE_REFERENCES)}, "of all cache refs"},
    {{HARDWARE(STALLED_CYCLES_FRONTEND)}, {HARDWARE(CPU_CYCLES)}, "frontend cycles idle"},
    {{HARDWARE(STALLED_CYCLES_BACKEND)}, {HARDWARE(CPU_CYCLES)}, "backend cycles idle"},
    {{READS(L1D, MISS)}, {READS(L1D, ACCESS)}, "of all L1-dcache accesses"},
    {{READS(L1I, MISS)}, {READS(L1I, ACCESS)}, "of all L1-icache accesses"},
    {{READS(LL, MISS)}, {READS(LL, ACCESS)}, "of all LL-cache accesses"},
    {{READS(DTLB, MISS)}, {READS(DTLB, ACCESS)}, "of all dTLB cache accesses"},
    {{READS(ITLB, MISS)}, {READS(ITLB, ACCESS)}, "of all iTLB cache accesses"},
    {{CACHE_EVENT(L1D, PREFETCH, MISS)}, {CACHE_EVENT(L1D, PREFETCH, ACCESS)}, "%", true},
    {.unit = NULL},
};

static bool is_event(const EventSpec *spec, GenericEvent generic)
{
    const Attr *attr = &spec->event.attr;
    return attr->type == generic.type && (attr->config & PERF_HW_EVENT_MASK) == generic.config;
}

/* A ratio means something only between counts of the same code on the same kind of core. */
static bool are_comparable(const EventSpec *a, const EventSpec *b)
{
    const u64 scope = ATTR_EXCLUDE_LEVELS | ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_IDLE;
    const Attr *first = &a->event.attr, *second = &b->event.attr;
    return a->pmu == b->pmu && !((first->flags ^ second->flags) & scope) &&
           !((first->config ^ second->config) >> PERF_PMU_TYPE_SHIFT);
}

/* The count to divide an event's by: that of `whole`, or with NULL of a clock. An event in the
 * same group is preferred. */
static const CountTotal *find_divisor(const CountTotal *dividend, const GenericEvent *whole)
{
    const EventSpec *spec = dividend->merged->spec;
    const CountTotal *found = NULL;
    FOR_EACH(CountTotal, total, dividend->aggregate->totals) {
        const EventSpec *other = total->merged->spec;
        const bool fits = whole ? is_event(other, *whole) && are_comparable(spec, other)
                                : attr_is_clock(&other->event.attr);
        if (fits && other->cgroup == spec->cgroup && !isnan(total_value(total)) &&
            (!found || other->event.leader == spec->event.leader))
            found = total;
    }
    return found;
}

/* A kind of core's rate is over the time that was spent on that kind. */
static double per_nanosecond(const CountTotal *total)
{
    const CountTotal *clock = find_divisor(total, NULL);
    if (!clock)
        return NAN;
    return total_value(total) / total_value(clock) /
           (total->merged->is_of_kinds ? MIN(total->due / clock->due, 1) : 1);
}

static DerivedMetric rate_metric(double per_second)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    size_t unit = 0;
    for (; per_second >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        per_second /= 1000;
    return (DerivedMetric){.value = per_second, .decimals = 3, .unit = units[unit]};
}

/* The result has no unit if the event has no ratio. */
static DerivedMetric ratio_metric(const CountTotal *total, bool is_named)
{
    const EventSpec *spec = total->merged->spec;
    const double value = total_value(total),
                 duration = total->aggregate->aggregation->duration.mean;
    if (attr_is_clock(&spec->event.attr))
        return (DerivedMetric){.value = value / duration, .decimals = 3, .unit = "CPUs utilized"};
    if (is_event(spec, (GenericEvent){HARDWARE(CPU_CYCLES)}))
        return (DerivedMetric){.value = per_nanosecond(total), .decimals = 3, .unit = "GHz"};
    const struct Ratio *ratio = ratios;
    while (ratio->unit && (!is_event(spec, ratio->dividend) || (ratio->needs_name && !is_named)))
        ratio++;
    const CountTotal *whole = ratio->unit ? find_divisor(total, &ratio->divisor) : NULL;
    const double quotient = whole ? value / total_value(whole) : NAN;
    const bool is_percentage = ratio != ratios;
    return (DerivedMetric){.value = is_percentage ? 100 * quotient : quotient,
                           .decimals = 2,
                           .is_percentage = is_percentage,
                           .unit = ratio->unit};
}

static DerivedMetric with_name(DerivedMetric derived, const VendorMetric *metric)
{
    derived.name = metric ? metric->name : NULL;
    derived.unit = metric ? metric->unit : derived.unit;
    return derived;
}

DerivedMetric derived_metric_for_event(const CountTotal *total, bool is_named)
{
    const EventSpec *spec = total->merged->spec;
    const VendorMetric *metric = is_named ? common_metric_of(&spec->event.attr) : NULL;
    const DerivedMetric ratio = ratio_metric(total, is_named);
    if (isfinite(ratio.value))
        return with_name(ratio, metric);
    const double rate = per_nanosecond(total);
    if (!isfinite(rate) || spec->is_gauge || (spec->unit && *spec->unit))
        return (DerivedMetric){0};
    return metric && !ratio.unit
               ? with_name((DerivedMetric){.value = rate * metric->scale, .decimals = 1}, metric)
               : rate_metric(rate * NS_PER_SECOND);
}

typedef struct {
    const Aggregate *aggregate;
    const ChosenMetric *metric;
} FormulaInputs;

/* Formulas take raw counts, and times in seconds. */
static double operand_value(const void *context, const char *event)
{
    const FormulaInputs *inputs = context;
    guint index;
    g_ptr_array_find(inputs->metric->events, event, &index);
    const u32 origin = g_array_index(inputs->metric->origins, u32, index);
    const double duration = inputs->aggregate->aggregation->duration.mean;
    double sum = NAN;
    FOR_EACH(CountTotal, total, inputs->aggregate->totals) {
        const EventSpec *spec = total->merged->spec;
        const double value = total_value(total);
        if (spec->origin != origin)
            continue;
        if (tool_event_is_time(spec->tool))
            return (spec->tool == TOOL_DURATION ? duration : value) / NS_PER_SECOND;
        sum = isnan(value) ? sum : isnan(sum) ? value : sum + value;
    }
    return sum;
}

DerivedMetric derived_metric_evaluate(const Aggregate *aggregate, const ChosenMetric *metric)
{
    const VendorMetric *definition = metric->definition;
    const double value = formula_evaluate(
        metric->formula, operand_value, &(FormulaInputs){.aggregate = aggregate, .metric = metric});
    return (DerivedMetric){.value = isfinite(value) ? value * definition->scale : NAN,
                           .decimals = 2,
                           .unit = definition->unit,
                           .name = definition->name,
                           .subject = metric->cgroup ?: definition->pmu};
}

GArray *derived_metrics_of(const Aggregate *aggregate, const GPtrArray *metrics)
{
    GArray *derived_list = ARRAY_OF(DerivedMetric);
    FOR_EACH_POINTER(ChosenMetric, metric, metrics) {
        const DerivedMetric derived = derived_metric_evaluate(aggregate, metric);
        g_array_append_val(derived_list, derived);
    }
    if (metrics->len)
        return derived_list;
    FOR_EACH(CountTotal, total, aggregate->totals) {
        const MergedEvent *merged = total->merged;
        DerivedMetric derived = ratio_metric(total, false);
        derived.value = isfinite(derived.value) ? derived.value : NAN;
        derived.subject = merged->spec->cgroup ?: merged->name;
        if (derived.unit && merged->is_supported)
            g_array_append_val(derived_list, derived);
    }
    return derived_list;
}

char *derived_metric_title(const DerivedMetric *derived)
{
    return g_strconcat(derived->unit, derived->name && *derived->unit ? "  " : "", derived->name,
                       NULL);
}
