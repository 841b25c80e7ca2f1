#include "unwind/derived_rules.h"

#include "unwind/code_paths.h"

enum {
    LONGEST_FUNCTION = 16 << 10,
    LONGEST_PREAMBLE = 8,   /* instructions, before a function makes room on the stack */
    LONGEST_EPILOGUE = 128, /* in bytes */
    MOST_STARTS_TRIED = 16,
};

typedef struct {
    CfiRule cfa;
    u8 count;
    CfiRule rules[CFI_MOST_REGISTERS];
} RowBuilder;

static void add_rule(RowBuilder *builder, CfiRule rule)
{
    builder->rules[builder->count++] = rule;
}

static const CfiRow *finish(const Arch *arch, const RowBuilder *builder, Arena *arena)
{
    return cfi_row_copy(&(CfiRow){.cfa = builder->cfa,
                                  .return_register = arch->return_register,
                                  .rule_count = builder->count},
                        builder->rules, arena);
}

static RowBuilder start_row(const Arch *arch, u8 base, i64 offset)
{
    RowBuilder builder = {.cfa = {.kind = CFI_REGISTER_PLUS, .base = base, .offset = offset}};
    if (arch->call_pushes)
        add_rule(&builder, cfi_at_cfa(arch->return_register, -arch_cfa_at_entry(arch)));
    return builder;
}

/* True of the callee-saved registers, and of the link register. */
static bool is_restored(const Arch *arch, unsigned number)
{
    return arch->callee_saved & BIT(number) ||
           (!arch->call_pushes && number == arch->return_register);
}

static CfiRule lost_register(u8 number)
{
    return cfi_register_plus(number, NO_REGISTER, 0);
}

/* After a call that never returns, a path runs into the next function, and reaches its return with
 * the stack as it was at the call. A function's own return comes after it has dropped its frame. */
static bool is_own_return(const Arch *arch, const CodePath *path)
{
    const Value sp = path->registers[arch->sp], call = path->highest_call;
    if (sp.kind != VALUE_SUM ||
        (path->has_called && call.kind && call.base == sp.base && call.offset >= sp.offset))
        return false;
    const u8 link = path->registers[arch->return_register].kind;
    return arch->call_pushes
               ? value_equal(path_load(path, sp),
                             (Value){.kind = VALUE_STORED, .base = sp.base, .offset = sp.offset})
               : link == VALUE_SUM || link == VALUE_STORED;
}

static RowBuilder rules_at_return(const Arch *arch, const CodePath *path)
{
    const Value sp = path->registers[arch->sp];
    RowBuilder builder = start_row(arch, sp.base, sp.offset + arch_cfa_at_entry(arch));
    for (u8 number = 0; number < arch->register_count; number++) {
        const Value value = path->registers[number];
        if (!is_restored(arch, number) ||
            value_equal(value, (Value){.kind = VALUE_SUM, .base = number}))
            continue;
        if (value.kind == VALUE_SUM)
            add_rule(&builder, cfi_register_plus(number, value.base, value.offset));
        else if (value.kind == VALUE_STORED && value.base == sp.base)
            add_rule(&builder, cfi_at_cfa(number, value.offset - builder.cfa.offset));
        else
            add_rule(&builder, lost_register(number));
    }
    return builder;
}

DerivedRules derive_from_returns(const Arch *arch, Bytes file, Frame frame, Arena *arena)
{
    g_auto(CodePaths) paths;
    code_paths_init(&paths, arch, file, (FileRange){.end = file.size}, frame.offset,
                    frame.kind != FRAME_EXACT);
    CodePath path, first;
    bool returns = false, may_return = false;
    for (Effect effect; code_paths_next(&paths, &path, &effect);) {
        if (returns && path.has_called && !first.has_called)
            break; /* the paths without calls are proof enough */
        if (effect.control != CONTROL_RETURN && effect.control != CONTROL_STUB_JUMP)
            continue;
        path_apply(&path, &effect);
        const Value sp = path.registers[arch->sp];
        may_return |= sp.kind != VALUE_SUM;
        if (!is_own_return(arch, &path))
            continue;
        if (!returns)
            first = path;
        else if (first.registers[arch->sp].base == sp.base &&
                 first.registers[arch->sp].offset != sp.offset)
            return (DerivedRules){0};
        returns = true;
    }
    if (!returns || paths.sp_varies)
        return (DerivedRules){.never_returns = !returns && !may_return && !paths.is_partial};
    const RowBuilder builder = rules_at_return(arch, &first);
    return (DerivedRules){.row = finish(arch, &builder, arena)};
}

static bool is_stack_address(const Arch *arch, Value value)
{
    return value.kind == VALUE_SUM && value.base == arch->sp && value.offset <= 0;
}

/* With a back chain, the caller has left room in its own frame. */
static bool is_save_slot(const Arch *arch, Value value)
{
    const i32 room =
        arch->chain == CHAIN_OF_STACKS ? MAX(arch->cfa_above_sp, arch->return_from_back_chain) : 0;
    value.offset -= room;
    return is_stack_address(arch, value);
}

