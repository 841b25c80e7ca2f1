#include "profile/rows.h"

#include "base/sort.h"
#include "base/text.h"

#include <math.h>

enum { ROWS_PER_TASK = 256 };

typedef struct {
    const Query *query;
    const HistogramTable *table;
    Pool *pool;
    Arena *arena;
    GPtrArray *rows;
} Ordering;

static u32 sorted_member(const Query *query, const HistogramTable *table)
{
    const u64 wanted = query->options.sorted_member;
    return wanted < table->events->len ? (u32)wanted : 0;
}

static bool is_shown(const Query *query, const HistogramTable *table, const Row *row)
{
    const ReportOptions *options = &query->options;
    const u32 member = sorted_member(query, table);
    const u64 *of = row->counts[member].of;
    return of[ROW_SUM_SAMPLES] >= options->least_samples &&
           percent_of(of[query->has_children ? query->children_sum : query->self_sum],
                      table_total(table, query->self_sum, member)) >= options->percent_limit;
}

static bool has_text(const Query *query, const Row *row, const char *text)
{
    for (; row; row = row->parent)
        for (u32 i = 0; i < query->keys->len; i++)
            if (strstr(row->cells[i], text))
                return true;
    return false;
}

double row_average(const Row *row, u32 key)
{
    return row->means && row->means[key].count > 0 ? row->means[key].sum / row->means[key].count
                                                   : NAN;
}

static bool is_percentage(const Field *field)
{
    return field->mean_form == MEAN_PERCENT || field->mean_form == MEAN_SHARE;
}

double row_mean(const Row *row, u32 key, const Field *field)
{
    if (field->mean_form == MEAN_SUM && row->means)
        return row->means[key].sum;
    return row_average(row, key) * (is_percentage(field) ? 100 : 1);
}

static void write_mean(const Row *row, u32 key, const Field *field, GString *out)
{
    const double value = row_mean(row, key, field);
    if (isnan(value))
        text_char(out, '-');
    else if (is_percentage(field))
        text_percent(out, value, 0);
    else
        text_decimal(out, value,
                     field->mean_form == MEAN_RATIO ? 2 : field->mean_form == MEAN_AVERAGE);
}

/* Puts the larger first. */
static int compare_means(const Row *a, const Row *b, u32 key, const Field *field)
{
    /* fmax takes NaN for the smaller. */
    return COMPARE(fmax(row_mean(b, key, field), -1), fmax(row_mean(a, key, field), -1));
}

static void fill_cells(const Ordering *ordering, Row *row, GString *scratch, Arena *arena)
{
    const Query *query = ordering->query;
    row->input.samples = row->counts[0].of[ROW_SUM_SAMPLES];
    row->cells = arena_new(arena, const char *, query->keys->len);
    for (u32 i = 0; i < query->keys->len; i++) {
        const Field *field = &g_array_index(query->keys, Field, i);
        g_string_truncate(scratch, 0);
        const bool is_in_row = !query->options.hierarchy || i == row->level;
        if (is_in_row && field->measure)
            write_mean(row, i, field, scratch);
        else if (is_in_row)
            field->write(field, &row->input, &query->options.style, scratch);
        row->cells[i] = arena_string(arena, scratch->str, scratch->len);
    }
}

static int compare_row_sum(const Ordering *ordering, RowSum row_sum, const Row *a, const Row *b)
{
    const HistogramTable *table = ordering->table;
    const u32 first = sorted_member(ordering->query, table);
    int order = COMPARE(b->counts[first].of[row_sum], a->counts[first].of[row_sum]);
    for (u32 member = 0; !order && member < table->events->len; member++)
        order = COMPARE(b->counts[member].of[row_sum], a->counts[member].of[row_sum]);
    /* A caller goes above the callee that has all its time. */
    return order ?: row_sum == ordering->query->children_sum ? COMPARE(a->height, b->height) : 0;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const Ordering *ordering = context;
    const Row *a = *(Row *const *)left, *b = *(Row *const *)right;
    u32 key = 0;
    FOR_EACH(Field, field, ordering->query->order) {
        int order = 0;
        if (field->row_sum)
            order = compare_row_sum(ordering, field->row_sum, a, b);
        else if (field->measure)
            order = compare_means(a, b, key, field);
        else if (*a->cells[key] && field->number)
            order = COMPARE(field_number(field, &a->input), field_number(field, &b->input));
        else
            order = strcmp(a->cells[key], b->cells[key]);
        if (order)
            return order;
        key += !field->row_sum;
    }
    return 0;
}

static void fill_shown(void *context, size_t first, size_t end, Arena *arena)
{
    const Ordering *ordering = context;
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (size_t i = first; i < end; i++)
        if (is_shown(ordering->query, ordering->table, ordering->rows->pdata[i]))
            fill_cells(ordering, ordering->rows->pdata[i], scratch, arena);
}

static void sort_rows(Ordering ordering, GPtrArray *rows)
{
    const Query *query = ordering.query;
    ordering.rows = rows;
    pool_run_with_arenas(ordering.pool, fill_shown, &ordering, rows->len, ROWS_PER_TASK,
                         ordering.arena);
    guint kept = 0;
    FOR_EACH_POINTER(Row, row, rows) {
        if (!row->cells)
            continue;
        if (row->children)
            sort_rows(ordering, row->children);
        if (!query->searches_cells || (row->children && row->children->len) ||
            has_text(query, row, query->options.symbol_filter))
            rows->pdata[kept++] = row;
    }
    g_ptr_array_set_size(rows, (int)kept);
    sort_on_pool(ordering.pool, rows, compare_rows, &ordering);
    g_ptr_array_set_size(rows, (int)MIN(kept, query->options.most_rows ?: kept));
}

void table_sort_rows(const HistogramTable *table, const Query *query, Pool *pool, Arena *arena)
{
    sort_rows((Ordering){.query = query, .table = table, .pool = pool, .arena = arena},
              table->rows);
}
