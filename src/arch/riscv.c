/* riscv64. */
#include "arch/arch.h"

#include <elf.h>

/* The kernel has the program counter where DWARF has the register that is always 0. */
enum { PC, RA, SP, S0 = 8, S1, A0, A1, A2, S2 = 18, T3 = 28, COUNT = 32 };

#define NAMES                                                                                 \
    "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5", \
        "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", \
        "t5", "t6"

static const char *const names[] = {"pc", NAMES};

static const u8 dwarf_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

/* rt_sigframe has a siginfo, then a ucontext. */
enum { SIGINFO_SIZE = 128, MCONTEXT_OFFSET = 176 };
#define ECALL "\x73\x00\x00\x00"

const Arch arch_riscv = {
    .uname_patterns = WORDS("riscv64"),
    .machine = EM_RISCV,
    .word_size = 8,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = PC,
    .sampled_syscall_arguments = {NEVER_SAMPLED, A1, A2}, /* a0 has -ENOSYS during a call */
    .sampled_mask = BIT(COUNT) - 1,
    .unwind_mask = BIT(COUNT) - 1,
    .sampled_as = dwarf_order,
    .register_count = G_N_ELEMENTS(dwarf_order),
    .probe_ip = "epc",
    .probe_names = WORDS("", NAMES),
    .sp = SP,
    .fp = S0,
    .return_register = RA,
    .syscall_result = A0,
    .callee_saved = BIT(S0) | BIT(S1) | (BIT(T3) - BIT(S2)),
    .stack_alignment = 16,
    .code_address_mask = UINT64_MAX,
    .record_from_fp = -16,
    .link_in_chain = LINK_REPLACES_FIRST_CALLER,
    .go_faked_call = 8,
    /* bltz a0,.+10; beqz a0,N; ret */
    .after_clone =
        LIST_OF(CodePattern, {.code = CODE("\x63\x45\x05\x00"), .rest = CODE("\xc5\x82\x80")}),
    .thread_exit = LIST_OF(CodePattern, {.code = CODE("\x93\x08\xd0\x05" ECALL)}), /* li a7,93 */
    .sigreturns = LIST_OF(Sigreturn, {.code = CODE("\x93\x08\xb0\x08" ECALL),      /* li a7,139 */
                                      .registers = SIGINFO_SIZE + MCONTEXT_OFFSET}),
    .sigreturn_slots = dwarf_order,
    .sigreturn_ip_slot = PC,
    .assembly = {.comment = "#",
                 .comment_has_address = true,
                 .returns = "ret",
                 .calls = "jal?(r) *",
                 .jumps = "@(j?(r)|b@(eq|ne|lt|le|gt|ge)?([uz])) *"},
    .syscalls = {.seccomp_name = "riscv64",
                 .abi = ABI_GENERIC,
                 .signatures =
                     WORDS("riscv_hwprobe pairs pair_count:size cpusetsize:size cpus flags:hex",
                           "riscv_flush_icache start end flags:hex"),
                 .first_own = 258,
                 .own_names = WORDS("riscv_hwprobe")},
};