static CfiRule where_saved(const Arch *arch, const CodePath *path, u8 number)
{
    const Value own = {.kind = VALUE_SUM, .base = number};
    for (const struct Slot *slot = path->slots; slot < path->slots + path->slot_count; slot++)
        if (value_equal(slot->content, own) && is_save_slot(arch, slot->address))
            return cfi_at_cfa(number, slot->address.offset - arch_cfa_at_entry(arch));
    if (value_equal(path->registers[number], own))
        return cfi_register_plus(number, number, 0);
    for (u8 other = 0; !arch->call_pushes && other < arch->register_count; other++)
        if (value_equal(path->registers[other], own))
            return cfi_register_plus(number, other, 0);
    return lost_register(number);
}

static bool has_frame_record(const Arch *arch, const CodePath *path)
{
    Value record = path->registers[arch->fp];
    record.offset += arch->record_from_fp;
    return is_stack_address(arch, record) &&
           value_equal(path_load(path, record), (Value){.kind = VALUE_SUM, .base = arch->fp});
}

/* After alloca, only a frame pointer leads to the frame. Thumb code has that in r7, and neither it
 * nor a back chain's points at a record. */
static u8 frame_base(const CodePaths *paths, const CodePath *path)
{
    const Arch *arch = paths->arch;
    enum { THUMB_FP = 7 };
    const u8 fp = path->offset % 2 && arch->machine == EM_ARM ? THUMB_FP : arch->fp;
    if (arch->chain == CHAIN_OF_RECORDS && has_frame_record(arch, path))
        return fp;
    return !arch->call_pushes && paths->loses_sp && is_stack_address(arch, path->registers[fp])
               ? fp
               : arch->sp;
}

/* Without a symbol, a guessed start is accepted only if it leads to a frame of the shape that the
 * ABI requires. A start in the middle of the function leads to no frame at all. */
static bool is_whole_frame(const Arch *arch, const CodePath *path, Frame frame)
{
    const Value sp = path->registers[arch->sp];
    return has_frame_record(arch, path) ||
           (!arch->call_pushes && sp.offset < 0 &&
            where_saved(arch, path, arch->return_register).kind == CFI_AT_CFA) ||
           (frame.kind != FRAME_EXACT && sp.offset < 0 &&
            (arch_cfa_at_entry(arch) - sp.offset) % arch->stack_alignment == 0);
}

static bool surely_returns(const Arch *arch, Bytes file, u64 function)
{
    g_auto(CodePaths) paths;
    code_paths_init(&paths, arch, file, (FileRange){.end = file.size}, function, false);
    CodePath path;
    for (Effect effect; code_paths_next(&paths, &path, &effect);) {
        path_apply(&path, &effect);
        if (effect.control == CONTROL_RETURN && is_own_return(arch, &path))
            return true;
    }
    return false;
}

/* Cold parts of many functions lie side by side, and each ends in a call that never returns. So
 * without a symbol's bounds, a path continues only past calls that are known to return. */
static bool find_path(CodePaths *paths, Frame frame, bool is_guess, CodePath *path)
{
    for (Effect effect; code_paths_next(paths, path, &effect);) {
        const bool is_call = effect.control == CONTROL_CALL;
        if (frame.kind == FRAME_EXACT ? path->offset == frame.offset
                                      : is_call && path->offset + effect.size == frame.offset)
            return true;
        if (is_guess && is_call && effect.target &&
            !surely_returns(paths->arch, paths->file, path->offset + (u64)effect.target))
            code_paths_end_at_call(paths, path, &effect);
    }
    return false;
}

/* The start of the straight-line code that a frame is in. */
static u64 block_start(const CodePaths *paths, Frame frame)
{
    u64 start = paths->bounds.start;
    for (u64 at = start; at < frame.offset;) {
        const Effect effect = arch_effect_at(paths->arch, paths->file, at);
        at += effect.size ?: 1;
        start = effect_continues(&effect) ? start : at;
    }
    return start;
}

/* What is known of the function's start. A switch's case belongs to the nearest function, but on
 * x86 a push may look like a start. */
typedef enum { START_KNOWN, START_GUESSED, START_GUESSED_WITHOUT_CASES } StartKind;

