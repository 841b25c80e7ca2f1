/* What the analysis of a function needs to know of the rest of its binary: global variables, what
 * other functions return, and where a frame is. */
#pragma once

#include "base/intern.h"
#include "symbols/dwarf/variable_index.h"
#include "symbols/elf/eh_frame.h"
#include "symbols/instructions/operation.h"
#include "symbols/types/data_access.h"
#include "symbols/types/type_reader.h"

typedef struct {
    const Binary *binary;
    const ElfFile *file;
    const Arch *arch;
    InstructionReader *instructions;
    DebugInfo *info;
    TypeReader *types;
    VariableIndex *variables;
    InternTable *globals; /* GlobalVariable, by a unit and an address */
    InternTable *got;     /* the address in each slot, by the slot's; NULL until it is needed */
    FdeTable *eh_frame, *debug_frame;
} ProgramTypes;

/* Returns why the binary cannot be analysed, if it leaves `info` NULL. */
TypeOutcome program_types_init(ProgramTypes *program, const Binary *binary);
void program_types_clear(ProgramTypes *program);

typedef struct {
    const TypeLayout *type; /* NULL if no variable is there */
    const char *name;
    u64 offset; /* into it */
    bool is_known;
} GlobalVariable;

/* For an address that the code of `user` refers to. */
const GlobalVariable *program_global_at(ProgramTypes *program, DebugUnit *user, u64 address);

/* Whether the function at an address is a specialised copy, such as "parse.isra.0". */
bool program_function_is_clone(const ProgramTypes *program, u64 address);

/* The address that the loader puts in a slot of the GOT, if the binary defines that; or 0. */
u64 program_got_entry(ProgramTypes *program, u64 slot);

/* Whether a bare number in the code may be an address, as in a program that is loaded at a fixed
 * one. */
bool program_may_have_address(const ProgramTypes *program, u64 number);

/* From CFI: the CFA is `*base` + `*offset` at an address. */
bool program_cfa_at(ProgramTypes *program, u64 address, u8 *base, i64 *offset);
