#include "commands/diff/comparison.h"

#include "base/text.h"
#include "fields/place_text.h"

#include <math.h>

/* A recording with less than this share of the baseline's total is taken to be of faster code. */
#define SHORTER 0.98

void change_judge(const Change *before, Change *after, size_t tests)
{
    const u64 old = change_period(before);
    after->percent = old ? percent_of(change_period(after), old) - 100 : NAN;
    after->is_significant = amounts_differ(&before->amount, &after->amount, tests);
}

/* An event for one kind of core matches the same event for any core, but not for another kind. */
static bool is_same_config(const Attr *a, const Attr *b)
{
    return a->config == config_without_pmu(b) || b->config == config_without_pmu(a) ||
           a->config == b->config;
}

static bool is_same_event(const Event *a, const Event *b)
{
    /* The numbers of tracepoints, and of PMUs that the kernel finds, change with each boot. */
    const bool has_fixed_number =
        a->attr.type < PERF_TYPE_MAX && a->attr.type != PERF_TYPE_TRACEPOINT;
    if ((a->attr.flags ^ b->attr.flags) & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL))
        return false;
    return (attr_is_clock(&a->attr) && attr_is_clock(&b->attr)) ||
           (has_fixed_number && !event_wait_kind(a) && a->attr.type == b->attr.type &&
            is_same_config(&a->attr, &b->attr));
}

static const HistogramTable *table_named(const Histogram *histogram, const char *name)
{
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables)
        if (str_equal(table_event(table)->name, name))
            return table;
    return NULL;
}

/* Finds the table of `histogram` to compare with the baseline's `event`. It prefers the table
 * `wanted`, then one of the same name, then one that counts the same thing under a name that the
 * baseline lacks. */
static const HistogramTable *find_counterpart(const Histogram *baseline, const Histogram *histogram,
                                              const Event *event, const char *wanted)
{
    const HistogramTable *found = wanted ? histogram_find_table(histogram, wanted, NULL) : NULL;
    if (!found || !is_same_event(event, table_event(found)))
        found = table_named(histogram, event->name);
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables)
        if (!found && is_same_event(event, table_event(table)) &&
            !table_named(baseline, table_event(table)->name))
            found = table;
    return found;
}

/* Writes a cell in a form that is the same in every build. Addresses change, so all unnamed code is
 * one row. */
static void write_cell(const Field *field, const FieldInput *input, const FieldStyle *style,
                       GString *out)
{
    const Place *place = field_place(field, input);
    if (field->write_identity) {
        place_write_mode(place, false, out);
        text_add(out, place->scope.symbol ? place_function_name(place) : "[unknown]");
    } else {
        field->write(field, input, style, out);
    }
}

ComparedRow *comparison_row(Comparison *comparison, const ComparedEvent *compared, size_t recording,
                            const FieldInput *input)
{
    const GArray *keys = comparison->histograms[recording]->query->keys;
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = 0; i < keys->len; i++) {
        write_cell(&g_array_index(keys, Field, i), input,
                   &comparison->histograms[0]->query->options.style, key);
        text_char(key, '\0');
    }
    ComparedRow *row = intern(compared->rows_by_key, key->str, key->len);
    if (!row->cells) {
        const char *cell = (const char *)intern_key(compared->rows_by_key, row).data;
        row->place = input->place;
        row->cells = arena_new(&comparison->arena, const char *, keys->len);
        for (guint i = 0; i < keys->len; i++, cell += strlen(cell) + 1)
            row->cells[i] = cell;
    }
    return row;
}

static void add_rows(Comparison *comparison, const ComparedEvent *compared, size_t recording)
{
    FOR_EACH_POINTER(Row, source, compared->tables[recording]->rows) {
        RowValue *own =
            &comparison_row(comparison, compared, recording, &source->input)->of[recording];
        const u64 *counts = source->counts[0].of;
        weight_add(&own->weight.part,
                   (Weight){.samples = counts[ROW_SUM_SAMPLES], .period = counts[ROW_SUM_SELF]});
        own->weight.part_squares += source->counts[0].squares;
        own->place = source->input.place;
    }
}

static double compute(const Computation *computation, RowWeight before, RowWeight after)
{
    const double a = (double)before.part.period, b = (double)after.part.period;
    switch (computation->kind) {
    case BY_RATIO:
        return before.part.period ? b / a : NAN;
    case BY_WEIGHTED_DIFFERENCE:
        return b * (double)computation->factors[1] - a * (double)computation->factors[0];
    case BY_CYCLES:
        return row_weight_mean(after) - row_weight_mean(before);
    default:
        return row_weight_percent(after) - row_weight_percent(before);
    }
}

