#include "commands/stat/derived_metrics.h"

#include "events/names.h"

#include <math.h>

#define HARDWARE(name)                           \
    {                                            \
        PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name \
    }
#define READS(cache, result)                                                                       \
    {                                                                                              \
        PERF_TYPE_HW_CACHE, CACHE_CONFIG(PERF_COUNT_HW_CACHE_##cache, PERF_COUNT_HW_CACHE_OP_READ, \
                                         PERF_COUNT_HW_CACHE_RESULT_##result)                      \
    }

typedef struct {
    u32 type;
    u64 config;
} Generic;

static const struct Ratio {
    Generic part, whole;
    const char *unit;
} ratios[] = {
    {HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle"},
    /* The rest are percentages. */
    {HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches"},
    {HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs"},
    {HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle"},
    {HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle"},
    {READS(L1D, MISS), READS(L1D, ACCESS), "of all L1-dcache accesses"},
    {READS(L1I, MISS), READS(L1I, ACCESS), "of all L1-icache accesses"},
    {READS(LL, MISS), READS(LL, ACCESS), "of all LL-cache accesses"},
    {READS(DTLB, MISS), READS(DTLB, ACCESS), "of all dTLB cache accesses"},
    {READS(ITLB, MISS), READS(ITLB, ACCESS), "of all iTLB cache accesses"},
    {.unit = NULL},
};

static bool is(const EventSpec *spec, Generic generic)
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

/* `whole` is NULL for a clock. One in the same group is preferred. */
static const Cell *partner_of(const Aggregation *aggregation, const Part *part,
                              const EventSpec *spec, const Generic *whole)
{
    const Cell *found = NULL;
    for (u32 i = 0; i < aggregation->lines->len; i++) {
        const EventSpec *other = g_array_index(aggregation->lines, Line, i).spec;
        const bool fits = whole ? is(other, *whole) && are_comparable(spec, other)
                                : attr_is_clock(&other->event.attr);
        if (fits && other->cgroup == spec->cgroup && !isnan(cell_value(&part->cells[i])) &&
            (!found || other->event.leader == spec->event.leader))
            found = &part->cells[i];
    }
    return found;
}

/* A kind of core's rate is over the time that was spent on that kind. */
static double per_nanosecond(const Aggregation *aggregation, const Part *part, u32 index)
{
    const Line *line = &g_array_index(aggregation->lines, Line, index);
    const Cell *cell = &part->cells[index],
               *clock = partner_of(aggregation, part, line->spec, NULL);
    if (!clock)
        return NAN;
    return cell_value(cell) / cell_value(clock) /
           (line->is_of_kinds ? MIN(cell->due / clock->due, 1) : 1);
}

static Figure rate_figure(double per_second)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    size_t unit = 0;
    for (; per_second >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        per_second /= 1000;
    return (Figure){per_second, 3, .unit = units[unit]};
}

/* It has no unit if the event is not one of those that have a ratio. */
static Figure ratio_figure(const Aggregation *aggregation, const Part *part, u32 line)
{
    const EventSpec *spec = g_array_index(aggregation->lines, Line, line).spec;
    const double value = cell_value(&part->cells[line]);
    if (attr_is_clock(&spec->event.attr))
        return (Figure){value / aggregation->duration.mean, 3, .unit = "CPUs utilized"};
    if (is(spec, (Generic)HARDWARE(CPU_CYCLES)))
        return (Figure){per_nanosecond(aggregation, part, line), 3, .unit = "GHz"};
    const struct Ratio *ratio = ratios;
    while (ratio->unit && !is(spec, ratio->part))
        ratio++;
    const Cell *whole = ratio->unit ? partner_of(aggregation, part, spec, &ratio->whole) : NULL;
    const double quotient = whole ? value / cell_value(whole) : NAN;
    const bool is_percentage = ratio != ratios;
    return (Figure){is_percentage ? 100 * quotient : quotient, 2, is_percentage, ratio->unit};
}

bool figure_for_line(const Aggregation *aggregation, const Part *part, u32 line, Figure *figure)
{
    const EventSpec *spec = g_array_index(aggregation->lines, Line, line).spec;
    *figure = ratio_figure(aggregation, part, line);
    if (!isfinite(figure->value) && !(spec->unit && *spec->unit))
        *figure = rate_figure(per_nanosecond(aggregation, part, line) * NS_PER_SECOND);
    return isfinite(figure->value);
}

typedef struct {
    const Aggregation *aggregation;
    const Part *part;
    const ChosenMetric *metric;
} LiveProcesses;

/* Formulas take raw counts, and times in seconds. */
static double operand_value(const void *context, const char *event)
{
    const LiveProcesses *processes = context;
    guint index;
    g_ptr_array_find(processes->metric->events, event, &index);
    const u32 origin = g_array_index(processes->metric->origins, u32, index);
    double sum = NAN;
    for (u32 i = 0; i < processes->aggregation->lines->len; i++) {
        const EventSpec *spec = g_array_index(processes->aggregation->lines, Line, i).spec;
        const double value = cell_value(&processes->part->cells[i]);
        if (spec->origin != origin)
            continue;
        if (spec->tool)
            return (spec->tool == TOOL_DURATION ? processes->aggregation->duration.mean : value) /
                   NS_PER_SECOND;
        sum = isnan(value) ? sum : isnan(sum) ? value : sum + value;
    }
    return sum;
}

Figure figure_for_metric(const Aggregation *aggregation, const Part *part,
                         const ChosenMetric *metric)
{
    const VendorMetric *definition = metric->definition;
    const double value = formula_evaluate(metric->formula, operand_value,
                                          &(LiveProcesses){aggregation, part, metric});
    return (Figure){isfinite(value) ? value * definition->scale : NAN, 2, .unit = definition->unit,
                    .name = definition->name, .subject = metric->cgroup ?: definition->pmu};
}

GArray *figures_of_part(const Aggregation *aggregation, const Part *part, const GPtrArray *metrics)
{
    GArray *figures = ARRAY_OF(Figure);
    for (guint i = 0; metrics && i < metrics->len; i++) {
        const Figure figure = figure_for_metric(aggregation, part, metrics->pdata[i]);
        g_array_append_val(figures, figure);
    }
    for (u32 i = 0; !(metrics && metrics->len) && i < aggregation->lines->len; i++) {
        const Line *line = &g_array_index(aggregation->lines, Line, i);
        Figure figure = ratio_figure(aggregation, part, i);
        figure.value = isfinite(figure.value) ? figure.value : NAN;
        figure.subject = line->spec->cgroup ?: line->name;
        if (figure.unit && line->is_supported)
            g_array_append_val(figures, figure);
    }
    return figures;
}

char *figure_title(const Figure *figure)
{
    return g_strconcat(figure->unit, figure->name && *figure->unit ? "  " : "", figure->name, NULL);
}
