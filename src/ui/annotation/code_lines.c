#include "ui/annotation/code_lines.h"

#include "base/text.h"
#include "ui/short_name.h"

/* Up to MOST_FILLER_LINES source lines without code are shown too, so that the source reads
 * continuously. */
enum { MOST_FILLER_LINES = 3, USUAL_INSTRUCTION_BYTES = 7, LONGEST_ORIGIN_NAME = 60 };
enum { TYPE_COLUMN = 36 };

static bool is_same_call(const Instruction *a, const Instruction *b)
{
    if (a->depth != b->depth || a->from->file != b->from->file)
        return false;
    for (u32 level = 0; level < a->depth; level++)
        if (a->from[level].function != b->from[level].function ||
            (level && a->from[level].line != b->from[level].line))
            return false;
    return true;
}

static void add_source(GArray *lines, const Annotation *annotation, u32 index,
                       const Instruction *previous)
{
    const Instruction *instruction = annotation_instruction(annotation, index);
    const Origin *origin = instruction->from;
    u32 first = origin->line;
    if (!previous || !is_same_call(previous, instruction))
        ARRAY_ADD(CodeLine, lines, .kind = LINE_ORIGIN, .instruction = index);
    else if (previous->from->line == origin->line)
        return;
    else if (origin->file->text && origin->line - previous->from->line - 1 <= MOST_FILLER_LINES)
        first = previous->from->line + 1;
    for (u64 number = first; number <= origin->line; number++)
        ARRAY_ADD(CodeLine, lines, .kind = LINE_SOURCE, .instruction = index,
                  .number = (u32)number);
}

GArray *code_lines_new(const Annotation *annotation, const CodeStyle *style)
{
    GArray *lines = ARRAY_OF(CodeLine);
    const Instruction *previous = NULL;
    for (u32 i = 0; i < annotation->instructions->len; i++) {
        const Instruction *instruction = annotation_instruction(annotation, i);
        if (instruction->from->file && !style->hides_source) {
            add_source(lines, annotation, i, previous);
            previous = instruction;
        }
        ARRAY_ADD(CodeLine, lines, .kind = LINE_INSTRUCTION, .instruction = i);
    }
    return lines;
}

/* The line of a listing that shows a source line's figures. */
typedef struct {
    CodeLine *line;
    u64 period; /* of the hottest instruction under it */
} LineChoice;

/* A source line that has no code but what is inlined there makes do with that code's heading. */
static void offer_line(LineChoice *choice, CodeLine *line, u64 period)
{
    if (!choice->line ||
        (line->kind == choice->line->kind ? period > choice->period : line->kind == LINE_SOURCE))
        *choice = (LineChoice){.line = line, .period = period};
}

void code_lines_set_rows(GArray *lines, const Annotation *annotation,
                         const InstructionSamples *counts)
{
    const bool has_children = counts && instruction_samples_have_children(counts);
    g_autofree LineChoice *choices = g_new0(LineChoice, annotation->line_count);
    CodeLine *latest[LINE_INSTRUCTION + 1] = {0}; /* of each kind */
    FOR_EACH(CodeLine, line, lines) {
        const Instruction *instruction = annotation_instruction(annotation, line->instruction);
        latest[line->kind] = line;
        line->row = line->kind == LINE_INSTRUCTION ? line->instruction : NO_ROW;
        if (!has_children || line->row == NO_ROW || !latest[LINE_SOURCE] ||
            !instruction->from->file)
            continue;
        const u64 period = instruction_samples_at(counts, line->row, 0).period;
        const Origin *call = &instruction->from[instruction->depth - 1];
        offer_line(&choices[instruction->from->line_index], latest[LINE_SOURCE], period);
        if (instruction->depth > 1 && call->file && latest[LINE_ORIGIN])
            offer_line(&choices[call->line_index], latest[LINE_ORIGIN], period);
    }
    for (u32 index = 0; has_children && index < annotation->line_count; index++)
        if (choices[index].line)
            choices[index].line->row = counts->first_line_row + index;
}

static void write_file(const SourceFile *file, const CodeStyle *style, GString *out)
{
    const char *slash = style->full_paths ? NULL : strrchr(file->path, '/');
    text_add(out, slash ? slash + 1 : file->path);
}

void code_write_location(const Origin *origin, const CodeStyle *style, GString *out)
{
    write_file(origin->file, style, out);
    g_string_append_printf(out, ":%u", origin->line);
}

/* "file.c:12", and with Children of a clock, the line's time. */
static void write_timed_location(const Origin *origin, const InstructionSamples *counts,
                                 const CodeStyle *style, GString *out)
{
    code_write_location(origin, style, out);
    if (!counts || !instruction_samples_have_children(counts) || !table_is_of_time(counts->table))
        return;
    const u64 ns =
        instruction_samples_at(counts, instruction_samples_line_row(counts, origin), 0).period;
    if (!ns)
        return;
    text_add(out, " (");
    text_duration_in_words(out, ns);
    text_add(out, ")");
}

