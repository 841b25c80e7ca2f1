/* A binary's machine code as the processor ran it, for following a trace. */
#pragma once

#include "symbols/binary.h"

/* Code that includes the byte at `offset`, and the offset that it starts at; or no bytes. It lasts
 * as long as the binary does. */
Bytes executed_code_around(const Binary *binary, u64 offset, u64 *first);

/* 0 if perch cannot tell. */
u32 executed_instruction_size(const Binary *binary, u64 offset);
