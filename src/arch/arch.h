/* The facts that differ between processors. The recording chooses the table, never the host. */
#pragma once

#include "base/cursor.h"

enum { STACK_ALIGNMENT = 16 }; /* at a call, in each ABI that perch knows */

/* A sequence of instructions, with any one byte N between the two parts. */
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
    u8 sampled_syscall_arguments[3]; /* the first ones, which stay there while a call blocks */
    u64 unwind_mask;                 /* the registers to record */

    /* By DWARF register number. */
    const u8 *sampled_as;
    unsigned register_count;
    u8 sp, fp;
    u8 return_register;
    u8 go_g;          /* the register with Go's current goroutine; 0 if there is none */
    u64 callee_saved; /* a bit for each */

    bool call_pushes;      /* else a call leaves the return address in `return_register` */
    u64 code_address_mask; /* strips a signature from a return address */

    /* Code without CFI that is about to return. The first drops N bytes of stack, as in Python's
     * trampolines. The second is in the C library's clone, and returns unless register 0 marks the
     * child. */
    CodePattern drop_and_return, return_from_clone;

    /* The code that returns from a signal handler. Its CFI is missing or wrong. */
    Bytes sigreturn_code;
    u8 syscall_size;           /* of the instruction that ends that code */
    u32 sigreturn_registers;   /* the saved registers' offset from the stack pointer */
    const u8 *sigreturn_slots; /* by DWARF number */
    u8 sigreturn_ip_slot;

    Bytes context_start; /* the code that a makecontext fiber returns to */
} Arch;

extern const Arch arch_x86_64, arch_i386, arch_arm64;

/* By the name that uname gives; NULL for a machine that perch cannot unwind. */
const Arch *arch_named(const char *name, bool is_32_bit_process);
/* By ELF's EM_ number; likewise. */
const Arch *arch_of_machine(unsigned machine);
bool arch_name_is_64_bit(const char *name);
