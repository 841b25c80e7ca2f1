#include "unwind/stack_reader.h"

#include "symbols/jit/jit.h"
#include "unwind/chains/link_entries.h"
#include "unwind/unwind.h"

#include <time.h>

/* To fit a sample into a record, the kernel may cut this much from the largest stack copies. */
enum { COPY_SLACK = 4096 };

void stack_reader_init(StackReader *reader, const Model *model, const Catalog *catalog,
                       const char *machine)
{
    *reader =
        (StackReader){.model = model,
                      .catalog = catalog,
                      .arch = {arch_named(machine, false), arch_named(machine, true)},
                      .rules = rule_cache_new(catalog),
                      .cgo_calls = catalog_options(catalog)->is_recording ? cgo_calls_new() : NULL};
    stack_reader_invalidate(reader);
}

void stack_reader_clear(StackReader *reader)
{
    g_clear_pointer(&reader->rules, rule_cache_free);
    g_clear_pointer(&reader->cgo_calls, cgo_calls_free);
}

void stack_reader_invalidate(StackReader *reader)
{
    locator_reset(&reader->locator, reader->model);
    reader->thread = (ThreadView){0};
    memset(reader->recent_threads, 0, sizeof reader->recent_threads);
}

Frame stack_reader_frame_anywhere(StackReader *reader, u64 address)
{
    const Mapping *mapping = locator_mapping(&reader->locator, PERF_RECORD_MISC_USER, address);
    if (mapping)
        return frame_in(mapping, PERF_RECORD_MISC_USER, address, FRAME_EXACT);
    mapping = locator_mapping(&reader->locator, PERF_RECORD_MISC_KERNEL, address);
    return frame_in(mapping, mapping ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_CPUMODE_UNKNOWN,
                    address, FRAME_EXACT);
}

