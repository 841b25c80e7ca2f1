#include "ui/report/columns.h"

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12, ROWS_PER_TASK = 1024 };

typedef struct {
    const GPtrArray *rows;
    u32 key;
    u64 width;
} WidthSearch;

static void measure_rows(void *context, size_t first, size_t end, G_GNUC_UNUSED unsigned worker)
{
    WidthSearch *search = context;
    int widest = 0;
    for (size_t i = first; i < end; i++) {
        const int width = text_width(((const Row *)search->rows->pdata[i])->cells[search->key]);
        widest = MAX(widest, width);
    }
    shared_raise_u64(&search->width, (u64)widest);
}

static int needed_width(const Histogram *histogram, const HistogramTable *table,
                        const ReportColumn *column)
{
    const RowSum row_sum = column->field->row_sum;
    const int members = (int)table->events->len;
    if (row_sum)
        return MAX(row_sum_is_share(row_sum) ? SHARE_WIDTH : COUNT_WIDTH,
                   (text_width(column->header) + members - 1) / members) *
               members;
    WidthSearch search = {
        .rows = table->rows, .key = column->key, .width = (u64)text_width(column->header)};
    pool_run_ranges(histogram->profile->session->pool, measure_rows, &search, table->rows->len,
                    ROWS_PER_TASK);
    return (int)search.width;
}

static bool is_in_table(const Query *query, const HistogramTable *table, const Field *field)
{
    FOR_EACH_POINTER(Event, event, table->events)
        if (field_applies_to(field, event->index))
            return !query_leaves_out(query, field);
    return false;
}

static const char *header_of(const Query *query, const Field *field)
{
    const bool is_of_blocks = query->profile.needs & NEEDS_BLOCK;
    if (field->row_sum == ROW_SUM_SELF)
        return is_of_blocks ? "Sampled Cycles%" : query->has_children ? "Self" : field->header;
    return field->row_sum == ROW_SUM_PERIOD && is_of_blocks ? "Sampled Cycles" : field->header;
}

GArray *columns_new(const Histogram *histogram, const HistogramTable *table, const GArray *widths)
{
    const Query *query = histogram->query;
    GArray *columns = ARRAY_OF(ReportColumn);
    FOR_EACH(Field, field, query->columns) {
        if (!is_in_table(query, table, field) || (query->options.hierarchy && !field->row_sum))
            continue;
        ReportColumn column = {.field = field,
                               .header = header_of(query, field),
                               .key = field_list_find(query->keys, field)};
        if (widths && columns->len < widths->len)
            column.width = g_array_index(widths, int, columns->len);
        column.width = column.width ?: needed_width(histogram, table, &column);
        g_array_append_val(columns, column);
    }
    return columns;
}

char *columns_level_names(const Query *query)
{
    GString *names = g_string_new(NULL);
    FOR_EACH(Field, key, query->keys)
        g_string_append_printf(names, "%s%s", names->len ? " / " : "",
                               key->header + strspn(key->header, " "));
    return g_string_free(names, false);
}

int column_mode_length(const char *cell)
{
    return cell[0] == '[' && cell[1] && g_str_has_prefix(cell + 2, "] ") ? 4 : 0;
}

void columns_add_names(const Query *query, const GPtrArray *rows, ShortNames *names)
{
    FOR_EACH_POINTER(Row, row, rows) {
        for (guint key = 0; key < query->keys->len; key++)
            short_names_add(names, row->cells[key] + column_mode_length(row->cells[key]));
        if (row->children)
            columns_add_names(query, row->children, names);
    }
}

void column_write_fitted(ShortNames *names, const char *text, int width, GString *out)
{
    const int mode = column_mode_length(text);
    text_bytes(out, text, (size_t)mode);
    short_names_write(names, text + mode, width - mode, out);
}

double row_sum_percent(RowSum row_sum, const HistogramTable *table, const Row *row, u32 member)
{
    return row_sum_is_share(row_sum)
               ? percent_of(row->counts[member].of[row_sum], table_total(table, row_sum, member))
               : 0;
}

void row_sum_set_cell(TablePrinter *printer, unsigned id, RowSum row_sum,
                      const HistogramTable *table, const Row *row, u32 member)
{
    if (row_sum_is_share(row_sum))
        printer_set_real(printer, id, row_sum_percent(row_sum, table, row, member), 2);
    else
        printer_set_unsigned(printer, id, row->counts[member].of[row_sum]);
}
