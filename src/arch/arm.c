/* 32-bit Arm, little-endian, with the EABI. Its code is of two kinds, A32 and Thumb. */
#include "arch/arch.h"

#include <elf.h>

enum { FP = 11, IP, SP, LR, PC };

static const char *const names[] = {"r0", "r1",  "r2", "r3", "r4", "r5", "r6", "r7", "r8",
                                    "r9", "r10", "fp", "ip", "sp", "lr", "pc", NULL};

static const u8 dwarf_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, FP, IP, SP, LR, PC};

/* The number of a system call is a string of one byte. */
#define A32_SYSCALL(number) CODE(number "\x70\xa0\xe3\x00\x00\x00\xef") /* mov r7,#N; svc 0 */
#define THUMB_SYSCALL(number) CODE(number "\x27\x00\xdf")
#define THUMB2_SYSCALL(number) CODE("\x4f\xf0" number "\x07\x00\xdf")

/* A signal frame is a ucontext. In the newer kind, a siginfo comes first. */
enum { IN_OLD_FRAME = 32, IN_RT_FRAME = 128 + IN_OLD_FRAME };

#define CONDITION "?(eq|ne|cs|cc|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(.n|.w) "

const Arch arch_arm = {
    .uname_patterns = WORDS("arm", "armv*l"),
    .machine = EM_ARM,
    .word_size = 4,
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
    .callee_saved = BIT(IP) - BIT(4),
    .stack_alignment = 8,
    .code_address_mask = G_MAXUINT32 - 1,
    .chain = CHAIN_UNUSABLE,
    .go_faked_call = 4,
    /* cmp r0,#0; beq N; pop {r4,r7} */
    .after_clone =
        LIST_OF(CodePattern, {.code = CODE("\x00\x28"), .rest = CODE("\xd0\x90\xbc")},
                {.code = CODE("\x00\x00\x50\xe3"), .rest = CODE("\x00\x00\x0a\x90\x00\xbd\xe8")}),
    .thread_exit =
        LIST_OF(CodePattern, {.code = A32_SYSCALL("\x01")}, {.code = THUMB2_SYSCALL("\x01")}),
    .sigreturns = LIST_OF(Sigreturn, {.code = A32_SYSCALL("\x77"), .registers = IN_OLD_FRAME},
                          {.code = THUMB_SYSCALL("\x77"), .registers = IN_OLD_FRAME},
                          {.code = THUMB2_SYSCALL("\x77"), .registers = IN_OLD_FRAME},
                          {.code = A32_SYSCALL("\xad"), .registers = IN_RT_FRAME},
                          {.code = THUMB_SYSCALL("\xad"), .registers = IN_RT_FRAME},
                          {.code = THUMB2_SYSCALL("\xad"), .registers = IN_RT_FRAME}),
    .sigreturn_slots = dwarf_order,
    .sigreturn_ip_slot = PC,
    .assembly = {.comment = "@",
                 .returns = "@(bx" CONDITION "lr|@(pop|ldm)*pc}|ldr* pc, \\[sp*)",
                 .calls = "bl?(x)" CONDITION "*",
                 .jumps = "@(b|bx|cbz|cbnz|tbb|tbh)" CONDITION "*"},
    .syscalls = {.seccomp_name = "arm",
                 .abi = ABI_ARM,
                 .signatures = WORDS("set_tls val", "cacheflush start end flags:hex",
                                     "arm_fadvise64_64 fd:fd advice:fadvise offset:wide len:wide",
                                     "arm_sync_file_range fd:fd flags:hex offset:wide nbytes:wide"),
                 .pairs = PAIRS_ALIGNED},
};
