#include "ui/timechart/drawing.h"

#include "ui/xml_text.h"

double drawing_x(const ChartDrawing *drawing, u64 time)
{
    const double share = (double)time_between(drawing->first, time) / (double)drawing->span;
    return CHART_LABEL_WIDTH + share * (double)drawing->width;
}

static void write_number(GString *out, const char *attribute, double value)
{
    text_char(out, ' ');
    text_add(out, attribute);
    text_decimal(g_string_append(out, "=\""), value, 2);
    text_char(out, '"');
}

void svg_begin_rect(GString *out, const char *class, double x, double y, double width,
                    double height)
{
    g_string_append_printf(out, "<rect class=\"%s\"", class);
    write_number(out, "x", x);
    write_number(out, "y", y);
    write_number(out, "width", width);
    write_number(out, "height", height);
}

void svg_write_text(GString *out, const char *class, double x, double y, const char *text)
{
    g_string_append_printf(out, "<text class=\"%s\"", class);
    write_number(out, "x", x);
    write_number(out, "y", y);
    xml_text_write(g_string_append_c(out, '>'), text);
    text_add(out, "</text>\n");
}

void drawing_end_with_title(const ChartDrawing *drawing, const char *element)
{
    xml_text_write(g_string_append(drawing->out, "><title>"), drawing->text->str);
    g_string_append_printf(drawing->out, "</title></%s>\n", element);
}
