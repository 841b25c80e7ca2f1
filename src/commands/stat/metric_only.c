/* For --metric-only: a column for each figure, and a line for each part of the machine. */
#include "commands/stat/stat_layout.h"

#include "base/text.h"

#include <math.h>

enum { LEAST_COLUMN_WIDTH = 10, STAMP_WIDTH = 16, LABEL_WIDTH = 10 };

/* Where two figures have one title, as on a hybrid processor, each says what it is of. */
static GPtrArray *titles_of(const GArray *figures)
{
    g_autoptr(GPtrArray) plain = POINTERS_FREED_BY(g_free);
    FOR_EACH(Figure, figure, figures)
        g_ptr_array_add(plain, figure_title(figure));
    GPtrArray *titles = POINTERS_FREED_BY(g_free);
    for (guint i = 0; i < plain->len; i++) {
        unsigned alike = 0;
        FOR_EACH_POINTER(char, other, plain)
            alike += str_equal(other, plain->pdata[i]);
        g_ptr_array_add(titles, g_strconcat(plain->pdata[i], alike > 1 ? " of " : NULL,
                                            g_array_index(figures, Figure, i).subject, NULL));
    }
    return titles;
}

static void add_cell(const StatBlock *block, const char *text, int width, GString *out)
{
    const size_t start = out->len;
    if (block->style->separator) {
        stat_csv_add_text(out, text, block->style->separator);
        text_add(out, block->style->separator);
        return;
    }
    text_untrusted(out, text);
    text_align(out, start, width);
    text_add(out, "  ");
}

/* With no part, it is the heading. */
static void write_line(const StatBlock *block, const Part *part, const GArray *figures,
                       GString *out)
{
    g_autoptr(GPtrArray) titles = titles_of(figures);
    const size_t start = out->len;
    if (block->stamp)
        add_cell(block, part ? block->stamp : "time", STAMP_WIDTH, out);
    if (block->aggregation->options.split != SPLIT_NONE)
        add_cell(block, part ? part->label : split_name(block->aggregation->options.split),
                 -LABEL_WIDTH, out);
    for (guint i = 0; i < figures->len; i++) {
        const Figure *figure = &g_array_index(figures, Figure, i);
        g_autofree char *value = isnan(figure->value)
                                     ? g_strdup(block->style->separator ? "" : "n/a")
                                     : g_strdup_printf("%.*f", figure->decimals, figure->value);
        add_cell(block, part ? value : titles->pdata[i],
                 MAX(text_width(titles->pdata[i]), LEAST_COLUMN_WIDTH), out);
    }
    if (out->len > start)
        g_string_truncate(out, out->len - strlen(block->style->separator ?: "  "));
    text_char(out, '\n');
}

static void write_object(const StatBlock *block, const Part *part, const GArray *figures,
                         GString *out)
{
    if (!figures->len)
        return;
    g_autoptr(GPtrArray) titles = titles_of(figures);
    stat_json_open(block, part, out);
    for (guint i = 0; i < figures->len; i++)
        stat_json_add_number(out, titles->pdata[i], g_array_index(figures, Figure, i).value, 6);
    text_add(out, "}\n");
}

void stat_columns_write(const StatBlock *block, bool with_heading, GString *out)
{
    g_autoptr(GPtrArray) parts = aggregation_parts(block->aggregation);
    FOR_EACH_POINTER(Part, part, parts) {
        g_autoptr(GArray) figures = figures_of_part(block->aggregation, part, block->metrics);
        if (with_heading && !block->style->is_json && part == parts->pdata[0])
            write_line(block, NULL, figures, out);
        (block->style->is_json ? write_object : write_line)(block, part, figures, out);
    }
}
