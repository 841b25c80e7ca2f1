#include "unwind/kernel_chain.h"

#include "unwind/machine_state.h"

static const CfiRule *saved_slot(const CfiRow *row, unsigned number)
{
    for (const CfiRule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->target == number && rule->kind == CFI_AT_CFA)
            return rule;
    return NULL;
}

/* Whether the frame pointer is at the caller's, with the return address just above. On arm64 the
 * rules seldom mention it, and a function that saves that pair has made a frame record. */
static bool keeps_frame_record(const Arch *arch, const CfiRow *row, i64 *from_cfa)
{
    const CfiRule *fp = saved_slot(row, arch->fp), *link = saved_slot(row, row->return_register);
    if (!fp || !link || link->offset != fp->offset + arch->word_size)
        return false;
    *from_cfa = fp->offset;
    return !arch->call_pushes || (row->cfa.kind == CFI_REGISTER_PLUS && row->cfa.base == arch->fp &&
                                  row->cfa.offset == -fp->offset);
}

/* Retraces the kernel's walk through the copy. Returns the index in the chain of the return address
 * that it read at `record`, or 0 if it never came there. */
static u32 index_of_record(const Arch *arch, const Sample *sample, u64 record)
{
    const Words chain = sample->chain;
    MachineState copy = {.stack = sample->stack, .swap = chain.swap};
    u64 at, link;
    if (!sample_register(&sample->user_registers, arch->sampled_as[arch->sp], &copy.stack_start) ||
        !sample_register(&sample->user_registers, arch->sampled_as[arch->fp], &at))
        return 0;
    u32 index = 0;
    while (index < chain.count && words_at(chain, index) != PERF_CONTEXT_USER)
        index++;
    /* After the marker comes the instruction pointer. */
    for (index += 2; index < chain.count && at != record; index++)
        if (!state_load(&copy, at + arch->word_size, arch->word_size, &link) ||
            (link ^ words_at(chain, index)) & arch->code_address_mask ||
            !state_load(&copy, at, arch->word_size, &at))
            return 0;
    return index < chain.count ? index : 0;
}

void kernel_chain_follow(const Arch *arch, const Sample *sample, Meeting meeting, RuleCache *rules,
                         Locator *locator, Stack *stack)
{
    const Step *step = meeting.step;
    i64 from_cfa;
    if (step->kind != STEP_BY_FRAME_POINTER &&
        (step->kind != STEP_BY_ROW || !keeps_frame_record(arch, step->row, &from_cfa) ||
         meeting.cfa + (u64)from_cfa != meeting.fp))
        return;
    for (u32 i = index_of_record(arch, sample, meeting.fp); i && i < sample->chain.count; i++) {
        const u64 address = words_at(sample->chain, i) & arch->code_address_mask;
        const Mapping *mapping = locator_mapping(locator, PERF_RECORD_MISC_USER, address - 1);
        if (!mapping || !mapping->is_executable)
            return;
        const Frame frame = frame_in(mapping, PERF_RECORD_MISC_USER, address, FRAME_UNWOUND);
        stack_push(stack, frame, address);
        step = rule_cache_step(rules, arch, frame);
        if (step->kind == STEP_NONE || (step->kind == STEP_BY_ROW && step->row->is_outermost))
            stack->cut = CUT_NONE;
        if (!stack->cut ||
            (step->kind != STEP_BY_FRAME_POINTER &&
             (step->kind != STEP_BY_ROW || !keeps_frame_record(arch, step->row, &from_cfa))))
            return;
    }
}
