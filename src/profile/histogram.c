#include "profile/histogram.h"

#include "base/error.h"
#include "profile/reference_graphs.h"
#include "profile/row_finder.h"
#include "profile/row_means.h"

static void row_clear(Row *row)
{
    g_clear_pointer(&row->children, g_ptr_array_unref);
}

static void table_clear(HistogramTable *table)
{
    g_ptr_array_unref(table->rows);
    g_ptr_array_unref(table->tallies);
    g_ptr_array_unref(table->events);
    g_array_unref(table->problems);
}

/* Whether `wanted` is the event name `name` without its terms and modifiers. */
static bool is_short_for(const char *wanted, const char *name)
{
    const size_t length = strlen(wanted) - g_str_has_suffix(wanted, "/");
    return strncmp(name, wanted, length) == 0 && strchr(":/,", name[length]);
}

static bool is_short_for_any(const char *wanted, const GPtrArray *events)
{
    FOR_EACH_POINTER(Event, event, events)
        if (is_short_for(wanted, event->name))
            return true;
    return false;
}

/* If --event names one kind of core's part of a merged event, events are not merged. */
static void find_logical_events(Histogram *histogram)
{
    const GPtrArray *recorded = histogram->profile->session->header->events;
    const ReportOptions *options = &histogram->query->options;
    logical_events_init(&histogram->logical, recorded, options->hybrid_merge != CHOICE_NO);
    if (options->event && !is_short_for_any(options->event, histogram->logical.all) &&
        is_short_for_any(options->event, recorded)) {
        logical_events_clear(&histogram->logical);
        logical_events_init(&histogram->logical, recorded, false);
    }
}

/* Puts a group's sampling event before a leader that only counts, such as `slots`, which only one
 * kind of core has. */
static GPtrArray *in_order_shown(const GPtrArray *events)
{
    GPtrArray *order = g_ptr_array_new();
    FOR_EACH_POINTER(Event, event, events) {
        const Event *first = event_sampler(events, events->pdata[event->leader]);
        if (event->leader == event->index)
            g_ptr_array_add(order, (void *)first);
        if (event != first)
            g_ptr_array_add(order, event);
    }
    return order;
}

static HistogramTable *add_table(Histogram *histogram, const Event *leader)
{
    HistogramTable *table = arena_new(&histogram->arena, HistogramTable, 1);
    *table = (HistogramTable){.events = g_ptr_array_new(),
                              .group_name = leader->group_name,
                              .gathered_problems = intern_table_new(sizeof(QualityProblem)),
                              .tallies = g_ptr_array_new(),
                              .rows = g_ptr_array_new()};
    g_ptr_array_add(histogram->tables, table);
    return table;
}

/* Waits join the clock's table in the wall-clock view, and have no latency or parallelism. */
static bool has_table(const Query *query, const Event *event)
{
    return query->clock ? event == query->clock
                        : !(query->profile.needs & NEEDS_PARALLELISM && event_wait_kind(event));
}

/* By logical event, whether it is to be left out for having no samples. */
static bool *find_skipped(const Histogram *histogram)
{
    const Profile *profile = histogram->profile;
    const guint count = profile->session->header->events->len;
    bool *is_skipped = g_new0(bool, count);
    if (histogram->query->options.skips_empty != CHOICE_YES || histogram->query->clock)
        return is_skipped;
    memset(is_skipped, true, count);
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        is_skipped[logical_event(&histogram->logical, profile_event(profile, tally))->index] =
            false;
    return is_skipped;
}

