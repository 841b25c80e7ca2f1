/*
 * x86-64 code, decoded by Zydis. Instructions cannot be read backwards, so a function is decoded
 * from its start, once. Each thread has its own reader. Addresses are in the terms of the symbols.
 */
#pragma once

#include "symbols/binary.h"

typedef struct InstructionReader InstructionReader;

InstructionReader *instruction_reader_new(void);
void instruction_reader_free(InstructionReader *reader);

/* NULL, or else what the user must do before any instruction can be decoded. */
const char *instruction_reader_missing(const InstructionReader *reader);

typedef enum {
    START_UNKNOWN, /* there is no such code at hand, or it is for another processor */
    START_NONE,    /* the address is inside an instruction */
    START_PLAIN,   /* reached only from the instruction before */
    START_JOINED,  /* perhaps from elsewhere too */
    START_OF_FUNCTION,
} Start;

Start instruction_start_at(InstructionReader *reader, const Binary *binary, u64 address);

/* Both need a build with Zydis, and an address at which an instruction starts. For the second, that
 * must not be the start of a function. */
struct DecodedInstruction;
bool instruction_decode_at(InstructionReader *reader, const Binary *binary, u64 address,
                           struct DecodedInstruction *instruction);
bool instruction_decode_before(InstructionReader *reader, const Binary *binary, u64 address,
                               struct DecodedInstruction *instruction);

/* An instruction that writes to `base` + `offset`. Registers have DWARF's numbers. */
typedef struct {
    u64 address;
    int base, source; /* -1 for anything but a general register */
    i64 offset;
} StoreInstruction;

/* False unless such an instruction ends at `address`, and code joins there. */
bool instruction_store_before_join(InstructionReader *reader, const Binary *binary, u64 address,
                                   StoreInstruction *store);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstructionReader, instruction_reader_free)
