#include "arch/arch.h"

#include <elf.h>

enum {
    FP = 29,
    LR,
    SP,
    PC,
    /* rt_sigframe has a siginfo, then a ucontext whose mcontext starts with an address. */
    SIGINFO_SIZE = 128,
    MCONTEXT_OFFSET = 176,
};

static const char *const names[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11",
    "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
    "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc",  NULL,
};

static const u8 dwarf_order[] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP,
};

const Arch arch_arm64 = {
    .uname_patterns = WORDS("aarch64*", "arm64"),
    .machine = EM_AARCH64,
    .word_size = 8,
    .compat = &arch_arm,
    .register_names = names,
    .name_count = PC + 1,
    .sampled_ip = PC,
    .sampled_syscall_arguments = {0, 1, 2},
    .sampled_mask = BIT(PC + 1) - 1,
    .unwind_mask = BIT(PC + 1) - 1,
    .sampled_as = dwarf_order,
    .register_count = G_N_ELEMENTS(dwarf_order),
    .probe_ip = "pc",
    .probe_names = names,
    .sp = SP,
    .fp = FP,
    .return_register = LR,
    .callee_saved = BIT(LR) - BIT(19),
    .stack_alignment = 16,
    .code_address_mask = BIT(48) - 1,
    .go_g = 28,
    .go_faked_call = 16,
    /* mov x8, #__NR_rt_sigreturn; svc #0 */
    .sigreturns = LIST_OF(Sigreturn, {.code = CODE("\x68\x11\x80\xd2\x01\x00\x00\xd4"),
                                      .registers = SIGINFO_SIZE + MCONTEXT_OFFSET + 8}),
    .sigreturn_slots = dwarf_order,
    .sigreturn_ip_slot = PC,
    .assembly = {.comment = "//",
                 .returns = "ret*",
                 .calls = "bl*",
                 .jumps = "@(b|b.*|br|[ct]b?(n)z) *"},
    .syscalls = {.seccomp_name = "aarch64", .abi = ABI_ARM},
};
