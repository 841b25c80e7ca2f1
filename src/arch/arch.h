/* The facts that differ between processors. The recording chooses the table, never the host. */
#pragma once

#include "base/cursor.h"

#define CODE(text)                           \
    {                                        \
        (const u8 *)(text), sizeof(text) - 1 \
    }
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* A list that ends with an entry of zeros. */
#define LIST_OF(Type, ...) ((const Type[]){__VA_ARGS__, {.code = {0}}})

enum { NEVER_SAMPLED = 63 }; /* in place of a bit of a register mask */

/* A sequence of instructions. If it has a `rest`, any one byte N comes between the two parts. */
typedef struct {
    Bytes code, rest;
} CodePattern;

/* Code that returns from a signal handler. */
typedef struct {
    Bytes code;
    u32 registers; /* the saved registers' offset from the stack pointer */
} Sigreturn;

/* How frames are linked for the kernel, and for code that has no other rules. */
typedef enum {
    CHAIN_OF_RECORDS, /* `fp` leads to the caller's `fp`, and the return address is next to that */
    CHAIN_OF_STACKS,  /* a "back chain": `sp` leads to the caller's, whose frame has that address */
    CHAIN_UNUSABLE,   /* the kernel expects a kind of frame record that compilers no longer make */
} ChainKind;

/* What the kernel does with the link register, which may or may not hold a return address. */
typedef enum { LINK_NOT_IN_CHAIN, LINK_ADDED_TO_CHAIN, LINK_REPLACES_FIRST_CALLER } LinkInChain;

/* How instructions are written by objdump, and in the operands of SDT markers. A mnemonic is a
 * pattern of fnmatch's, with extensions, for an instruction that has single spaces. */
typedef struct {
    const char *comment;
    bool comment_has_address;
    const char *const *prefixes;
    const char *returns, *calls, *jumps; /* the first that matches applies */
    bool has_bare_register_numbers;
} Assembly;

/* Machines whose constants have the same values. ABI_OTHER shows those that vary as numbers. */
typedef enum { ABI_GENERIC = 1, ABI_ARM = 2, ABI_POWER = 4, ABI_OTHER = 8 } SyscallAbi;

typedef struct {
    const char *seccomp_name;
    SyscallAbi abi;
    /* As in syscall_signature.c, for the calls that differ. */
    const char *const *signatures;
    u32 first_own; /* the first number of `own_names`, which libseccomp may lack */
    const char *const *own_names;
    /* Where a 32-bit machine has the halves of a 64-bit argument: the low one first. */
    enum { PAIRS_UNKNOWN, PAIRS_ANYWHERE, PAIRS_ALIGNED } pairs;
} SyscallFacts;

typedef struct Arch {
    const char *const *uname_patterns;
    unsigned machine; /* EM_... */
    unsigned word_size;
    const struct Arch *compat; /* of its 32-bit processes */

    /* By the kernel's bit in a sample's register mask. */
    const char *const *register_names;
    unsigned name_count;
    u8 sampled_ip;
    u8 sampled_syscall_arguments[3]; /* the first ones, which stay there while a call blocks */
    u64 sampled_mask;                /* the registers that the kernel gives for any event */
    u64 unwind_mask;                 /* those to record for unwinding */

    /* By DWARF register number. */
    const u8 *sampled_as;
    unsigned register_count;
    const char *const *probe_names; /* of the general registers, as kprobes and uprobes have them */
    const char *probe_ip;           /* likewise; NULL if they have no name for it */
    u8 sp, fp;
    u8 return_register;
    u8 dwarf_return_register; /* if that is too high for a mask, and `return_register` stands in */
    u8 syscall_result;
    u64 callee_saved; /* a bit for each */

    bool call_pushes;      /* else a call leaves the return address in `return_register` */
    u8 cfa_above_sp;       /* the CFA, less the stack pointer before the call */
    u8 stack_alignment;    /* at a call */
    u64 code_address_mask; /* strips a signature or the Thumb bit from a return address */

    ChainKind chain;
    int8_t record_from_fp;
    u8 return_from_back_chain;
    bool always_has_back_chain;
    LinkInChain link_in_chain;

    u8 go_g;          /* the register with Go's current goroutine, where Go keeps frame pointers */
    u8 go_faked_call; /* the frame in which Go saves the link register before it fakes a call */

    /* Code without CFI that drops N bytes of stack and returns, as Python's trampolines do. */
    CodePattern drop_and_return;
    /* Where the C library's clone returns from the kernel, in the parent and in the child. */
    const CodePattern *after_clone;
    const CodePattern *thread_exit; /* what a thread's first function returns to */
    Bytes context_start;            /* and a makecontext fiber's */

    /* The CFI of these is missing or wrong. */
    const Sigreturn *sigreturns;
    const u8 *sigreturn_slots; /* by DWARF number */
    u8 sigreturn_ip_slot;

    Assembly assembly;
    SyscallFacts syscalls;
} Arch;

extern const Arch arch_x86_64, arch_i386, arch_arm64, arch_arm, arch_powerpc, arch_riscv, arch_s390;

/* By the name that uname gives; NULL for a machine that perch cannot unwind. */
const Arch *arch_named(const char *name, bool is_32_bit_process);
/* By ELF's EM_ number; likewise. */
const Arch *arch_of_machine(unsigned machine);
bool arch_name_is_64_bit(const char *name);

/* The kernel's name for a DWARF register in a probe's argument; or NULL. `arch` may be NULL. */
const char *arch_probe_register(const Arch *arch, u64 number);

/* The CFA, less the stack pointer at a function's first instruction. */
static inline i32 arch_cfa_at_entry(const Arch *arch)
{
    return arch->call_pushes ? (i32)arch->word_size : arch->cfa_above_sp;
}
