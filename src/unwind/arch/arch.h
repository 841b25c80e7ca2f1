/* What differs between processors. The recording chooses the table, never the host. */
#pragma once

#include "symbols/dwarf/cfi.h"
#include "symbols/instructions/effect.h"

enum { STACK_ALIGNMENT = 16 }; /* at a call, in each ABI that perch knows */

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
    u8 go_g;          /* where Go keeps the running goroutine; 0 if it is in no register */
    u64 callee_saved; /* a bit for each */

    bool call_pushes;      /* else a call leaves the return address in `return_register` */
    u64 code_address_mask; /* strips a signature from a return address */

    /* Code with no rules that is about to return: after dropping N bytes of stack, as in Python's
     * trampolines; and, unless register 0 says that it is the child, from the C library's clone. */
    CodePattern drop_and_return, return_from_clone;

    /* Code with no rules, or wrong ones, that returns from a signal handler. */
    Bytes sigreturn_code;
    u8 syscall_size;           /* of the instruction that it ends with */
    u32 sigreturn_registers;   /* where it finds them, above the stack pointer */
    const u8 *sigreturn_slots; /* by DWARF number; NULL if they are in that order */
    u8 sigreturn_ip_slot;

    Bytes context_start; /* the code that makecontext has a fiber return to */
} Arch;

extern const Arch arch_x86_64, arch_i386, arch_arm64;

static inline Effect arch_effect_at(const Arch *arch, Bytes file, u64 offset)
{
    return effect_at(file, arch->machine, offset);
}

/* By the name that uname gives; NULL for a machine that perch cannot unwind. */
const Arch *arch_named(const char *name, bool is_32_bit_process);
bool arch_name_is_64_bit(const char *name);
