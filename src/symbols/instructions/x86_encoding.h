/* Decodes enough of an x86 instruction to know its length and the registers that it writes. */
#pragma once

#include "base/cursor.h"

/* Registers are numbered by their encodings. */
enum { X86_SP = 4, X86_BP = 5, X86_NO_BASE = 16, X86_IP };

/* An opcode has its map in its high byte: 1 after 0x0f, 2 after 0x0f 0x38, and so on. */
enum { X86_MAP_0F = 0x100 };

typedef struct {
    u8 size; /* 0: the instruction is not known */
    u16 opcode;
    bool is_of_words; /* its operands are as wide as an address */
    bool is_of_16_bits;
    u8 reg; /* ModRM's, or the one in the opcode */
    bool is_memory;
    u8 rm; /* a register, or the base of a plain base + displacement address */
    i32 displacement;
    i64 immediate;
    u16 written; /* a bit for each general register that it names as a result */
} X86Instruction;

X86Instruction x86_decode(Bytes code, bool is_64_bit);
