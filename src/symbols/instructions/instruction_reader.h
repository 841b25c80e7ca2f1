/* Decodes x86-64 code with Zydis. Instructions cannot be decoded backwards, so each function is
 * decoded once from its start. Each thread has its own reader. Addresses are symbol addresses. */
#pragma once

#include "symbols/binary.h"

typedef struct InstructionReader InstructionReader;

InstructionReader *instruction_reader_new(void);
void instruction_reader_free(InstructionReader *reader);

/* NULL if instructions can be decoded; otherwise what the user must do first. */
const char *instruction_reader_missing(const InstructionReader *reader);

typedef enum {
    START_UNKNOWN,     /* the code cannot be read, or is for another processor */
    START_NONE,        /* the address is inside an instruction */
    START_PLAIN,       /* reached only from the instruction before */
    START_JUMP_TARGET, /* may also be reached by a jump */
    START_OF_FUNCTION,
} InstructionStart;

InstructionStart instruction_start_at(InstructionReader *reader, const Binary *binary, u64 address);

/* These four need a build with Zydis. */
struct DecodedInstruction;
bool instruction_decode(const InstructionReader *reader, Bytes code, u64 address,
                        struct DecodedInstruction *instruction);
const char *instruction_mnemonic(const InstructionReader *reader,
                                 const struct DecodedInstruction *instruction);
/* An instruction must start at the address. For the second, a function must not. */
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

/* False unless such an instruction ends at `address`, and `address` may be a jump target. */
bool instruction_store_before_join(InstructionReader *reader, const Binary *binary, u64 address,
                                   StoreInstruction *store);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstructionReader, instruction_reader_free)