static u16 mode_after_marker(u64 marker)
{
    switch (marker) {
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case PERF_CONTEXT_GUEST_KERNEL:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_USER;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

/* Takes at most `user_frames` user-mode frames. The first address of each context is exact. */
static void push_chain(Locator *locator, Words chain, u16 mode, u32 user_frames, Stack *stack)
{
    FrameKind kind = FRAME_EXACT;
    Stack local = *stack; /* which the compiler can keep in registers */
    MappingSpan span = {0};
    for (u32 i = 0; i < chain.count; i++) {
        const u64 address = words_at(chain, i), code = address - (kind != FRAME_EXACT);
        if (G_UNLIKELY(address >= PERF_CONTEXT_MAX)) {
            if (address == CONTEXT_USER_DEFERRED)
                break;
            mode = mode_after_marker(address);
            kind = FRAME_EXACT;
            span.end = 0;
            continue;
        }
        if (mode == PERF_RECORD_MISC_USER && !user_frames--)
            break;
        if (code < span.start || code >= span.end)
            span = *locator_span(locator, mode, code);
        stack_push(&local, frame_in(span.mapping, mode, address, kind), address);
        kind = FRAME_RETURN;
    }
    stack->depth = local.depth;
}

/* An LBR call stack lists the addresses of the open call instructions, innermost first. */
static void push_open_calls(Locator *locator, const Sample *sample, Words older, Stack *stack)
{
    const u32 own = sample_branch_count(sample);
    for (u32 i = 0; i < own + older.count; i++) {
        const u64 call = i < own ? sample_branch(sample, i).from : words_at(older, i - own);
        stack_push(stack, locator_frame(locator, PERF_RECORD_MISC_USER, call, FRAME_EXACT), call);
    }
}

static CutReason why_chain_ends(const Attr *attr, const Sample *sample, const Stack *stack)
{
    if (attr_was_unwound(attr) || sample_cut(sample))
        return sample_cut(sample);
    if (sample->stack.size) /* from a processor that perch cannot unwind */
        return CUT_WITHOUT_RULES;
    /* The kernel stops at its depth limit without saying so. */
    return stack->depth == (u32)(attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH) ? CUT_BY_DEPTH
                                                                                 : CUT_NONE;
}

/* Frames beyond JIT code that keeps no frame pointer are not its callers, so drop them. */
static void cut_at_jit_code(const StackReader *reader, u32 dump, Stack *stack)
{
    const JitdumpIndex *functions = jitdump_index_of(catalog_binary(reader->catalog, dump));
    for (u32 i = 0; i < stack->depth; i++) {
        const Frame frame = stack->frames[i];
        const JitFunction *function =
            frame.binary == dump ? jitdump_index_function(functions, frame_code_offset(frame))
                                 : NULL;
        if (function && function->lacks_frame_pointer) {
            stack->depth = i + 1;
            stack->cut = CUT_WITHOUT_RULES;
        }
    }
}

/* So that a converted recording shows the addresses that its stack copies did. */
static void mark_unwound(Stack *stack)
{
    for (Frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++)
        if (frame->kind == FRAME_RETURN && frame->cpu_mode == PERF_RECORD_MISC_USER)
            frame->kind = FRAME_UNWOUND;
}

static bool has_monotonic_times(const Attr *attr)
{
    return attr->flags & ATTR_USE_CLOCKID && attr->clockid == CLOCK_MONOTONIC;
}

void stack_reader_read(StackReader *reader, const Attr *attr, const Sample *sample,
                       Words user_chain, Stack *stack)
{
    Locator *locator = &reader->locator;
    const u16 mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    const u64 abi =
        attr_copies_stacks(attr) ? sample->user_registers.abi : PERF_SAMPLE_REGS_ABI_NONE;
    const Arch *arch = reader->arch[abi == PERF_SAMPLE_REGS_ABI_32];

    if (attr_has_branch_calls(attr) && sample_branch_count(sample)) {
        push_chain(locator, sample->chain, mode, 1, stack);
        push_open_calls(locator, sample, user_chain, stack);
    } else if (abi && arch) {
        push_chain(locator, sample->chain, mode, 0, stack);
        unwind_sample(
            &(StackWalk){.arch = arch,
                         .sample = sample,
                         .rules = reader->rules,
                         .locator = locator,
                         .last = &reader->last_walk,
                         .cgo_calls = has_monotonic_times(attr) ? reader->cgo_calls : NULL,
                         .stack = stack},
            attr);
        if (stack->cut == CUT_BY_COPY_SIZE &&
            (!sample->stack.size || sample->stack.size + COPY_SLACK < attr->sample_stack_user))
            stack->cut = CUT_UNCOPIED;
    } else {
        push_chain(locator, sample->chain, mode, G_MAXUINT32, stack);
        push_chain(locator, user_chain, PERF_RECORD_MISC_USER, G_MAXUINT32, stack);
        stack->cut = why_chain_ends(attr, sample, stack);
    }
    /* The recorder stores the kernel's entries as they are. */
    if (G_UNLIKELY(arch && arch->link_in_chain) &&
        !(stack->addresses && catalog_options(reader->catalog)->is_recording))
        link_entries_resolve(reader->rules, arch,
                             abi || attr_was_unwound(attr) || attr_has_branch_calls(attr), stack);
    if (G_UNLIKELY(attr_was_converted(attr)))
        mark_unwound(stack);
    if (locator->process && locator->process->dump && !attr_has_branch_calls(attr))
        cut_at_jit_code(reader, locator->process->dump, stack);
    if (!stack->depth)
        stack_push(stack, stack_reader_own_frame(reader, sample), sample->ip);
}

void stack_reader_add_places(StackReader *reader, const Sample *sample, Stack *stack)
{
    stack_push(stack, stack_reader_own_frame(reader, sample), sample->ip);
    for (u32 i = 0; i < sample_branch_count(sample); i++) {
        const Branch branch = sample_branch(sample, i);
        stack_push(stack, stack_reader_frame_anywhere(reader, branch.from), branch.from);
        stack_push(stack, stack_reader_frame_anywhere(reader, branch.to), branch.to);
    }
}
