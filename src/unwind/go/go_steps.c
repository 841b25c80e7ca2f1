#include "unwind/go/go_steps.h"

static bool is_named(const GoFunction *function, const char *const *names)
{
    return g_str_has_prefix(function->name, "runtime.") &&
           g_strv_contains(names, function->name + strlen("runtime."));
}

#define IS_ONE_OF(function, ...) is_named(function, (const char *const[]){__VA_ARGS__, NULL})

static StepKind kind_of(const GoFunction *function)
{
    /* Go's own tracebacks stop at a signal handler, but the kernel's signal frame leads further. */
    if ((function->is_top_frame && !IS_ONE_OF(function, "sigtramp")) ||
        g_str_has_prefix(function->name, "_rt0_"))
        return STEP_NONE;
    if (!function->writes_sp)
        return STEP_BY_ROW;
    if (IS_ONE_OF(function, "mcall", "morestack", "clone"))
        return STEP_GO_LEAVE;
    return IS_ONE_OF(function, "cgocallback") ? STEP_GO_CALLBACK : STEP_GO_SWITCH;
}

/* Before Go 1.21, a prologue made the frame first, and then saved the frame pointer. */
static bool is_about_to_save_fp(const Arch *arch, Bytes file, Frame frame)
{
    const Effect next = arch_effect_at(arch, file, frame.offset);
    return frame.kind == FRAME_EXACT && next.move_count == 1 && next.moves->kind == MOVE_STORE &&
           next.moves->operand == arch->fp && next.moves->base == arch->sp;
}

/* In some releases, crosscall2 sets the frame pointer in its prologue, and again by hand. */
static bool has_second_record(const Arch *arch, Bytes file, const GoFunction *function, Frame frame)
{
    unsigned count = 0;
    for (u64 at = function->start; at < frame.offset;) {
        const Effect effect = arch_effect_at(arch, file, at);
        count += effect.move_count == 1 && effect.moves->kind == MOVE_SUM &&
                 effect.moves->operand == arch->fp && effect.moves->base == arch->sp;
        at += effect.size ?: function->size;
    }
    return count > 1;
}

Step go_step(const Arch *arch, Bytes file, const GoTable *table, const GoFunction *function,
             Frame frame, Arena *arena)
{
    Step step = {.kind = kind_of(function)};
    const i64 word = arch->word_size,
              size = go_frame_size(table, function, frame_code_offset(frame));
    /* A signal handler makes these appear to be called by the instruction that it interrupted. */
    const bool is_faked =
        IS_ONE_OF(function, "asyncPreempt", "sigpanic", "sigpanic0", "debugCallV2");
    const i64 above = arch->call_pushes ? word : is_faked ? arch->go_faked_call : 0;
    const i64 return_slot = arch->call_pushes ? -word : -size - above - arch->cfa_above_sp;

    CfiRow row = {.cfa = {.kind = CFI_REGISTER_PLUS,
                          .base = arch->sp,
                          .offset = size + above + arch->cfa_above_sp},
                  .return_register = arch->return_register,
                  .is_signal_frame = is_faked};
    CfiRule rules[3];
    if (is_faked && !arch->call_pushes) {
        row.return_register = CFI_MOST_REGISTERS - 1;
        rules[row.rule_count++] = cfi_at_cfa(arch->return_register, -above - arch->cfa_above_sp);
        if (!size)
            rules[row.rule_count++] =
                cfi_register_plus(row.return_register, arch->return_register, 0);
    }
    if (size || arch->call_pushes)
        rules[row.rule_count++] = cfi_at_cfa(row.return_register, return_slot);
    if (size && arch->go_g && !is_about_to_save_fp(arch, file, frame)) {
        step.record_from_cfa = (i32)(return_slot - word);
        step.has_frame_record = true;
        rules[row.rule_count++] = cfi_at_cfa(arch->fp, step.record_from_cfa);
    }
    step.is_frameless_go = !size && word == sizeof(u64) && arch->call_pushes && !is_faked;
    step.is_systemstack_switch = IS_ONE_OF(function, "systemstack_switch");
    step.calls_c = IS_ONE_OF(function, "asmcgocall");
    step.extra_records =
        str_equal(function->name, "crosscall2") && has_second_record(arch, file, function, frame);
    step.row = cfi_row_copy(&row, rules, arena);
    return step;
}
