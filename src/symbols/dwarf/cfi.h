/* A binary's call frame information: how to get from a function's registers to its caller's. */
#pragma once

#include "symbols/binary.h"

enum { CFI_MOST_REGISTERS = 33 };

typedef struct {
    u8 atom; /* DW_OP_... */
    u64 first, second;
    u64 offset; /* in the expression, for branches */
} CfiOperation;

typedef struct {
    enum {
        CFI_AT_CFA,        /* saved at CFA + offset */
        CFI_REGISTER_PLUS, /* the value of `base`, plus offset */
        CFI_AT_EXPRESSION, /* saved at the address that the operations give */
        CFI_IS_EXPRESSION, /* the value that the operations give */
    } kind;
    u8 target, base;
    u16 operation_count;
    i64 offset;
    const CfiOperation *operations;
} CfiRule;

typedef struct {
    CfiRule cfa; /* the canonical frame address: the stack pointer before the call */
    u8 return_register;
    bool is_outermost, is_signal_frame;
    u8 rule_count;
    CfiRule rules[]; /* a register without a rule is unchanged */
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

/* Each thread has its own reader of a binary, so lookups take no lock. */
typedef struct CfiReader CfiReader;

/* NULL unless the binary's file can be found and is for `machine` (EM_...). */
CfiReader *cfi_reader_new(const Binary *binary, unsigned machine);
void cfi_reader_free(CfiReader *reader);

/* The rules for the first `registers` registers at a file offset, in `arena`; or NULL. */
const CfiRow *cfi_reader_row(CfiReader *reader, u64 offset, unsigned registers, Arena *arena);

/* Whether the offset is in a PLT stub, with the stack as its caller left it. */
bool cfi_reader_is_in_stub(const CfiReader *reader, u64 offset);
/* Whether the offset is in the first few instructions after the program's entry point. */
bool cfi_reader_is_at_entry(const CfiReader *reader, u64 offset);
/* The bounds of the function at the offset, if a sized symbol gives them and is not a cold part. */
FileRange cfi_reader_symbol(CfiReader *reader, u64 offset);
/* Whether Go linked the file. Its CFI is then wrong wherever the runtime switches stacks. */
bool cfi_reader_is_go(const CfiReader *reader);