static void compute_values(const Comparison *comparison, const ComparedEvent *compared,
                           size_t recording)
{
    const Computation *computation = &comparison->options.computation;
    const HistogramTable *table = compared->tables[recording];
    size_t tests = 0;
    FOR_EACH_POINTER(ComparedRow, row, intern_values(compared->rows_by_key))
        tests += noise_allows_test(row->of[0].weight, row->of[recording].weight);
    const NoiseTest test = {.purpose = NOISE_FOR_SIGNIFICANCE,
                            .is_of_shares = computation->kind <= BY_DELTA,
                            .factors = computation->factors,
                            .tests = tests};
    FOR_EACH_POINTER(ComparedRow, row, intern_values(compared->rows_by_key)) {
        RowValue *own = &row->of[recording];
        own->value = NAN;
        if (!table)
            continue;
        own->weight.whole = (Weight){.samples = table->samples, .period = table->totals[0]};
        own->weight.whole_squares = table->squares;
        const RowWeight before = row->of[0].weight, after = own->weight;
        own->value = recording ? compute(computation, before, after) : row_weight_percent(after);
        own->is_significant = recording && (computation->kind == BY_CYCLES
                                                ? means_differ(before, after, tests)
                                                : differs_beyond_noise(before, after, test));
    }
}

/* The share that one row gains, the others lose, and one large row may lose almost all of it. Where
 * noise cannot tell two such rows apart, the one that moved the same way as the total is the cause,
 * and ranks first. */
static double rank_by_size(const ComparedRow *row, size_t recording)
{
    const RowValue *own = &row->of[recording];
    const RowWeight before = row->of[0].weight, after = own->weight;
    if (!own->is_significant)
        return fabs(own->value);
    const bool has_shrunk = (double)after.whole.period < SHORTER * (double)before.whole.period;
    return 100 + fabs(own->value) +
           (has_shrunk == (own->value < 0) ? 2 * noise_of_shares(before, after) : 0);
}

static int compare_ranks(const void *left, const void *right)
{
    const ComparedRow *a = *(ComparedRow *const *)left, *b = *(ComparedRow *const *)right;
    return COMPARE(b->tier, a->tier) ?: COMPARE(b->rank, a->rank) ?: COMPARE(b->depth, a->depth);
}

void comparison_sort_rows(const Comparison *comparison, const ComparedEvent *compared)
{
    g_ptr_array_set_size(compared->rows, 0);
    FOR_EACH_POINTER(ComparedRow, row, intern_values(compared->rows_by_key))
        if (!comparison->options.baseline_only || row->of[0].place ||
            row->of[0].inclusive.amount.weight.samples)
            g_ptr_array_add(compared->rows, row);
    g_ptr_array_sort(compared->rows, compare_ranks);
}

static double rank_of(const CompareOptions *options, const ComparedRow *row)
{
    const RowValue *own = &row->of[options->order];
    if (options->order && options->computation.kind == BY_DELTA_SIZE)
        return rank_by_size(row, options->order);
    /* A block ranks by the cycles that it gained or lost over all its runs. */
    if (options->order && options->computation.kind == BY_CYCLES)
        return fabs(own->value) * (double)own->weight.part.samples;
    return own->value;
}

static void rank_rows(const CompareOptions *options, const ComparedEvent *compared)
{
    const bool is_noisy =
        options->computation.kind == BY_RATIO || options->computation.kind == BY_CYCLES;
    FOR_EACH_POINTER(ComparedRow, row, intern_values(compared->rows_by_key)) {
        const double rank = rank_of(options, row);
        row->rank = isnan(rank) ? -INFINITY : rank;
        /* Rows with a sample or two have the largest changes, so significant rows go first. */
        row->tier = is_noisy && !isnan(rank) && row->of[options->order].is_significant;
    }
}

static void compare_event(Comparison *comparison, const HistogramTable *baseline)
{
    const size_t count = comparison->count;
    ComparedEvent compared = {.tables =
                                  arena_new(&comparison->arena, const HistogramTable *, count)};
    bool has_counterpart = false;
    compared.tables[0] = baseline;
    for (size_t i = 1; i < count; i++) {
        compared.tables[i] = find_counterpart(comparison->histograms[0], comparison->histograms[i],
                                              table_event(baseline), comparison->options.event);
        has_counterpart |= compared.tables[i] != NULL;
    }
    if (!has_counterpart) {
        g_ptr_array_add(comparison->left_out, (void *)table_event(baseline));
        return;
    }
    compared.rows = g_ptr_array_new();
    compared.rows_by_key = intern_table_new(sizeof(ComparedRow) + count * sizeof(RowValue));
    compared.has_stacks = !comparison->histograms[0]->query->is_of_accesses;
    for (size_t i = 0; i < count; i++) {
        if (!compared.tables[i])
            continue;
        add_rows(comparison, &compared, i);
        compared.has_stacks &= attr_has_stacks(&table_event(compared.tables[i])->attr);
    }
    for (size_t i = 0; i < count; i++)
        compute_values(comparison, &compared, i);
    rank_rows(&comparison->options, &compared);
    comparison_sort_rows(comparison, &compared);
    g_array_append_val(comparison->events, compared);
}

