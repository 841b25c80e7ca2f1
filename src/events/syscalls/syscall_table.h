/* The system calls of one architecture, by number. */
#pragma once

#include "events/syscalls/data_type.h"

enum { MOST_ARGUMENTS = 6 };

typedef enum {
    AS_ADDRESS,
    AS_FD,
    AS_TEXT,
    AS_INT,
    AS_UINT,
    AS_LONG,
    AS_SIZE,
    AS_WIDE, /* 64 bits on any machine */
    AS_HEX,
    AS_OCTAL,
    AS_STATUS,
    AS_CONSTANTS,
} ArgumentFormat;

typedef struct {
    const char *name;
    ArgumentFormat format;
    const ConstantSet *constants;
    Pointer pointer; /* of an address */
    u32 first_register;
    bool is_pair; /* its high half is in the next register */
} Parameter;

/* What a call does to the process's file descriptors. */
typedef enum {
    FD_EFFECT_NONE,
    FD_EFFECT_OPEN,
    FD_EFFECT_CLOSE,
    FD_EFFECT_CLOSE_RANGE,
    FD_EFFECT_DUP,
    FD_EFFECT_FCNTL,
    FD_EFFECT_IOCTL
} FdEffect;

typedef struct {
    const char *name; /* "syscall_N" if it is unknown */
    Parameter parameters[MOST_ARGUMENTS];
    u32 parameter_count;
    FdEffect fd_effect;
    SyscallAbi abi;
    bool is_known, is_32_bit, returns_address, never_returns, executes;
    bool needs_entry_memory, needs_exit_memory; /* to show what its arguments point at */
} Syscall;

typedef struct SyscallTable SyscallTable;

/* `machine` is as uname names it. With `is_compat`, the table is for its 32-bit programs. */
SyscallTable *syscall_table_new(const char *machine, bool is_compat);
void syscall_table_free(SyscallTable *table);

/* Never NULL, and valid for as long as the table. */
const Syscall *syscall_table_find(SyscallTable *table, u32 number);

/* Numbers above this are rare. */
enum { USUAL_SYSCALLS = 512 };

bool syscall_takes(const Syscall *syscall, ArgumentFormat format);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SyscallTable, syscall_table_free)
