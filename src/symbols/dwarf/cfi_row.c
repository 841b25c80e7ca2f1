#include "symbols/dwarf/cfi_row.h"

#include <dwarf.h>

enum { MOST_REMEMBERED = 8, OPERAND_MASK = 0x3f, CFA_NEGATE_RA_STATE_WITH_PC = 0x2c };

typedef struct {
    CfiRule cfa;
    bool has_cfa;
    u64 with_rule, undefined; /* a bit for each register */
    CfiRule rules[CFI_MOST_REGISTERS];
} RowState;

typedef struct {
    const Fde *fde;
    const Arch *arch;
    u64 location;
    RowState now, initial, remembered[MOST_REMEMBERED];
    unsigned depth;
} Interpreter;

const CfiRow *cfi_row_copy(const CfiRow *row, const CfiRule *rules, Arena *arena)
{
    CfiRow *copy = arena_alloc(arena, sizeof *row + row->rule_count * sizeof *rules);
    *copy = *row;
    memcpy(copy->rules, rules, row->rule_count * sizeof *rules);
    return copy;
}

/* Few registers have rules, so copy only theirs. */
static void copy_state(RowState *to, const RowState *from)
{
    memcpy(to, from, offsetof(RowState, rules));
    for (u64 left = from->with_rule; left; left &= left - 1)
        to->rules[__builtin_ctzll(left)] = from->rules[__builtin_ctzll(left)];
}

static u64 bit_of(u64 number)
{
    return number < CFI_MOST_REGISTERS ? BIT(number) : 0;
}

static void drop_rule(RowState *state, u64 number, bool is_undefined)
{
    state->with_rule &= ~bit_of(number);
    state->undefined = (state->undefined & ~bit_of(number)) | (is_undefined ? bit_of(number) : 0);
}

static void set_rule(RowState *state, u64 number, CfiRule rule)
{
    if (!bit_of(number))
        return;
    drop_rule(state, number, false);
    state->with_rule |= bit_of(number);
    state->rules[number] = rule;
    state->rules[number].target = (u8)number;
}

static void restore(Interpreter *machine, u64 number)
{
    if (machine->initial.with_rule & bit_of(number))
        set_rule(&machine->now, number, machine->initial.rules[number]);
    else
        drop_rule(&machine->now, number, machine->initial.undefined & bit_of(number));
}

/* A register that stands in for the return register loses its own rules. */
static u64 register_of(const Arch *arch, u64 number)
{
    if (!arch->dwarf_return_register)
        return number;
    return number == arch->dwarf_return_register ? arch->return_register
           : number == arch->return_register     ? G_MAXUINT8
                                                 : number;
}

static u8 read_base(const Interpreter *machine, Cursor *in)
{
    const u64 number = register_of(machine->arch, cursor_leb128(in));
    return (u8)MIN(number, G_MAXUINT8);
}

static CfiRule read_expression(Cursor *in, CfiRuleKind kind)
{
    const Bytes code = cursor_bytes(in, (u32)cursor_leb128(in));
    CfiRule rule = {.kind = kind, .expression_size = (u32)code.size, .offset = 0};
    rule.expression = code.data;
    return rule;
}

static i64 read_factored(const Interpreter *machine, Cursor *in, bool is_signed)
{
    const u64 count = is_signed ? (u64)cursor_sleb128(in) : cursor_leb128(in);
    return (i64)(count * (u64)machine->fde->data_factor);
}

/* False if the instruction is not one about the CFA. */
static bool change_cfa(Interpreter *machine, u8 code, Cursor *in)
{
    CfiRule *cfa = &machine->now.cfa;
    const bool has_base = code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_sf;
    if (code == DW_CFA_def_cfa_expression)
        *cfa = read_expression(in, CFI_IS_EXPRESSION);
    else if (has_base)
        *cfa = cfi_register_plus(0, read_base(machine, in), 0);
    else if (code != DW_CFA_def_cfa_register && code != DW_CFA_def_cfa_offset &&
             code != DW_CFA_def_cfa_offset_sf)
        return false;
    else if (!machine->now.has_cfa || cfa->kind != CFI_REGISTER_PLUS)
        cursor_fail(in);
    machine->now.has_cfa = true;

    if (code == DW_CFA_def_cfa_register)
        cfa->base = read_base(machine, in);
    else if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_offset)
        cfa->offset = (i64)cursor_leb128(in);
    else if (code != DW_CFA_def_cfa_expression)
        cfa->offset = read_factored(machine, in, true);
    return true;
}

