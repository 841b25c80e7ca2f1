/* What differs between processors. The recording chooses the table, never the host. */
#pragma once

#include "binary/cfi.h"

/* Instructions, with any one byte N between the two parts. */
typedef struct {
    Bytes before, after;
} CodePattern;

typedef struct {
    unsigned machine; /* EM_... */
    unsigned word_size;

    /* By the kernel's bit in a sample's register mask. */
    const char *const *register_names;
    unsigned name_count;
    u8 sampled_ip;
    u64 unwind_mask; /* the registers to record */

    /* By DWARF register number. */
    const u8 *sampled_as;
    unsigned register_count;
    u8 sp, fp;
    u8 return_register;

    bool call_pushes;      /* else a call leaves the return address in `return_register` */
    u64 code_address_mask; /* strips a signature from a return address */

    /* The ways of setting up a frame pointer. With none, every function that calls has one. */
    const Bytes *fp_setups;
    unsigned fp_setup_count;

    /* Code with no rules that is about to return: after dropping N bytes of stack, as in Python's
     * trampolines; and, unless register 0 says that it is the child, from the C library's clone. */
    CodePattern drop_and_return, return_from_clone;

    /* Code with no rules, or wrong ones, that returns from a signal handler. */
    Bytes sigreturn_code;
    u32 sigreturn_registers; /* where it finds them, in DWARF order then the ip, above the stack
                                pointer */
} Arch;

extern const Arch arch_x86_64, arch_i386, arch_arm64;

/* By the name that uname gives; NULL for a machine that perch cannot unwind. */
const Arch *arch_named(const char *name, bool is_32_bit_process);
bool arch_name_is_64_bit(const char *name);
