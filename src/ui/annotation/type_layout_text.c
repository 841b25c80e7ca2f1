#include "ui/annotation/type_layout_text.h"

#include "base/text.h"
#include "ui/percent_colour.h"

enum { NUMBER_WIDTH = 11, INDENT = 4, RULE_WIDTH = 76 };

typedef struct {
    const HistogramTable *table;
    const CodeLayout *layout;
    const GArray *all; /* the type's FieldSamples */
    GString *out;
} TypeWriter;

/* A member, or the whole type. */
typedef struct {
    TypeMember member;    /* with its offset in the whole type */
    const GArray *fields; /* its FieldSamples, with their offsets in the member */
    int depth;
} TypeLine;

static Weight sum_of_event(const GArray *fields, u32 member)
{
    Weight sum = {0};
    FOR_EACH(FieldSamples, field, fields)
        weight_add(&sum, field->member == member ? field->weight : (Weight){0});
    return sum;
}

static void write_measure(const TypeWriter *writer, const GArray *fields, u32 member)
{
    const PercentType *measure = &writer->layout->style.measure;
    const Weight weight = sum_of_event(fields, member);
    const Weight whole = measure->is_global
                             ? (Weight){.samples = writer->table->total_samples[member],
                                        .period = writer->table->totals[member]}
                             : sum_of_event(writer->all, member);
    const double percent = measure->counts_hits ? percent_of(weight.samples, whole.samples)
                                                : percent_of(weight.period, whole.period);
    const char *colour = writer->layout->uses_colour ? percent_colour(percent) : "";
    text_add(writer->out, colour);
    measure_write(measure, weight, percent, writer->out);
    text_add(writer->out, *colour ? "\033[m" : "");
}

static void write_declaration(const TypeMember *member, GString *out)
{
    text_add(out, member->type_name);
    if (member->name)
        g_string_append_printf(out, "\t%s", member->name);
    if (member->bit_count)
        g_string_append_printf(out, ":%u", member->bit_count);
}

/* Where members overlap, an access counts for those that it suits best. */
static GArray *fields_of(const TypeLayout *record, const TypeMember *member, const GArray *fields)
{
    GArray *own = ARRAY_OF(FieldSamples);
    FOR_EACH(FieldSamples, field, fields) {
        FieldSamples inner = *field;
        inner.offset =
            record->size && !record->is_open_ended ? field->offset % record->size : field->offset;
        const Fit fit = type_member_fit(member, inner.offset, field->size);
        if (!fit || fit != layout_fit(record, inner.offset, field->size))
            continue;
        inner.offset -= member->offset;
        g_array_append_val(own, inner);
    }
    return own;
}

/* A structure without samples takes one line. An array shows its first element, with the samples
 * of them all. */
static void write_line(const TypeWriter *writer, const TypeLine *line)
{
    GString *out = writer->out;
    const TypeLayout *record = line->member.type;
    while (record->kind == TYPE_ARRAY)
        record = record->element;
    for (u32 member = 0; member < writer->table->events->len; member++)
        write_measure(writer, line->fields, member);
    g_string_append_printf(out, "%#*" PRIx64 "%#*" PRIx64, NUMBER_WIDTH, line->member.offset,
                           NUMBER_WIDTH, line->member.size);
    text_repeat(out, ' ', 2 + INDENT * line->depth);
    write_declaration(&line->member, out);
    const bool is_open = record->member_count && line->fields->len;
    text_add(out, is_open ? " {\n" : ";\n");
    if (!is_open)
        return;
    FOR_EACH_MEMBER(member, record)
    {
        g_autoptr(GArray) fields = fields_of(record, member, line->fields);
        TypeLine inner = {.member = *member, .fields = fields, .depth = line->depth + 1};
        inner.member.offset += line->member.offset;
        write_line(writer, &inner);
    }
    text_repeat(out, ' ',
                measure_width(&writer->layout->style.measure) * (int)writer->table->events->len +
                    2 * NUMBER_WIDTH + 2 + INDENT * line->depth);
    text_add(out, "};\n");
}

void type_layout_write(const TypeSamples *samples, const HotType *type, const CodeLayout *layout,
                       GString *out)
{
    const HistogramTable *table = samples->table;
    const TypeLayout *whole = type->first.type;
    const PercentType *measure = &layout->style.measure;
    g_string_append_printf(out, "Annotate type: '%s' in %s (%" PRIu64 " samples):\n", whole->name,
                           type->binary->long_name, type->samples);
    for (u32 member = 0; member < table->events->len; member++)
        if (table->events->len > 1 || samples->histogram->tables->len > 1)
            g_string_append_printf(out, " event[%u] = %s\n", member,
                                   ((Event *)table->events->pdata[member])->name);
    text_repeat(out, '=', RULE_WIDTH);
    text_char(out, '\n');
    text_padded(out, measure_heading(measure), measure_width(measure) * (int)table->events->len);
    g_string_append_printf(out, "%*s%*s  field\n", NUMBER_WIDTH, "offset", NUMBER_WIDTH, "size");
    write_line(&(TypeWriter){.table = table, .layout = layout, .all = type->fields, .out = out},
               &(TypeLine){.member = {.type_name = whole->name, .type = whole, .size = whole->size},
                           .fields = type->fields});
    text_char(out, '\n');
}

static void write_totals(const char *title, u64 known, u64 unknown, GString *out)
{
    g_string_append_printf(out, "%s\ntotal %" PRIu64 ", ok %" PRIu64 " (", title, known + unknown,
                           known);
    text_decimal(out, percent_of(known, known + unknown), 1);
    g_string_append_printf(out, "%%), bad %" PRIu64 " (", unknown);
    text_decimal(out, percent_of(unknown, known + unknown), 1);
    text_add(out, "%)\n");
}

void type_outcomes_write(const TypeSamples *samples, GString *out)
{
    const u64 unknown = type_samples_unknown(samples);
    write_totals("Annotate data type stats:", samples->samples - unknown, unknown, out);
    text_repeat(out, '-', RULE_WIDTH);
    text_char(out, '\n');
    for (unsigned outcome = 0; outcome < TYPE_OUTCOME_COUNT; outcome++) {
        const OutcomeWords *words = type_outcome_words(outcome);
        if (samples->by_outcome[outcome])
            g_string_append_printf(out, "%10" PRIu64 " : %s%s%s%s\n", samples->by_outcome[outcome],
                                   outcome >= UNKNOWN_WITHOUT_CODE ? "unknown: " : "", words->name,
                                   words->explanation ? ": " : "", words->explanation ?: "");
    }
    text_char(out, '\n');
}

void type_mnemonics_write(const TypeSamples *samples, GString *out)
{
    u64 known = 0, unknown = 0;
    FOR_EACH(MnemonicSamples, kind, samples->mnemonics) {
        known += kind->known;
        unknown += kind->unknown;
    }
    write_totals("Annotate Instruction stats", known, unknown, out);
    g_string_append_printf(out, "\n  %-20s: %8s %8s\n", "Name/opcode", "Good", "Bad");
    text_repeat(out, '-', RULE_WIDTH);
    text_char(out, '\n');
    FOR_EACH(MnemonicSamples, kind, samples->mnemonics)
        g_string_append_printf(out, "  %-20s: %8" PRIu64 " %8" PRIu64 "\n", kind->mnemonic,
                               kind->known, kind->unknown);
    text_char(out, '\n');
}
