/* A binary's call frame information: how to get from a function's registers to its caller's. */
#pragma once

#include "symbols/binary.h"
#include "symbols/dwarf/cfi_row.h"

/* Each thread has its own reader of a binary, so lookups take no lock. */
typedef struct CfiReader CfiReader;

/* NULL unless the binary's file can be found and is for `arch`, which may be NULL. */
CfiReader *cfi_reader_new(const Binary *binary, const Arch *arch);
void cfi_reader_free(CfiReader *reader);

/* The rules at a file offset; or NULL. The reader owns them. */
const CfiRow *cfi_reader_row(CfiReader *reader, u64 offset);
/* Likewise from Arm's tables for exceptions, which hold only at calls. */
const CfiRow *cfi_reader_row_at_call(CfiReader *reader, u64 offset);
/* As binary_image, but with no lock to wait for. */
Bytes cfi_reader_image(const CfiReader *reader);

/* Whether the offset is in a PLT stub, with the stack as its caller left it. */
bool cfi_reader_is_in_stub(const CfiReader *reader, u64 offset);
/* Whether the offset is in the first few instructions after the program's entry point. */
bool cfi_reader_is_at_entry(CfiReader *reader, u64 offset);
/* The bounds of the function at the offset, if a sized symbol gives them and is not a cold part. */
FileRange cfi_reader_symbol(CfiReader *reader, u64 offset);
/* Whether Go linked the file. Its CFI is then wrong wherever the runtime switches stacks. */
bool cfi_reader_is_go(const CfiReader *reader);
