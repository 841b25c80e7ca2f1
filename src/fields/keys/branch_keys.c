#include "fields/keys/branch_keys.h"

#include "base/text.h"
#include "fields/place_text.h"
#include "symbols/executed_code.h"

enum { LONGEST_BLOCK = 1 << 16 };

PUBLIC_FIELD_WRITER(write_block_range)
{
    if (frame_is_gap(input->place->frame))
        return text_add(out, "[unknown]");
    place_write_line(input->place, style->full_source_path, g_string_append_c(out, '['));
    place_write_line(input->target, style->full_source_path, g_string_append(out, " -> "));
    text_char(out, ']');
}

Mean measure_block_cycles(G_GNUC_UNUSED const Field *field, const FieldInput *input)
{
    return (Mean){.sum = input->context->branch_cycles, .count = 1};
}

Mean measure_block_instructions(G_GNUC_UNUSED const Field *field, const FieldInput *input)
{
    const Binary *binary = input->place->location->binary;
    const u64 last = input->target->frame.offset;
    u64 at = input->place->frame.offset, count = 1;
    if (!binary_user_file(binary) || last - at > LONGEST_BLOCK)
        return (Mean){0};
    for (u32 size; at < last && (size = executed_instruction_size(binary, at)); at += size)
        count++;
    return at == last ? (Mean){.sum = (double)count, .count = input->context->branch_cycles}
                      : (Mean){0};
}

Mean measure_predictions(G_GNUC_UNUSED const Field *field, const FieldInput *input)
{
    Mean mean = {0};
    for (u32 i = 0; i < history_length(input->raw); i++) {
        const BranchCounts *branch = history_branch(input->raw, i);
        mean.sum += branch->predicted;
        mean.count += branch->predicted + branch->mispredicted;
    }
    return mean;
}

Mean measure_aborts(G_GNUC_UNUSED const Field *field, const FieldInput *input)
{
    Mean mean = {.count = 1};
    for (u32 i = 0; i < history_length(input->raw); i++)
        mean.sum += history_branch(input->raw, i)->aborted;
    return mean;
}

Mean history_cycles(Bytes raw)
{
    Mean mean = {0};
    for (u32 i = 0; i < history_length(raw); i++) {
        mean.sum += history_branch(raw, i)->cycles;
        mean.count += history_branch(raw, i)->timed;
    }
    return mean;
}

Mean measure_history_cycles(G_GNUC_UNUSED const Field *field, const FieldInput *input)
{
    return history_cycles(input->raw);
}
