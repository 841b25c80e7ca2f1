#include "ui/annotation/code_text.h"

#include "base/text.h"
#include "ui/annotation/jump_arrows.h"
#include "ui/percent_colour.h"

typedef struct {
    const Annotation *annotation;
    const InstructionSamples *heat;
    const CodeLayout *layout;
    GString *out;
} Sheet;

static void underline(GString *out, size_t start)
{
    const int width = text_width(out->str + start);
    text_char(out, '\n');
    text_repeat(out, '-', width);
    text_char(out, '\n');
}

static void write_hot_lines(const Sheet *sheet, const GArray *hot_lines)
{
    const CodeStyle *style = &sheet->layout->style;
    GString *out = sheet->out;
    text_char(out, '\n');
    const size_t start = out->len;
    g_string_append_printf(out, "Sorted summary for file %s", sheet->annotation->binary_path);
    underline(out, start);
    text_char(out, '\n');
    FOR_EACH(HotLine, line, hot_lines) {
        if (instruction_samples_percent(sheet->heat, line->weight, 0, &(Measure){0}) < WARM_PERCENT)
            break;
        text_percent(out,
                     instruction_samples_percent(sheet->heat, line->weight, 0, &style->measure), 9);
        out->str[out->len - 1] = ' ';
        code_write_location(line->origin, style, out);
        text_char(out, '\n');
    }
}

static int measures_width(const Sheet *sheet)
{
    return measure_width(&sheet->layout->style.measure) * (int)sheet->heat->members;
}

static void write_heading(const Sheet *sheet, const Histogram *histogram, const Table *table)
{
    const Annotation *annotation = sheet->annotation;
    const Measure *measure = &sheet->layout->style.measure;
    GString *out = sheet->out;
    const size_t start = out->len;
    text_padded(out, measure_heading(measure), measures_width(sheet));
    g_string_append_printf(out, " |\tSource code & Disassembly of %s for %s",
                           sheet->layout->style.full_paths ? annotation->binary_path
                                                           : annotation->binary_name,
                           table_name(histogram, table));

    for (u32 member = 1; member < sheet->heat->members; member++)
        g_string_append_printf(out, ", %s", ((Event *)table->events->pdata[member])->name);
    g_string_append_printf(out, " (%" PRIu64 " samples, percent: %s)",
                           instruction_samples_samples(sheet->heat), measure_share_name(measure));
    underline(out, start);
}

static void start_comment(const Sheet *sheet)
{
    text_repeat(sheet->out, ' ', measures_width(sheet));
    text_add(sheet->out, sheet->layout->has_gutter ? " " : " : ");
}

static void write_title(const Sheet *sheet)
{
    const Annotation *annotation = sheet->annotation;
    start_comment(sheet);
    g_string_append_printf(sheet->out, "%016" PRIx64 " <%s>:\n", annotation->code.address,
                           annotation->name);
    if (sheet->layout->is_quiet)
        return;
    FOR_EACH_POINTER(char, note, annotation->notes) {
        start_comment(sheet);
        g_string_append_printf(sheet->out, "note: %s\n", note);
    }
}

static void write_measures(const Sheet *sheet, u32 instruction)
{
    const CodeLayout *layout = sheet->layout;
    for (u32 member = 0; member < sheet->heat->members; member++) {
        const Weight weight = instruction_samples_at(sheet->heat, instruction, member);
        const double warmth =
            layout->uses_colour
                ? instruction_samples_percent(sheet->heat, weight, member, &layout->style.measure)
                : 0;
        text_add(sheet->out, percent_colour(warmth));
        if (weight.samples || !layout->has_gutter)
            code_write_measure(sheet->heat, instruction, member, &layout->style.measure,
                               sheet->out);
        else
            text_repeat(sheet->out, ' ', measure_width(&layout->style.measure));
        text_add(sheet->out, percent_colour_reset(warmth));
    }
}

static void write_line(const Sheet *sheet, const JumpArrows *arrows, const CodeLine *line)
{
    const Annotation *annotation = sheet->annotation;
    const CodeLayout *layout = sheet->layout;
    const bool is_instruction = line->kind == LINE_INSTRUCTION;
    const char *mark = is_instruction ? flow_mark(annotation, line->instruction) : " ";
    CodeStyle style = layout->style;
    style.shows_locations =
        layout->sums_lines && instruction_samples_at(sheet->heat, line->instruction, 0).samples;
    GString *out = sheet->out;

    if (is_instruction)
        write_measures(sheet, line->instruction);
    else
        text_repeat(out, ' ', measures_width(sheet));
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

void code_text_write(const Annotation *annotation, const InstructionSamples *heat,
                     const GArray *hot_lines, const Histogram *histogram, const Table *table,
                     const CodeLayout *layout, GString *out)
{
    const Sheet sheet = {annotation, heat, layout, out};
    g_auto(JumpArrows) arrows;
    jump_arrows_init(&arrows, annotation);
    if (layout->sums_lines)
        write_hot_lines(&sheet, hot_lines);
    write_heading(&sheet, histogram, table);
    write_title(&sheet);
    g_autoptr(GArray) lines = code_lines_new(annotation, &layout->style);
    FOR_EACH(CodeLine, line, lines)
        write_line(&sheet, &arrows, line);
    text_char(out, '\n');
}
