/* One row of call frame information: how to get from a function's registers to its caller's. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"
#include "symbols/elf/eh_frame.h"

enum { CFI_MOST_REGISTERS = 34 }; /* the last is no processor's, and is free for other uses */

typedef enum {
    CFI_AT_CFA,        /* saved at CFA + offset */
    CFI_CFA_PLUS,      /* the CFA, plus offset */
    CFI_REGISTER_PLUS, /* the value of `base`, plus offset */
    CFI_AT_EXPRESSION, /* saved at the address that the expression gives */
    CFI_IS_EXPRESSION, /* the value that the expression gives */
} CfiRuleKind;

/* Has no padding, so that rows can be compared as bytes. */
typedef struct {
    u16 kind; /* a CfiRuleKind */
    u8 target, base;
    u32 expression_size;
    union {
        i64 offset;
        const u8 *expression;
    };
} CfiRule;

typedef struct {
    CfiRule cfa; /* the canonical frame address: the stack pointer before the call */
    u8 return_register;
    bool is_outermost, is_signal_frame;
    u8 rule_count;
    u32 only_restores; /* if set, every rule is CFI_AT_CFA */
    CfiRule rules[];   /* a register without a rule is unchanged */
} CfiRow;

static inline CfiRule cfi_at_cfa(u8 target, i64 offset)
{
    return (CfiRule){.kind = CFI_AT_CFA, .target = target, .offset = offset};
}

static inline CfiRule cfi_register_plus(u8 target, u8 base, i64 offset)
{
    return (CfiRule){.kind = CFI_REGISTER_PLUS, .target = target, .base = base, .offset = offset};
}

/* Copies a row into the arena, with `row->rule_count` rules from `rules`. */
const CfiRow *cfi_row_copy(const CfiRow *row, const CfiRule *rules, Arena *arena);

/* Whether the function has moved the stack pointer since its start. */
static inline bool cfi_row_has_frame(const CfiRow *row, const Arch *arch)
{
    return row->cfa.kind != CFI_REGISTER_PLUS || row->cfa.base != arch->sp ||
           row->cfa.offset != arch_cfa_at_entry(arch);
}

/* Runs an FDE's instructions as far as an address in it. Gives the rules for the architecture's
 * registers, for which `rules` has room. False if the instructions are damaged or unknown. */
bool cfi_row_at(const Fde *fde, u64 address, const Arch *arch, CfiRow *row, CfiRule *rules);
