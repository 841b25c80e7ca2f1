/* The names of the flags and constants that system calls take. */
#pragma once

#include "base/arena.h"

/* Machines whose constants have the same values. ABI_OTHER shows those that vary as numbers. */
typedef enum { ABI_GENERIC = 1, ABI_ARM = 2, ABI_POWER = 4, ABI_OTHER = 8 } SyscallAbi;

typedef struct ConstantSet ConstantSet;

/* The constants of one kind of argument, such as "open"; NULL if the ABI has no such set. */
const ConstantSet *constant_set_new(const char *name, SyscallAbi abi, Arena *arena);

/* "RDWR|CREAT". What has no name is in hexadecimal. */
void constant_set_write(const ConstantSet *set, u32 value, GString *out);
bool constant_set_names_zero(const ConstantSet *set);

/* "ENOENT" and "No such file or directory"; NULL if unknown. */
const char *errno_name(u32 number, SyscallAbi abi);
const char *errno_description(u32 number, SyscallAbi abi);
