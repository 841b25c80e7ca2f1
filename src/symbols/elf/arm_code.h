/* Tells 32-bit Arm's kinds of code apart. A sample's registers do not say which one was running. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef enum { ARM_UNKNOWN, ARM_A32, ARM_THUMB, ARM_DATA } ArmCodeKind;

/* From `start` on, up to the next one. */
typedef struct {
    u64 start;
    ArmCodeKind kind;
} ArmCodeRun;

/* The ArmCodeRuns in order: from the mapping symbols ($a, $t, $d), or else the functions' own. */
GArray *arm_code_list(const ElfFile *named);

/* Where no symbol says, the instructions around the address decide. */
ArmCodeKind arm_code_at(const GArray *runs, const ElfFile *file, u64 address);
