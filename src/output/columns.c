#include "output/columns.h"

#include "base/text.h"
#include "output/short_name.h"
#include "output/warmth.h"

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12 };

/*
 * perf sizes the Command column by the names that threads ended with, and so crops the "perf-exec"
 * of a sample or two. We lay it out the same, but crop only rows too small to matter.
 */
static bool may_be_cropped(const Model *model, const Table *table, const Column *column,
                           const Row *row)
{
    return str_equal(column->field->name, "comm") &&
           model_comm_was_outgrown(model, row->subject.context->comm) &&
           percent_of(row->counts[0].of[METRIC_CHILDREN], table->totals[0]) < WARM_PERCENT;
}

static int needed_width(const Model *model, const Table *table, const Column *column)
{
    const Metric metric = column->field->metric;
    if (metric)
        return (metric_is_share(metric) ? SHARE_WIDTH : COUNT_WIDTH) * (int)table->events->len;
    int width = text_width(column->header);
    FOR_EACH_POINTER(Row, row, table->rows)
        if (!may_be_cropped(model, table, column, row))
            width = MAX(width, text_width(row->cells[column->key]));
    return width;
}

static bool is_in_table(const Query *query, const Table *table, const Field *field)
{
    FOR_EACH_POINTER(Event, event, table->events)
        if (field_applies_to(field, event->index))
            return !query_leaves_out(query, field);
    return false;
}

GArray *columns_new(const Histogram *histogram, const Table *table, const GArray *widths)
{
    const Query *query = histogram->query;
    GArray *columns = ARRAY_OF(Column);
    FOR_EACH(Field, field, query->columns) {
        if (!is_in_table(query, table, field) || (query->options.hierarchy && !field->metric))
            continue;
        Column column = {
            field, field->metric == METRIC_SELF && query->has_children ? "Self" : field->header,
            .key = field_list_find(query->keys, field)};
        if (widths && columns->len < widths->len)
            column.width = g_array_index(widths, int, columns->len);
        column.width =
            column.width ?: needed_width(histogram->profile->session->model, table, &column);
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

void column_write_fitted(const char *text, int width, GString *out)
{
    /* A symbol keeps its "[k] ", though it may lose its start. */
    const int mode = text[0] == '[' && text[1] && g_str_has_prefix(text + 2, "] ") ? 4 : 0;
    text_bytes(out, text, (size_t)mode);
    short_name_write(text + mode, MAX(width, LEAST_NAME_WIDTH) - mode, "…", out);
}

double column_warmth(const Column *column, const Table *table, const Row *row, u32 member)
{
    const Metric metric = column->field->metric;
    return metric_is_share(metric)
               ? percent_of(row->counts[member].of[metric], table->totals[member])
               : 0;
}

void column_write_metric(const Column *column, const Table *table, const Row *row, u32 member,
                         int width, GString *out)
{
    const Metric metric = column->field->metric;
    if (metric_is_share(metric))
        text_percent(out, column_warmth(column, table, row, member), width);
    else
        text_unsigned(out, row->counts[member].of[metric], width);
}
