#include "profile/annotation/instruction_samples.h"

InstructionSamples *instruction_samples_new(const Annotation *annotation,
                                            const HotFunction *function, const Histogram *histogram,
                                            const HistogramTable *table)
{
    const size_t members = table->events->len;
    const size_t weights = (1 + annotation->instructions->len) * members;
    InstructionSamples *counts = g_malloc0(sizeof *counts + weights * sizeof(Weight));
    counts->histogram = histogram;
    counts->table = table;
    counts->members = (u32)members;
    counts->of_instructions = counts->of_function + members;
    if (!function)
        return counts;
    FOR_EACH_POINTER(Tally, tally, function->tallies) {
        const u64 address = profile_place(histogram->profile, tally->place)->location->address;
        const u32 member = histogram->member_of[tally->context->event];
        const size_t at = annotation_instruction_at(annotation, address) * members + member;
        weight_add(&counts->of_instructions[at], tally_weight(tally));
        weight_add(&counts->of_function[member], tally_weight(tally));
    }
    return counts;
}

double instruction_samples_percent(const InstructionSamples *counts, Weight weight, u32 member,
                                   const PercentType *measure)
{
    const Weight of_table = {.samples = counts->table->total_samples[member],
                             .period = counts->table->totals[member]};
    const Weight whole = measure->is_global ? of_table : counts->of_function[member];
    return measure->counts_hits ? percent_of(weight.samples, whole.samples)
                                : percent_of(weight.period, whole.period);
}

static int compare_instructions(const void *left, const void *right, void *context)
{
    const InstructionSamples *counts = context;
    const u32 a = *(const u32 *)left, b = *(const u32 *)right;
    int order = 0;
    for (u32 member = 0; !order && member < counts->members; member++)
        order = COMPARE(instruction_samples_at(counts, b, member).period,
                        instruction_samples_at(counts, a, member).period);
    return order;
}

void instruction_samples_rank(const InstructionSamples *counts, const Annotation *annotation,
                              GArray *ranking)
{
    for (u32 i = 0; i < annotation->instructions->len; i++) {
        u64 samples = 0;
        for (u32 member = 0; member < counts->members; member++)
            samples += instruction_samples_at(counts, i, member).samples;
        if (samples)
            g_array_append_val(ranking, i);
    }
    g_array_sort_with_data(ranking, compare_instructions, (void *)counts);
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(((const HotLine *)b)->weight.period, ((const HotLine *)a)->weight.period);
}

GArray *instruction_samples_by_line(const InstructionSamples *counts, const Annotation *annotation)
{
    g_autoptr(InternTable) by_line = intern_table_new(sizeof(HotLine));
    for (u32 i = 0; i < annotation->instructions->len; i++) {
        const Origin *origin = annotation_instruction(annotation, i)->from;
        if (!origin->file || !instruction_samples_at(counts, i, 0).samples)
            continue;
        const u32 key[] = {origin->file->number, origin->line};
        HotLine *line = intern(by_line, key, sizeof key);
        line->origin = origin;
        weight_add(&line->weight, instruction_samples_at(counts, i, 0));
    }
    GArray *lines = ARRAY_OF(HotLine);
    FOR_EACH_POINTER(HotLine, line, intern_values(by_line))
        g_array_append_vals(lines, line, 1);
    g_array_sort(lines, compare_lines);
    return lines;
}