/* The instructions whose first operand is a register. */
static void change_register(Interpreter *machine, u8 code, Cursor *in)
{
    RowState *now = &machine->now;
    const u64 number = register_of(machine->arch, cursor_leb128(in));
    const bool is_signed = code == DW_CFA_offset_extended_sf || code == DW_CFA_val_offset_sf;
    switch (code) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_rule(now, number, cfi_at_cfa(0, read_factored(machine, in, is_signed)));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        set_rule(now, number, cfi_at_cfa(0, (i64) - (u64)read_factored(machine, in, false)));
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_rule(now, number,
                 (CfiRule){.kind = CFI_CFA_PLUS, .offset = read_factored(machine, in, is_signed)});
        break;
    case DW_CFA_register:
        set_rule(now, number, cfi_register_plus(0, read_base(machine, in), 0));
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        set_rule(
            now, number,
            read_expression(in, code == DW_CFA_expression ? CFI_AT_EXPRESSION : CFI_IS_EXPRESSION));
        break;
    case DW_CFA_restore_extended:
        restore(machine, number);
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        drop_rule(now, number, code == DW_CFA_undefined);
        break;
    default:
        cursor_fail(in);
    }
}

static void execute(Interpreter *machine, u8 code, Cursor *in)
{
    const u64 factor = machine->fde->code_factor;
    switch (code) {
    case DW_CFA_advance_loc ... DW_CFA_advance_loc + OPERAND_MASK:
        machine->location += (code & OPERAND_MASK) * factor;
        break;
    case DW_CFA_offset ... DW_CFA_offset + OPERAND_MASK:
        set_rule(&machine->now, register_of(machine->arch, code & OPERAND_MASK),
                 cfi_at_cfa(0, read_factored(machine, in, false)));
        break;
    case DW_CFA_restore ... DW_CFA_restore + OPERAND_MASK:
        restore(machine, register_of(machine->arch, code & OPERAND_MASK));
        break;
    case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
        machine->location += cursor_unsigned(in, BIT(code - DW_CFA_advance_loc1)) * factor;
        break;
    case DW_CFA_set_loc:
        machine->location = fde_read_address(machine->fde, in);
        break;
    case DW_CFA_remember_state:
        if (machine->depth == MOST_REMEMBERED)
            cursor_fail(in);
        else
            copy_state(&machine->remembered[machine->depth++], &machine->now);
        break;
    case DW_CFA_restore_state:
        if (!machine->depth)
            cursor_fail(in);
        else
            copy_state(&machine->now, &machine->remembered[--machine->depth]);
        break;
    case DW_CFA_GNU_args_size:
        cursor_leb128(in);
        break;
    /* The last two say whether arm64's return address is signed. The unwinder always masks it. */
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save:
    case CFA_NEGATE_RA_STATE_WITH_PC:
        break;
    default:
        if (!change_cfa(machine, code, in))
            change_register(machine, code, in);
    }
}

static bool run(Interpreter *machine, Cursor in, u64 address)
{
    while (cursor_left(&in) && machine->location <= address)
        execute(machine, cursor_u8(&in), &in);
    return !in.overrun;
}

bool cfi_row_at(const Fde *fde, u64 address, const Arch *arch, CfiRow *row, CfiRule *rules)
{
    const u64 registers = arch->register_count, link = register_of(arch, fde->return_register);
    Interpreter machine; /* too large to zero for each row */
    machine.fde = fde;
    machine.arch = arch;
    machine.location = fde->start;
    machine.depth = 0;
    RowState *now = memset(&machine.now, 0, offsetof(RowState, rules));
    copy_state(&machine.initial, now);
    if (link >= registers || !run(&machine, fde->initial_instructions, address))
        return false;
    copy_state(&machine.initial, now);
    if (!run(&machine, fde->instructions, address) || !now->has_cfa)
        return false;

    *row = (CfiRow){.cfa = now->cfa,
                    .return_register = (u8)link,
                    .is_outermost = now->undefined & BIT(link),
                    .is_signal_frame = fde->is_signal_frame,
                    .only_restores = true};
    for (u64 left = now->with_rule & (BIT(registers) - 1); left; left &= left - 1) {
        rules[row->rule_count] = now->rules[__builtin_ctzll(left)];
        row->only_restores &= rules[row->rule_count++].kind == CFI_AT_CFA;
    }
    return true;
}
