/* The fields of `script` that show a sample's instruction: its size, bytes and disassembly. */
#pragma once

#include "fields/script_parts.h"
#include "symbols/executed_code.h"
#include "symbols/location.h"

#define INSTRUCTION_FIELDS (SHOW_INSN | SHOW_INSNLEN | SHOW_DISASM)

/* All workers share one. */
typedef struct Disassemblies Disassemblies;

Disassemblies *disassemblies_new(void);
void disassemblies_free(Disassemblies *disassemblies);
/* Why some code could not be disassembled; or NULL. */
const char *disassemblies_problem(const Disassemblies *disassemblies);

/* Each worker has one. */
typedef struct InstructionTexts InstructionTexts;

InstructionTexts *instruction_texts_new(Disassemblies *disassemblies);
void instruction_texts_free(InstructionTexts *texts);

/* As objdump has it, or "[unknown]". */
const char *instruction_disassembly(InstructionTexts *texts, const Binary *binary, u64 offset,
                                    u32 size);

/* `size` is 0 unless a trace gave it. Code that is not known has a size of 0. */
void instruction_texts_write(InstructionTexts *texts, const Binary *binary, u64 offset, u32 size,
                             ScriptParts shown, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disassemblies, disassemblies_free)