/* The last call is in the function itself, so those before it give way if there is no room. */
void code_write_origins(const Instruction *instruction, const InstructionSamples *counts,
                        const CodeStyle *style, int width, GString *out)
{
    const Origin *origin = instruction->from, *end = origin + instruction->depth;
    while (origin < end && !origin->file)
        origin++;
    if (origin == end)
        return;
    write_timed_location(origin, counts, style, out);
    const gssize after_first = (gssize)out->len;
    g_autoptr(GString) call = g_string_new(NULL);
    while (--end > origin) {
        if (!end->file)
            continue;
        write_timed_location(end, counts, style, g_string_assign(call, " ← "));
        const bool fits =
            text_width(out->str) + text_width(call->str) + text_width(" ← …") <= width ||
            (gssize)out->len == after_first;
        g_string_insert(out, after_first, fits ? call->str : " ← …");
        if (!fits)
            return;
    }
}

static void write_origin(const Instruction *instruction, const CodeStyle *style, GString *out)
{
    const Origin *call = &instruction->from[instruction->depth - 1];
    write_file(instruction->from->file, style, out);
    text_add(out, ": ");
    short_name_write(instruction->from->function, LONGEST_ORIGIN_NAME, "…", out);
    if (instruction->depth > 1)
        text_add(out, call->file ? ", inlined under " : ", inlined");
    if (instruction->depth > 1 && call->file)
        code_write_location(call, style, out);
}

static void write_instruction(const Instruction *instruction, const CodeStyle *style, GString *out)
{
    const size_t start = out->len;
    if (style->shows_bytes) {
        for (size_t i = 0; i < instruction->bytes.size; i++)
            g_string_append_printf(out, "%02x ", instruction->bytes.data[i]);
        text_align(out, start, -3 * USUAL_INSTRUCTION_BYTES);
    }
    text_add(out, instruction->text);
    if (instruction->data_type && !style->hides_types) {
        text_align(out, start, -TYPE_COLUMN);
        g_string_append_printf(out, "  # data-type: %s", instruction->data_type);
    }
    if (style->shows_locations && instruction->from->file) {
        text_add(out, " // ");
        code_write_location(instruction->from, style, out);
    }
}

void code_line_write(const Annotation *annotation, const CodeLine *line, const CodeStyle *style,
                     GString *out)
{
    const Instruction *instruction = annotation_instruction(annotation, line->instruction);
    if (line->kind == LINE_INSTRUCTION) {
        write_instruction(instruction, style, out);
    } else if (line->kind == LINE_ORIGIN) {
        write_origin(instruction, style, out);
    } else if (!instruction->from->file->text) {
        code_write_location(instruction->from, style, out);
    } else {
        text_unsigned(out, line->number, -4);
        text_char(out, ' ');
        source_file_write_line(instruction->from->file, line->number, out);
    }
}

void code_write_address(const Annotation *annotation, u32 instruction, const CodeStyle *style,
                        GString *out)
{
    const u64 base = style->shows_offsets ? annotation->code.address : 0;
    const u64 last = annotation_instruction(annotation, annotation->instructions->len - 1)->address;
    text_hex(out, annotation_instruction(annotation, instruction)->address - base,
             (int)(64 - __builtin_clzll((last - base) | 1) + 3) / 4);
}

int measure_width(const PercentType *measure)
{
    return measure->unit == UNIT_PERIOD ? 12 : 8;
}

const char *measure_heading(const PercentType *measure)
{
    static const char *const headings[] = {"Percent", "Samples", "Period"};
    return headings[measure->unit];
}

void code_write_headings(const InstructionSamples *counts, const PercentType *measure, GString *out)
{
    const int width = measure_width(measure) * (counts ? (int)counts->members : 0);
    if (counts && instruction_samples_have_children(counts)) {
        text_padded(out, "Children", width);
        text_padded(out, "Self", width);
    } else {
        text_padded(out, measure_heading(measure), width);
    }
}

const char *measure_share_name(const PercentType *measure)
{
    static const char *const names[2][2] = {{"local period", "local hits"},
                                            {"global period", "global hits"}};
    return names[measure->is_global][measure->counts_hits];
}

void measure_write(const PercentType *measure, Weight weight, double percent, GString *out)
{
    if (measure->unit == UNIT_PERCENT) {
        text_percent(out, percent, measure_width(measure) + 1);
        g_string_truncate(out, out->len - 1);
    } else {
        text_unsigned(out, measure->unit == UNIT_PERIOD ? weight.period : weight.samples,
                      measure_width(measure));
    }
}

double code_write_measure(const InstructionSamples *counts, u32 row, u32 column,
                          const PercentType *measure, GString *out)
{
    const Weight weight = instruction_samples_at(counts, row, column);
    const double percent = instruction_samples_percent(counts, weight, column, measure);
    measure_write(measure, weight, percent, out);
    return percent;
}
