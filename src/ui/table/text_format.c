/* A table's rows as padded or separated text. */
#include "ui/table/formats.h"
#include "ui/table/printer.h"

static void write_unsigned(const TableOutput *output, u64 value, ColumnUnit unit)
{
    GString *out = output->out;
    if (unit == COLUMN_HEX)
        text_hex(g_string_append(out, "0x"), value, 0);
    else if (unit == COLUMN_SECONDS)
        text_time(out, value, 0, false);
    else if (unit == COLUMN_MILLISECONDS)
        text_milliseconds(out, value, 0);
    else if (unit == COLUMN_MICROSECONDS)
        text_decimal(out, (double)value / 1000, 2);
    else if (unit == COLUMN_DURATION && !output->separator)
        text_duration(out, value);
    else
        text_unsigned(out, unit == COLUMN_KILOBYTES ? value >> 10 : value, 0);
}

static void write_separated_text(const TablePrinter *printer, const char *text)
{
    const SeparatorEscape escape = printer->style.escape;
    const char *separator = printer->output->separator;
    GString *out = printer->output->out;
    if (escape == ESCAPE_BY_QUOTES) {
        const size_t start = out->len;
        text_untrusted(out, text);
        csv_quote_if_needed(out, start, separator);
        return;
    }
    text += escape == ESCAPE_AS_HEX ? strspn(text, " ") : 0;
    for (const char *found; *separator && (found = strstr(text, separator));
         text = found + strlen(separator)) {
        text_untrusted_bytes(out, text, (size_t)(found - text));
        if (escape == ESCAPE_AS_DOT)
            text_char(out, '.');
        for (const char *at = separator; escape == ESCAPE_AS_HEX && *at; at++)
            g_string_append_printf(out, "\\x%02x", (u8)*at);
    }
    text_untrusted(out, text);
}

static void write_text(const TablePrinter *printer, const TableColumn *column, const char *text)
{
    GString *out = printer->output->out;
    const size_t start = out->len, most = (size_t)ABS(column->width);
    if (column->is_verbatim)
        text_add(out, text);
    else if (printer->output->separator)
        write_separated_text(printer, text);
    else
        text_untrusted(out, text);
    if (column->crops && !printer->output->separator && out->len - start > most &&
        g_utf8_strlen(out->str + start, -1) > (glong)most)
        g_string_truncate(
            out, (size_t)(g_utf8_offset_to_pointer(out->str + start, (glong)most) - out->str));
}

static inline void write_value(const TablePrinter *printer, const TableColumn *column,
                               const TableCell *cell)
{
    GString *out = printer->output->out;
    if (cell->type == CELL_TEXT) {
        write_text(printer, column, cell_text(cell));
    } else if (cell->type == CELL_UNSIGNED) {
        write_unsigned(printer->output, cell->natural, column->unit);
    } else if (cell->type == CELL_SIGNED) {
        text_signed(out, cell->integer, 0);
    } else if (cell->type == CELL_REAL) {
        if (column->unit == COLUMN_PERCENT_CHANGE && !signbit(cell->real))
            text_char(out, '+');
        text_decimal(out, cell->real, cell->decimals);
        if (column->unit == COLUMN_PERCENT || column->unit == COLUMN_PERCENT_CHANGE)
            text_char(out, '%');
    } else if (cell->type == CELL_BOOL) {
        text_add(out, cell->natural ? "yes" : "no");
    } else if (cell->type == CELL_NULL && column->null_text) {
        text_add(out, column->null_text);
    }
    if (column->suffix && cell->type != CELL_UNSET)
        text_add(out, column->suffix);
}

/* Of what was appended since `start`. Verbatim text may be in the encoding of the user's locale. */
static int width_since(const GString *out, size_t start)
{
    const char *text = out->str + start;
    const size_t size = out->len - start;
    bool is_ascii = true;
    for (size_t i = 0; i < size; i++)
        is_ascii &= (u8)text[i] < 0x80;
    return is_ascii || !g_utf8_validate(text, -1, NULL) ? (int)size : text_width(text);
}

/* Pads the cell that starts at `start`, and takes `used` columns, to `width`. Padding on the right
 * is returned instead, and is written only if another cell follows. */
static inline int pad_cell(GString *out, size_t start, int used, int width)
{
    if (width <= used)
        return width < 0 ? -width - used : 0;
    const size_t size = out->len - start, padding = (size_t)(width - used);
    text_extend(out, padding);
    memmove(out->str + start + padding, out->str + start, size);
    memset(out->str + start, ' ', padding);
    return 0;
}

