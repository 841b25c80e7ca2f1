/* The names of the flags and constants that system calls take. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"

typedef struct ConstantSet ConstantSet;

/* The constants of one kind of argument, such as "open"; NULL if the ABI has no such set. */
const ConstantSet *constant_set_new(const char *name, SyscallAbi abi, Arena *arena);

/* "RDWR|CREAT", or "O_RDWR|O_CREAT". What has no name is in hexadecimal. */
void constant_set_write(const ConstantSet *set, u64 value, bool with_prefix, GString *out);
bool constant_set_names_zero(const ConstantSet *set);

/* "ENOENT" and "No such file or directory"; NULL if unknown. */
const char *errno_name(u32 number, SyscallAbi abi);
const char *errno_description(u32 number, SyscallAbi abi);
