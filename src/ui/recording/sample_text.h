/* The text of a sample's registers, data source, branch flags and `misc` bits. */
#pragma once

#include "arch/arch.h"
#include "fields/data_source_text.h"
#include "perfdata/sample.h"

/* `arch` may be NULL. */
const char *register_name(const Arch *arch, unsigned number);
void registers_text_write(const SampleRegisters *registers, const Arch *arch, GString *out);

void data_source_text_write(u64 data_source, GString *out);
/* "/P/-/-/3/COND", after a branch's two ends. */
void branch_flags_text_write(const Branch *branch, GString *out);
/* The letters of script's "misc" field. */
void misc_text_write(const Record *record, GString *out);
