#include "unwind/step_finder.h"

#include "symbols/jit/jit.h"
#include "unwind/derived_rules.h"
#include "unwind/go/go_steps.h"
#include "unwind/landmarks.h"

/* A frame, and the code that it is in. */
typedef struct {
    const Arch *arch;
    const Binary *binary;
    CfiReader *reader;
    Bytes file;
    Frame frame;
    u64 thumb_bit;
    Arena *arena;
} Site;

/* JIT code is assumed to keep a frame pointer, unless its next instructions return. */
Step step_in_jit_code(const Arch *arch, const Binary *binary, Frame frame)
{
    const CodePattern *epilogue = &arch->drop_and_return;
    g_autoptr(GBytes) bytes =
        epilogue->code.size ? jit_code_at(binary, frame.offset, landmark_size(epilogue)) : NULL;
    const Bytes code = bytes_view(bytes);
    if (code.data && landmark_matches(epilogue, code) &&
        code.data[epilogue->code.size] <= G_MAXINT8)
        return (Step){.kind = STEP_FROM_STUB, .dropped = code.data[epilogue->code.size]};
    return (Step){.kind = STEP_BY_FRAME_POINTER};
}

/* The frame as the decoders take it. */
static Frame frame_to_decode(const Site *site)
{
    Frame frame = site->frame;
    frame.offset |= site->thumb_bit;
    return frame;
}

static const CfiRule *rule_for(const CfiRow *row, unsigned number)
{
    for (const CfiRule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->target == number)
            return rule->kind == CFI_REGISTER_PLUS && rule->base == number ? NULL : rule;
    return NULL;
}

static bool is_saved(const CfiRule *rule)
{
    return rule && rule->kind == CFI_AT_CFA;
}

static bool has_back_chain(const Site *site)
{
    const u64 offset = frame_code_offset(site->frame);
    if (site->arch->always_has_back_chain)
        return true;
    const FileRange function = binary_function_range(site->binary, offset);
    return derive_has_back_chain(site->arch, site->file, site->frame,
                                 function.end ? function : cfi_reader_symbol(site->reader, offset));
}

/* On arm64, CFI seldom bases the CFA on the frame pointer. A function that saves it beside the
 * return address has made a frame record. */
static Step step_by_row(const Site *site, const CfiRow *row)
{
    const Arch *arch = site->arch;
    const CfiRule *fp = rule_for(row, arch->fp), *link = rule_for(row, row->return_register);
    Step step = {.kind = STEP_BY_ROW, .row = row, .link_is_live = !link && !arch->call_pushes};
    if (arch->chain == CHAIN_OF_STACKS) {
        step.has_frame_record =
            is_saved(link) && cfi_row_has_frame(row, arch) && has_back_chain(site);
    } else if (arch->chain == CHAIN_OF_RECORDS && is_saved(fp) && is_saved(link) &&
               link->offset == fp->offset + arch->word_size) {
        step.record_from_cfa = (i32)(fp->offset - arch->record_from_fp);
        step.has_frame_record = (!arch->call_pushes && !arch->record_from_fp) ||
                                (row->cfa.kind == CFI_REGISTER_PLUS && row->cfa.base == arch->fp &&
                                 row->cfa.offset == -(i64)step.record_from_cfa);
    }
    return step;
}

static Step step_from_stub(const Site *site)
{
    return (Step){.kind = STEP_FROM_STUB, .link_is_live = !site->arch->call_pushes};
}

static Step step_from_signal(const Sigreturn *sigreturn)
{
    return (Step){.kind = STEP_FROM_SIGNAL, .signal_registers = sigreturn->registers};
}

static Step step_by_code(const Site *site)
{
    const Arch *arch = site->arch;
    const Frame frame = frame_to_decode(site);
    const DerivedRules derived = derive_from_returns(arch, site->file, frame, site->arena);
    const CfiRow *row = derived.row;
    /* On Arm, constants follow a call that never returns, and may look like any instructions. */
    if (!row || (arch == &arch_arm && frame.kind != FRAME_EXACT)) {
        FileRange function = cfi_reader_symbol(site->reader, frame_code_offset(site->frame));
        function.start |= site->thumb_bit;
        if (!row || function.end)
            row = derive_from_start(arch, site->file, frame, function, site->arena) ?: row;
    }
    Step step = row ? step_by_row(site, row) : (Step){.kind = STEP_UNKNOWN};
    step.is_doubtful = row;
    step.never_returns = derived.never_returns;
    return step;
}

static Step step_without_rules(const Site *site)
{
    const Arch *arch = site->arch;
    const u64 offset = frame_code_offset(site->frame);
    const bool is_exact = site->frame.kind == FRAME_EXACT;
    /* The dynamic linker's _start has no rule to say that it is outermost. */
    if (cfi_reader_is_at_entry(site->reader, offset))
        return (Step){.kind = STEP_NONE};
    /* lld and mold write no CFI for their PLT stubs. */
    if (is_exact && cfi_reader_is_in_stub(site->reader, offset))
        return step_from_stub(site);
    const Sigreturn *sigreturn = landmark_sigreturn(arch, site->file, site->frame, true);
    if (sigreturn)
        return step_from_signal(sigreturn);
    if (landmark_is_at(arch->thread_exit, site->file, site->frame.offset))
        return (Step){.kind = STEP_NONE};
    if (is_exact && landmark_is_at(arch->after_clone, site->file, site->frame.offset))
        return (Step){.kind = STEP_FROM_CLONE,
                      .row = arch->call_pushes ? NULL : step_by_code(site).row};
    if (!is_exact && arch->always_has_back_chain)
        return (Step){.kind = STEP_BY_FRAME_POINTER};
    const Step step = step_by_code(site);
    return !step.row && !is_exact && arch->chain == CHAIN_OF_STACKS && has_back_chain(site)
               ? (Step){.kind = STEP_BY_FRAME_POINTER}
               : step;
}