static void make_tables(Histogram *histogram)
{
    const GPtrArray *events = histogram->profile->session->header->events;
    const LogicalEvents *logical = &histogram->logical;
    const Choice group = histogram->query->options.group;
    const Event *clock = histogram->query->clock;
    bool has_groups = false;
    FOR_EACH_POINTER(Event, event, events)
        has_groups |= event->leader != event->index;

    g_autoptr(GPtrArray) order = in_order_shown(events);
    g_autofree bool *is_skipped = find_skipped(histogram);
    FOR_EACH_POINTER(Event, recorded, order) {
        const Event *event = logical_event(logical, recorded);
        if (event->index != recorded->index) {
            histogram->table_of[recorded->index] = histogram->table_of[event->index];
            histogram->member_of[recorded->index] = histogram->member_of[event->index];
            continue;
        }
        if (!has_table(histogram->query, recorded) || is_skipped[event->index])
            continue;
        bool joins_first = group == CHOICE_YES && !has_groups && !attr_is_dummy(&event->attr);
        u32 leader = joins_first ? 0 : group == CHOICE_NO || clock ? event->index : event->leader;
        if (!histogram->table_of[leader])
            histogram->table_of[leader] = add_table(histogram, events->pdata[leader]);
        HistogramTable *table = histogram->table_of[event->index] = histogram->table_of[leader];
        histogram->member_of[event->index] = table->events->len;
        g_ptr_array_add(table->events, (void *)event);
    }
    FOR_EACH_POINTER(Event, event, events)
        if (clock && event_wait_kind(event))
            histogram->table_of[event->index] = histogram->table_of[clock->index];
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        table->totals = arena_new(&histogram->arena, u64, table->events->len);
        table->latencies = arena_new(&histogram->arena, u64, table->events->len);
        table->total_samples = arena_new(&histogram->arena, u64, table->events->len);
    }
}

static void count_self(Row *row, u32 member, const Tally *tally, u16 cpu_mode)
{
    for (; row; row = row->parent) {
        u64 *of = row->counts[member].of;
        row->counts[member].squares += tally->squares;
        of[ROW_SUM_SELF] += tally->period;
        of[ROW_SUM_LATENCY] += tally_latency(tally);
        of[ROW_SUM_PERIOD] += tally->period;
        of[ROW_SUM_SAMPLES] += tally->samples;
        of[ROW_SUM_KERNEL] += cpu_mode == PERF_RECORD_MISC_KERNEL ? tally->period : 0;
        of[ROW_SUM_USER] += cpu_mode == PERF_RECORD_MISC_USER ? tally->period : 0;
        of[ROW_SUM_GUEST_KERNEL] += cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL ? tally->period : 0;
        of[ROW_SUM_GUEST_USER] += cpu_mode == PERF_RECORD_MISC_GUEST_USER ? tally->period : 0;
    }
}

static void add_to_own_row(Histogram *histogram, const Tally *tally, u32 index)
{
    RowTally *found = &histogram->tallies[index];
    Row *own = found->own;
    const u32 member = histogram->member_of[tally->context->event];
    count_self(own, member, tally, profile_place(histogram->profile, tally->place)->frame.cpu_mode);
    if (!found->has_own_as_caller) {
        own->counts[member].of[ROW_SUM_CHILDREN] += tally->period;
        own->counts[member].of[ROW_SUM_LATENCY_CHILDREN] += tally_latency(tally);
    }
    if (found->is_in_graphs) {
        own->has_graph = true;
        found->earlier_own = own->last_own;
        own->last_own = index + 1;
    }
}

static void add_to_totals(Histogram *histogram, HistogramTable *table, const Tally *tally)
{
    const u32 member = histogram->member_of[tally->context->event];
    weight_add(&histogram->weight_of[tally->context->event], tally_weight(tally));
    table->totals[member] += tally->period;
    table->latencies[member] += tally_latency(tally);
    table->total_samples[member] += tally->samples;
    table->squares += tally->squares;
    table->samples += tally->samples;
    table->period += tally->period;
    table->cut_samples += tally->cut ? tally->samples : 0;
    table->period_by_wait[event_wait_kind(profile_event(histogram->profile, tally))] +=
        tally->period;
    if (tally->named_access)
        table->period_by_certainty[tally->named_access->access->certainty] += tally->period;
    quality_problems_add(table->gathered_problems, histogram->profile, tally,
                         histogram->query->detail & DETAIL_SYMBOLS);
}

