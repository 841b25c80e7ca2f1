/* s390x. A caller leaves 160 bytes above its stack pointer, where its callees save registers. */
#include "arch/arch.h"

#include <elf.h>

enum { R11 = 11, R14 = 14, R15, F0, MASK = F0 + 16, PC };
enum { SAVE_AREA = 160 };

static const char *const names[] = {
    "R0",  "R1",  "R2",   "R3",   "R4",   "R5",   "R6",   "R7",   "R8",   "R9",  "R10", "R11",
    "R12", "R13", "R14",  "R15",  "FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5", "FP6", "FP7",
    "FP8", "FP9", "FP10", "FP11", "FP12", "FP13", "FP14", "FP15", "MASK", "PC",
};

/* Leaf functions save general registers in floating-point ones, which DWARF has in this order. */
#define REGISTERS(r, f)                                                                         \
    {                                                                                           \
        (r), (r) + 1, (r) + 2, (r) + 3, (r) + 4, (r) + 5, (r) + 6, (r) + 7, (r) + 8, (r) + 9,   \
            (r) + 10, (r) + 11, (r) + 12, (r) + 13, (r) + 14, (r) + 15, (f), (f) + 2, (f) + 4,  \
            (f) + 6, (f) + 1, (f) + 3, (f) + 5, (f) + 7, (f) + 8, (f) + 10, (f) + 12, (f) + 14, \
            (f) + 9, (f) + 11, (f) + 13, (f) + 15                                               \
    }

static const u8 dwarf_order[] = REGISTERS(0, F0);

/* A signal frame has the PSW, then the general, access and floating-point registers. Before them is
 * a sigcontext; or else an instruction, a siginfo and the start of a ucontext. */
static const u8 signal_slots[] = REGISTERS(2, 27);
enum { IN_OLD_FRAME = SAVE_AREA + 16, IN_RT_FRAME = SAVE_AREA + 8 + 128 + 40 };

const Arch arch_s390 = {
    .uname_patterns = WORDS("s390x"),
    .machine = EM_S390,
    .word_size = 8,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = PC,
    .sampled_syscall_arguments = {NEVER_SAMPLED, 3, 4}, /* r2 has -ENOSYS during a call */
    .sampled_mask = BIT(PC + 1) - 1,
    .unwind_mask = BIT(PC + 1) - 1,
    .sampled_as = dwarf_order,
    .register_count = G_N_ELEMENTS(dwarf_order),
    .probe_names = WORDS("r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11",
                         "r12", "r13", "r14", "r15"),
    .sp = R15,
    .fp = R11,
    .return_register = R14,
    .syscall_result = 2,
    .callee_saved = (BIT(R14) - BIT(6)) | (BIT(32) - BIT(24)),
    .cfa_above_sp = SAVE_AREA,
    .stack_alignment = 8,
    .code_address_mask = UINT64_MAX,
    .chain = CHAIN_OF_STACKS,
    .return_from_back_chain = 8 * R14,
    .go_faked_call = 8,
    /* ltgr %r2,%r2; je N; lg %r6,48(%r15) */
    .after_clone = LIST_OF(CodePattern, {.code = CODE("\xb9\x02\x00\x22\xa7\x84\x00"),
                                         .rest = CODE("\xe3\x60\xf0\x30\x00\x04")}),
    .thread_exit = LIST_OF(CodePattern, {.code = CODE("\x0a\x01")}), /* svc 1 */
    /* svc 119 or 173, and the illegal instruction that follows it in the vdso */
    .sigreturns = LIST_OF(Sigreturn, {.code = CODE("\x0a\x77\0\0"), .registers = IN_OLD_FRAME},
                          {.code = CODE("\x0a\xad\0\0"), .registers = IN_RT_FRAME}),
    .sigreturn_slots = signal_slots,
    .sigreturn_ip_slot = 1,
    .assembly = {.comment = "#",
                 .returns = "b*([ehlmnopz])r %r14",
                 .calls = "@(bras?(l)|bas?(r)) *",
                 .jumps = "@(j*|b*([ehlmnopz])?(r)|brc*|brx*|c?(l)?(g)[ri]j*) *"},
    .syscalls = {.seccomp_name = "s390x",
                 .abi = ABI_GENERIC,
                 .signatures = WORDS("clone newsp clone_flags:clone parent_tidptr child_tidptr tls",
                                     "mmap arg =")},
};