/* `change` is an instruction that moves the CFA's register; or 0. */
static bool ignores_change(const Site *site, u64 change)
{
    if (!change)
        return false;
    const u64 offset = change - site->thumb_bit;
    const u8 size = arch_effect_at(site->arch, site->file, change).size;
    const CfiRow *before = cfi_reader_row(site->reader, offset),
                 *after = cfi_reader_row(site->reader, offset + size);
    return before && after && memcmp(&before->cfa, &after->cfa, sizeof before->cfa) == 0;
}

/* Whether the rows around the frame fail to follow the CFA's register. clang describes no epilogues
 * (for arm64, before version 15), and on powerpc may describe a frame before it is made. */
static bool is_out_of_step(const Site *site, const CfiRow *row)
{
    const Arch *arch = site->arch;
    if (arch->call_pushes || site->frame.kind != FRAME_EXACT ||
        row->cfa.kind != CFI_REGISTER_PLUS || row->is_outermost ||
        row->cfa.base >= arch->register_count)
        return false;
    const u64 offset = frame_to_decode(site).offset;
    /* After alloca, an epilogue drops the frame by loading the back chain. */
    const u64 drop = arch->always_has_back_chain && row->cfa.base != arch->sp
                         ? derive_last_change(arch, site->file, offset, arch->sp)
                         : 0;
    if (drop && arch_effect_at(arch, site->file, drop).moves[0].kind == MOVE_LOAD)
        return true;
    return ignores_change(site, derive_last_change(arch, site->file, offset, row->cfa.base)) ||
           (row->cfa.base == arch->sp &&
            ignores_change(site, derive_next_push(arch, site->file, offset)));
}

static const CfiRow *written_row(const Site *site)
{
    const u64 offset = frame_code_offset(site->frame);
    const CfiRow *row = cfi_reader_row(site->reader, offset);
    if (row)
        return is_out_of_step(site, row) ? NULL : row;
    return site->frame.kind == FRAME_EXACT ? NULL : cfi_reader_row_at_call(site->reader, offset);
}

/* The function before glibc's __start_context may happen to end in a call, which does not count. */
static bool follows_call(const Site *site)
{
    const u64 offset = frame_to_decode(site).offset;
    return call_before(site->file, site->arch->machine, offset).kind != CALL_NONE &&
           !landmark_starts_context(site->arch, site->file, offset);
}

static Step step_after_no_call(const Site *site, const CfiRow *row)
{
    Frame frame = frame_to_decode(site);
    frame.kind = FRAME_EXACT;
    if (derive_from_returns(site->arch, site->file, frame, site->arena).never_returns)
        return (Step){.kind = STEP_FIBER_START};
    /* Some code pushes one of its labels and jumps. But a function's start is only a pointer. */
    const u64 offset = site->frame.offset;
    Step step = row ? step_by_row(site, row) : (Step){.kind = STEP_UNKNOWN};
    step.follows_no_call = true;
    step.is_no_caller = !row || binary_function_range(site->binary, offset).start == offset;
    return step;
}

static bool is_at_plain_return(const Site *site)
{
    if (site->arch->call_pushes || site->frame.kind != FRAME_EXACT)
        return false;
    const Effect effect = arch_effect_at(site->arch, site->file, frame_to_decode(site).offset);
    return effect.control == CONTROL_RETURN && !effect.move_count && !effect.condition;
}

Step step_in_file(const Arch *arch, const Binary *binary, CfiReader *reader, Frame frame,
                  Arena *arena)
{
    const bool is_exact = frame.kind == FRAME_EXACT;
    const Site site = {.arch = arch,
                       .binary = binary,
                       .reader = reader,
                       .file = cfi_reader_image(reader),
                       .frame = frame,
                       .thumb_bit = arch == &arch_arm ? frame_thumb_bit(frame, binary) : 0,
                       .arena = arena};
    const GoTable *go_table = cfi_reader_is_go(reader) ? binary_go_table(binary) : NULL;
    GoFunction go;
    const bool is_in_go = go_table && go_table_function(go_table, frame_code_offset(frame), &go);
    const Sigreturn *sigreturn = landmark_sigreturn(arch, site.file, frame, is_in_go);
    if (sigreturn)
        return step_from_signal(sigreturn);

    const bool is_suspect = !is_exact && !follows_call(&site);
    if (is_in_go) {
        Step step = go_step(arch, site.file, go_table, &go, frame, arena);
        step.follows_no_call = step.is_no_caller = is_suspect && step.kind != STEP_NONE;
        return step;
    }
    if (is_at_plain_return(&site))
        return step_from_stub(&site);

    const CfiRow *row = written_row(&site);
    if (is_suspect && !(row && (row->is_signal_frame || row->is_outermost)))
        return step_after_no_call(&site, row);
    if (!row)
        return step_without_rules(&site);
    /* A leaf may have kept the frame pointer below the stack pointer, which is not copied. */
    if (arch->always_has_back_chain && !is_exact && row->cfa.base != arch->sp && !row->is_outermost)
        return (Step){.kind = STEP_BY_FRAME_POINTER};
    Step step = step_by_row(&site, row);
    if (!is_exact && step.link_is_live && cfi_reader_is_at_entry(reader, frame_code_offset(frame)))
        return (Step){.kind = STEP_NONE};
    /* On Arm, clang does not save the link register in a function that never returns. */
    step.is_doubtful = (!go_table && cfi_reader_is_go(reader)) ||
                       (arch == &arch_arm && step.link_is_live && !row->is_outermost);
    return step;
}