static bool is_compared(const Comparison *comparison, size_t recording, const HistogramTable *table)
{
    FOR_EACH(ComparedEvent, compared, comparison->events)
        if (compared->tables[recording] == table)
            return true;
    return false;
}

/* A recording that is split by kind of core has several tables for one table of a non-hybrid
 * baseline. */
static void leave_out_other_cores(Comparison *comparison, size_t recording)
{
    FOR_EACH_POINTER(HistogramTable, table, comparison->histograms[recording]->tables) {
        bool is_wanted = false;
        FOR_EACH(ComparedEvent, compared, comparison->events)
            is_wanted |= is_same_event(table_event(compared->tables[0]), table_event(table));
        if (is_wanted && !is_compared(comparison, recording, table))
            g_ptr_array_add(comparison->left_out, (void *)table_event(table));
    }
}

/* The baseline's table for --event. It may have another name there, as when only the later
 * recording is from a hybrid processor. */
static const HistogramTable *chosen_table(const Comparison *comparison, GError **error)
{
    const Histogram *baseline = comparison->histograms[0];
    const char *wanted = comparison->options.event;
    const HistogramTable *chosen = histogram_find_table(baseline, wanted, NULL);
    for (size_t i = 1; !chosen && i < comparison->count; i++) {
        const HistogramTable *later = histogram_find_table(comparison->histograms[i], wanted, NULL);
        chosen =
            later ? find_counterpart(comparison->histograms[i], baseline, table_event(later), NULL)
                  : NULL;
    }
    return chosen ?: histogram_find_table(baseline, wanted, error);
}

Comparison *comparison_new(const Histogram *const *histograms, size_t count,
                           const CompareOptions *options, GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (histograms[i]->query->keys->len != histograms[0]->query->keys->len)
            return fail_null(error, ERROR_INVALID,
                             "--sort: the recordings do not have the same fields");
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.histograms = histograms,
                               .count = count,
                               .options = *options,
                               .events = ARRAY_OF(ComparedEvent),
                               .left_out = g_ptr_array_new()};
    const HistogramTable *chosen = options->event ? chosen_table(comparison, error) : NULL;
    if (options->event && !chosen)
        return NULL;
    FOR_EACH_POINTER(HistogramTable, table, histograms[0]->tables)
        if (!chosen || table == chosen)
            compare_event(comparison, table);
    for (size_t i = 1; !chosen && i < count; i++)
        leave_out_other_cores(comparison, i);
    if (!comparison->events->len)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "the recordings have no event in common: one has %s, and another %s",
                         table_event(chosen ?: histograms[0]->tables->pdata[0])->name,
                         table_event(histograms[1]->tables->pdata[0])->name);
    FOR_EACH(ComparedEvent, compared, comparison->events)
        if (intern_values(compared->rows_by_key)->len)
            return g_steal_pointer(&comparison);
    return fail_null(error, ERROR_NOT_FOUND,
                     "the recordings have no samples that match the filters");
}

void comparison_free(Comparison *comparison)
{
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        g_ptr_array_unref(compared->rows);
        intern_table_free(compared->rows_by_key);
    }
    g_array_unref(comparison->events);
    g_ptr_array_unref(comparison->left_out);
    arena_clear(&comparison->arena);
    g_free(comparison);
}

static RowWeight weight_of_whole(const HistogramTable *table)
{
    const Weight all = {.samples = table->samples, .period = table->totals[0]};
    return (RowWeight){
        .part = all, .whole = all, .part_squares = table->squares, .whole_squares = table->squares};
}

double compared_event_total_change(const ComparedEvent *compared, size_t recording)
{
    if (!compared->tables[recording])
        return 0;
    const RowWeight before = weight_of_whole(compared->tables[0]),
                    after = weight_of_whole(compared->tables[recording]);
    const NoiseTest test = {.purpose = NOISE_FOR_SIGNIFICANCE, .tests = 1};
    return differs_beyond_noise(before, after, test)
               ? percent_of(after.whole.period, before.whole.period) - 100
               : 0;
}
