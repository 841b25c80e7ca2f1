#include "ui/annotation/code_text.h"

#include "base/text.h"
#include "ui/annotation/jump_arrows.h"
#include "ui/percent_colour.h"

typedef struct {
    const Annotation *annotation;
    const InstructionSamples *counts;
    const CodeLayout *layout;
    GString *out;
} TextWriter;

static void underline(GString *out, size_t start)
{
    const int width = text_width(out->str + start);
    text_char(out, '\n');
    text_repeat(out, '-', width);
    text_char(out, '\n');
}

static void write_hot_lines(const TextWriter *writer, const GArray *hot_lines)
{
    const CodeStyle *style = &writer->layout->style;
    GString *out = writer->out;
    text_char(out, '\n');
    const size_t start = out->len;
    g_string_append_printf(out, "Sorted summary for file %s", writer->annotation->binary_path);
    underline(out, start);
    text_char(out, '\n');
    FOR_EACH(HotLine, line, hot_lines) {
        if (instruction_samples_percent(writer->counts, line->weight, 0, &(PercentType){0}) <
            WARM_PERCENT)
            break;
        g_string_append_printf(
            out, "%8.2f ",
            instruction_samples_percent(writer->counts, line->weight, 0, &style->measure));
        code_write_location(line->origin, style, out);
        text_char(out, '\n');
    }
}

static int measures_width(const TextWriter *writer)
{
    return measure_width(&writer->layout->style.measure) * (int)writer->counts->columns;
}

static void write_heading(const TextWriter *writer)
{
    const HistogramTable *table = writer->counts->table;
    const Annotation *annotation = writer->annotation;
    const PercentType *measure = &writer->layout->style.measure;
    GString *out = writer->out;
    const size_t start = out->len;
    code_write_headings(writer->counts, measure, out);
    g_string_append_printf(out, " |\tSource code & Disassembly of %s for %s",
                           writer->layout->style.full_paths ? annotation->binary_path
                                                            : annotation->binary_name,
                           table_name(writer->counts->histogram, table));

    for (u32 member = 1; member < writer->counts->members; member++)
        g_string_append_printf(out, ", %s", ((Event *)table->events->pdata[member])->name);
    g_string_append_printf(out, " (%" PRIu64 " samples, percent: %s)",
                           instruction_samples_total(writer->counts), measure_share_name(measure));
    underline(out, start);
}

static GString *start_comment(const TextWriter *writer)
{
    text_repeat(writer->out, ' ', measures_width(writer));
    return g_string_append(writer->out, writer->layout->has_gutter ? " " : " : ");
}

static void write_title(const TextWriter *writer)
{
    const Annotation *annotation = writer->annotation;
    g_string_append_printf(start_comment(writer), "%016" PRIx64 " <%s>:\n",
                           annotation->code.address, annotation->name);
    if (!writer->layout->is_quiet)
        FOR_EACH_POINTER(char, note, annotation->notes)
            g_string_append_printf(start_comment(writer), "note: %s\n", note);
}

static void write_measures(const TextWriter *writer, const CodeLine *line)
{
    const InstructionSamples *counts = writer->counts;
    const PercentType *measure = &writer->layout->style.measure;
    const bool shows_zeros = !writer->layout->has_gutter && line->kind == LINE_INSTRUCTION;
    for (u32 column = 0; column < counts->columns; column++) {
        const Weight weight = instruction_samples_at(counts, line->row, column);
        const double percent = instruction_samples_percent(counts, weight, column, measure);
        const char *colour = writer->layout->uses_colour ? percent_colour(percent) : "";
        text_add(writer->out, colour);
        if (weight.samples || shows_zeros)
            code_write_measure(counts, line->row, column, measure, writer->out);
        else
            text_repeat(writer->out, ' ', measure_width(measure));
        text_add(writer->out, *colour ? "\033[m" : "");
    }
}

static void write_line(const TextWriter *writer, const JumpArrows *arrows, const CodeLine *line)
{
    const Annotation *annotation = writer->annotation;
    const CodeLayout *layout = writer->layout;
    const bool is_instruction = line->kind == LINE_INSTRUCTION;
    const char *mark = is_instruction ? flow_mark(annotation, line->instruction) : " ";
    CodeStyle style = layout->style;
    style.shows_locations =
        layout->sums_lines && instruction_samples_at(writer->counts, line->instruction, 0).samples;
    GString *out = writer->out;

    if (line->row != NO_ROW)
        write_measures(writer, line);
    else
        text_repeat(out, ' ', measures_width(writer));
    text_add(out, layout->has_gutter ? " " : " :");
    if (layout->has_gutter)
        jump_arrows_write(arrows, line->instruction, !is_instruction, out);
    text_add(out, is_instruction ? "   " : " ");
    if (is_instruction) {
        code_write_address(annotation, line->instruction, &style, out);
        g_string_append_printf(out, ": %s ", layout->has_gutter ? mark : " ");
    }
    code_line_write(annotation, line, &style, out);
    if (!layout->has_gutter && *mark != ' ')
        g_string_append_printf(out, " %s", mark);
    text_char(out, '\n');
}

void code_text_write(const Annotation *annotation, const InstructionSamples *counts,
                     const GArray *hot_lines, const CodeLayout *layout, GString *out)
{
    const TextWriter writer = {
        .annotation = annotation, .counts = counts, .layout = layout, .out = out};
    g_auto(JumpArrows) arrows;
    jump_arrows_init(&arrows, annotation);
    if (hot_lines)
        write_hot_lines(&writer, hot_lines);
    write_heading(&writer);
    write_title(&writer);
    g_autoptr(GArray) lines = code_lines_new(annotation, &layout->style);
    code_lines_set_rows(lines, annotation, counts);
    FOR_EACH(CodeLine, line, lines)
        write_line(&writer, &arrows, line);
    text_char(out, '\n');
}
