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
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc",
};

static const u8 dwarf_order[] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP,
};

/* mov x8, #__NR_rt_sigreturn; svc #0 */
static const u8 sigreturn_code[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};

const Arch arch_arm64 = {
    .machine = EM_AARCH64,
    .word_size = 8,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = PC,
    .sampled_syscall_arguments = {0, 1, 2},
    .unwind_mask = BIT(PC + 1) - 1,
    .sampled_as = dwarf_order,
    .register_count = G_N_ELEMENTS(dwarf_order),
    .sp = SP,
    .fp = FP,
    .return_register = LR,
    .go_g = 28,
    .callee_saved = BIT(LR) - BIT(19),
    .code_address_mask = BIT(48) - 1,
    .sigreturn_code = {.data = sigreturn_code, .size = sizeof sigreturn_code},
    .syscall_size = 4,
    .sigreturn_registers = SIGINFO_SIZE + MCONTEXT_OFFSET + 8,
    .sigreturn_slots = dwarf_order,
    .sigreturn_ip_slot = PC,
};
