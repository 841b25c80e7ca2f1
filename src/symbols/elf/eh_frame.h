/* Finds the FDE of an address: where its function starts and ends, and how to unwind it. Even a
 * stripped file has .eh_frame, and mostly a sorted index of it, so nothing is read in advance. */
#pragma once

#include "symbols/elf/elf_layout.h"

typedef struct FdeTable FdeTable;

/* An FDE, with what it has from its CIE. */
typedef struct {
    u64 start, size;
    Cursor initial_instructions, instructions;
    u64 code_factor, return_register;
    i64 data_factor;
    bool is_signal_frame;
    u8 encoding;
    const FdeTable *table;
} Fde;

/* For ".eh_frame" or ".debug_frame". The table is empty if the file has no such section. */
FdeTable *fde_table_new(const ElfFile *file, const char *section_name);
void fde_table_free(FdeTable *table);

bool fde_table_find(FdeTable *table, u64 address, Fde *fde);
/* Reads an address from among an FDE's instructions. */
u64 fde_read_address(const Fde *fde, Cursor *in);

/* The address of .eh_frame, from the contents and address of .eh_frame_hdr; or 0. */
u64 eh_frame_address(const ElfFile *file, Bytes header, u64 header_address);