static void add_tallies(Histogram *histogram)
{
    const GPtrArray *tallies = histogram->profile->tallies;
    g_autofree u32 *index_of = g_new(u32, tallies->len);
    for (u32 index = 0; index < tallies->len; index++)
        index_of[histogram->tallies[index].number] = index;
    FOR_EACH_POINTER(Tally, tally, tallies) {
        HistogramTable *table = histogram->table_of[tally->context->event];
        if (!table)
            continue;
        const RowTally *found = &histogram->tallies[index_of[tally->number]];
        if (found->is_selected && histogram->member_of[tally->context->event] == 0)
            g_ptr_array_add(table->tallies, tally);
        if (found->own)
            add_to_own_row(histogram, tally, index_of[tally->number]);
        if (query_hides_as_idle(histogram->query, histogram->profile, tally))
            table->idle_period += tally->period;
        else if (found->is_selected || !histogram->query->options.relative)
            add_to_totals(histogram, table, tally);
    }
}

static void add_rows(const Histogram *histogram)
{
    FOR_EACH_POINTER(Row, row, histogram->all_rows) {
        if (row->parent && !row->parent->children)
            row->parent->children = g_ptr_array_new();
        g_ptr_array_add(row->parent ? row->parent->children
                                    : histogram->table_of[row->input.context->event]->rows,
                        row);
    }
}

Histogram *histogram_new(const Profile *profile, const Query *query)
{
    const guint events = profile->session->header->events->len;
    Histogram *histogram = g_new(Histogram, 1);
    *histogram = (Histogram){.profile = profile,
                             .query = query,
                             .tables = POINTERS_FREED_BY(table_clear),
                             .all_rows = POINTERS_FREED_BY(row_clear)};
    histogram->table_of = arena_new(&histogram->arena, HistogramTable *, events);
    histogram->member_of = arena_new(&histogram->arena, u32, events);
    histogram->weight_of = arena_new(&histogram->arena, Weight, events);
    find_logical_events(histogram);
    make_tables(histogram);
    histogram_find_rows(histogram);
    add_rows(histogram);
    add_tallies(histogram);
    histogram_find_means(histogram);
    for (guint event = 0; event < events; event++)
        if (histogram->table_of[event] && !histogram->table_of[event]->samples)
            histogram->table_of[event] = NULL;
    for (guint i = histogram->tables->len; i-- > 0;) {
        HistogramTable *table = histogram->tables->pdata[i];
        table->shows_every_problem = histogram->profile->session->options.naming.explain;
        table->problems = quality_problems_finish(g_steal_pointer(&table->gathered_problems));
        if (table->samples)
            table_sort_rows(table, query, profile->session->pool, &histogram->arena);
        else
            g_ptr_array_remove_index(histogram->tables, i);
    }
    if (query->options.borrows_graphs)
        histogram_lend_graphs(histogram);
    return histogram;
}

const char *table_name(const Histogram *histogram, const HistogramTable *table)
{
    return histogram->query->clock ? "wall-clock" : table_event(table)->name;
}

HistogramTable *histogram_find_table(const Histogram *histogram, const char *wanted, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    HistogramTable *abbreviated = NULL;
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        const char *name = table_name(histogram, table);
        if (str_equal(name, wanted))
            return table;
        if (!abbreviated && is_short_for(wanted, name))
            abbreviated = table;
        g_string_append_printf(names, names->len ? ", %s" : "%s", name);
    }
    return abbreviated
               ?: fail_null(error, ERROR_NOT_FOUND,
                            "--event: '%s' has no samples here, but these have: %s", wanted,
                            names->str);
}

GPtrArray *histogram_parts(const Histogram *histogram, const Event *event)
{
    const GPtrArray *recorded = histogram->profile->session->header->events;
    GPtrArray *parts = g_ptr_array_new();
    if (event == recorded->pdata[event->index])
        return parts;
    FOR_EACH_POINTER(Event, part, recorded)
        if (logical_event(&histogram->logical, part) == event)
            g_ptr_array_add(parts, part);
    return parts;
}

bool table_is_uniform(const HistogramTable *table)
{
    u64 each = 0;
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        each = each ?: tally->period / tally->samples;
        if (tally->period != each * tally->samples)
            return false;
    }
    return true;
}

void histogram_free(Histogram *histogram)
{
    g_ptr_array_unref(histogram->tables);
    g_ptr_array_unref(histogram->all_rows);
    g_free(histogram->tallies);
    logical_events_clear(&histogram->logical);
    arena_clear(&histogram->arena);
    g_free(histogram);
}
