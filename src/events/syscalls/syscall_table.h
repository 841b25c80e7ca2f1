/* The system calls of one architecture, by number. */
#pragma once

#include "events/syscalls/syscall_values.h"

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
    AS_WORDS,
} Notation;

typedef struct {
    const char *name;
    Notation notation;
    const Vocabulary *words;
} Parameter;

/* What it does to the descriptors. */
typedef enum {
    ROLE_NONE,
    ROLE_OPENS,
    ROLE_CLOSES,
    ROLE_CLOSES_RANGE,
    ROLE_COPIES,
    ROLE_FCNTL,
    ROLE_IOCTL
} Role;

typedef struct {
    const char *name; /* "syscall_N" if it is unknown */
    Parameter parameters[MOST_ARGUMENTS];
    u32 parameter_count;
    Role role;
    Family family;
    bool is_known, is_32_bit, returns_address, never_returns, executes;
} Syscall;

typedef struct SyscallTable SyscallTable;

/* `machine` is as uname names it. With `is_compat`, it is for its 32-bit programs. */
SyscallTable *syscall_table_new(const char *machine, bool is_compat);
void syscall_table_free(SyscallTable *table);

/* Never NULL, and valid for as long as the table. */
const Syscall *syscall_table_find(SyscallTable *table, u32 number);

/* Numbers above this are rare. */
enum { USUAL_SYSCALLS = 512 };

bool syscall_takes(const Syscall *syscall, Notation notation);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SyscallTable, syscall_table_free)