typedef enum { LINE_ROW, LINE_HEADING, LINE_SUBHEADING, LINE_RULE } LineKind;

/* Any cell but a value, so it also spans the column's prefix. Returns as pad_cell. */
static int write_label(const TablePrinter *printer, const TableColumn *column, LineKind kind,
                       char stroke)
{
    GString *out = printer->output->out;
    const size_t start = out->len;
    const int width = ABS(column->width) + (column->prefix ? text_width(column->prefix) : 0);
    if (kind == LINE_RULE)
        text_repeat(out, stroke, *column->heading ? width : 0);
    else if (kind != LINE_ROW)
        write_text(printer, column, kind == LINE_HEADING ? column->heading : column->subheading ?: "");
    return printer->output->separator
               ? 0
               : pad_cell(out, start, width_since(out, start), column->width < 0 ? -width : width);
}

/* Returns as pad_cell. */
static inline int write_cell(const TablePrinter *printer, const TableColumn *column,
                             const TableCell *cell)
{
    GString *out = printer->output->out;
    if (column->prefix)
        text_add(out, column->prefix);
    if (cell->colour)
        text_add(out, cell->colour);
    const size_t start = out->len;
    write_value(printer, column, cell);
    int padding = 0;
    if (column->width && !printer->output->separator)
        padding = pad_cell(
            out, start, cell->type == CELL_TEXT ? width_since(out, start) : (int)(out->len - start),
            column->width);
    if (cell->colour)
        text_add(out, "\033[m");
    return padding;
}

/* A gap is a few bytes, for which strlen and memcpy cost more than they save. */
static inline void write_gap(GString *out, const char *gap)
{
    for (; *gap; gap++)
        text_char(out, *gap);
}

ALWAYS_INLINE void write_line(const TablePrinter *printer, LineKind kind, char stroke)
{
    const TableStyle *style = &printer->style;
    const char *separator = printer->output->separator;
    GString *out = printer->output->out;
    const size_t start = out->len;
    const char *indent = separator ? NULL : style->indent;
    write_gap(out, (kind == LINE_ROW ? indent : style->heading_indent ?: indent) ?: "");
    int padding = 0;
    bool is_first = true;
    FOR_EACH(ShownColumn, column, printer->columns) {
        const TableCell *cell = printer_cell(printer, column);
        if (column->spec.is_optional && (kind == LINE_ROW ? !cell->type : !*column->spec.heading))
            continue;
        text_repeat(out, ' ', padding);
        if (!is_first)
            write_gap(out, separator ?: column->spec.gap ?: style->gap ?: " ");
        if (!is_first && separator && style->after_separator)
            write_gap(out, style->after_separator);
        is_first = false;
        padding = kind == LINE_ROW && cell->type
                      ? write_cell(printer, &column->spec, cell)
                      : write_label(printer, &column->spec, kind, stroke);
    }
    while (style->trims_lines && !separator && out->len > start && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    text_char(out, '\n');
}

static void write_labels(const TablePrinter *printer, LineKind kind, char stroke)
{
    if (printer->output->format == TABLE_TEXT)
        write_line(printer, kind, stroke);
}

void printer_write_heading(TablePrinter *printer)
{
    bool has_subheadings = false;
    FOR_EACH(ShownColumn, column, printer->columns)
        has_subheadings |= column->spec.subheading != NULL;
    write_labels(printer, LINE_HEADING, 0);
    if (has_subheadings)
        write_labels(printer, LINE_SUBHEADING, 0);
}

void printer_write_rule(TablePrinter *printer, char stroke)
{
    if (!printer->output->separator)
        write_labels(printer, LINE_RULE, stroke);
}

void text_format_write_row(const TablePrinter *printer)
{
    write_line(printer, LINE_ROW, 0);
}

void text_format_measure_row(const TablePrinter *printer)
{
    GString *out = printer->output->out;
    const size_t start = out->len;
    FOR_EACH(ShownColumn, shown, printer->columns) {
        TableColumn *column = &shown->spec;
        if (!printer_cell(printer, shown)->type)
            continue;
        write_value(printer, column, printer_cell(printer, shown));
        const int value = width_since(out, start), heading = text_width(column->heading);
        const int width = MAX(MAX(value, heading), ABS(column->width));
        column->width = column->width < 0 ? -width : width;
        g_string_truncate(out, start);
    }
}