static const CfiRow *rules_since(const Arch *arch, Bytes file, Frame frame, FileRange function,
                                 StartKind kind, Arena *arena)
{
    const bool is_guess = kind != START_KNOWN;
    g_auto(CodePaths) paths;
    code_paths_init(&paths, arch, file, function, function.start, false);
    CodePath path;
    const bool is_in_case = !find_path(&paths, frame, is_guess, &path);
    if (is_in_case) {
        if (!paths.dispatch.offset || kind == START_GUESSED_WITHOUT_CASES)
            return NULL;
        code_paths_resume(&paths, block_start(&paths, frame));
        if (!find_path(&paths, frame, false, &path))
            return NULL;
    }
    /* The rest of the code may show a loop that pushes, or that the case is another function. */
    CodePath later;
    for (Effect effect; code_paths_next(&paths, &later, &effect);) {
        path_apply(&later, &effect);
        if (is_in_case && effect.control == CONTROL_RETURN && !later.has_called &&
            !value_equal(later.registers[arch->sp], (Value){.kind = VALUE_SUM, .base = arch->sp}))
            return NULL;
    }
    if (is_guess && !is_whole_frame(arch, &path, frame))
        return NULL;
    const u8 base = frame_base(&paths, &path);
    if (!is_stack_address(arch, path.registers[base]) || (base == arch->sp && paths.sp_varies))
        return NULL;
    if (frame.kind != FRAME_EXACT && !arch->call_pushes)
        path.registers[arch->return_register] = (Value){0};
    RowBuilder builder =
        start_row(arch, base, arch_cfa_at_entry(arch) - path.registers[base].offset);
    for (u8 number = 0; number < arch->register_count; number++)
        if (is_restored(arch, number))
            add_rule(&builder, where_saved(arch, &path, number));
    return finish(arch, &builder, arena);
}

static bool lowers_sp(const Arch *arch, const Effect *effect)
{
    for (const Move *move = effect->moves; move < effect->moves + effect->move_count; move++)
        if (move->kind == MOVE_SUM && move->operand == arch->sp && move->offset < 0)
            return true;
    return false;
}

/* Finds addresses that the previous instruction does not fall into, and that soon lower the stack
 * pointer. x86 decoding that starts at any byte synchronises within a few instructions. */
static GArray *likely_starts(const Arch *arch, Bytes file, u64 end)
{
    GArray *starts = ARRAY_OF(u64);
    u64 start = 0;
    unsigned since_start = LONGEST_PREAMBLE;
    for (u64 at = end > LONGEST_FUNCTION ? end - LONGEST_FUNCTION : end % 4; at < end;) {
        const Effect effect = arch_effect_at(arch, file, at);
        at += effect.size ?: 1;
        if (since_start < LONGEST_PREAMBLE && lowers_sp(arch, &effect)) {
            g_array_append_val(starts, start);
            since_start = LONGEST_PREAMBLE;
        } else if (effect.control != CONTROL_NEXT && effect.control != CONTROL_BRANCH) {
            start = at;
            since_start = 0;
        } else {
            since_start += effect.move_count || effect.written; /* padding does not count */
        }
    }
    return starts;
}

u64 derive_last_change(const Arch *arch, Bytes file, u64 offset, u8 number)
{
    u64 found = 0, at = offset > LONGEST_EPILOGUE ? offset - LONGEST_EPILOGUE : offset % 4;
    while (at < offset) {
        const Effect effect = arch_effect_at(arch, file, at);
        if (!effect_continues(&effect) || effect.control == CONTROL_CALL)
            found = 0;
        else if (effect.control == CONTROL_NEXT && effect_changes(&effect, number))
            found = at;
        at += effect.size ?: LONGEST_EPILOGUE;
    }
    return at == offset ? found : 0;
}

u64 derive_next_push(const Arch *arch, Bytes file, u64 offset)
{
    for (u64 at = offset; at - offset < LONGEST_EPILOGUE;) {
        const Effect effect = arch_effect_at(arch, file, at);
        if (!effect.size || effect.control != CONTROL_NEXT)
            break;
        if (lowers_sp(arch, &effect))
            return at;
        at += effect.size;
    }
    return 0;
}

bool derive_has_back_chain(const Arch *arch, Bytes file, Frame frame, FileRange function)
{
    g_auto(CodePaths) paths;
    code_paths_init(&paths, arch, file, function, function.start, false);
    CodePath path;
    for (Effect effect; code_paths_next(&paths, &path, &effect) && !path.has_called;) {
        if (value_equal(path_load(&path, path.registers[arch->sp]),
                        (Value){.kind = VALUE_SUM, .base = arch->sp}))
            return true;
        if (path.offset == frame.offset)
            break;
    }
    return false;
}

const CfiRow *derive_from_start(const Arch *arch, Bytes file, Frame frame, FileRange function,
                                Arena *arena)
{
    /* Whether the conditional instructions just before took effect is not known. */
    const u64 change =
        arch->call_pushes ? 0 : derive_last_change(arch, file, frame.offset, arch->sp);
    if (change && arch_effect_at(arch, file, change).condition &&
        arch_effect_at(arch, file, frame.offset).condition)
        return NULL;
    if (function.end)
        return rules_since(arch, file, frame, function, START_KNOWN, arena);
    g_autoptr(GArray) starts = likely_starts(arch, file, frame.offset);
    const CfiRow *row = NULL;
    for (guint tried = 0; !row && tried < MIN(starts->len, MOST_STARTS_TRIED); tried++) {
        const u64 start = g_array_index(starts, u64, starts->len - 1 - tried);
        row = rules_since(
            arch, file, frame, (FileRange){.start = start, .end = frame.offset + LONGEST_FUNCTION},
            tried && !arch->call_pushes ? START_GUESSED_WITHOUT_CASES : START_GUESSED, arena);
    }
    return row;
}
