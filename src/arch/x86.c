#include "arch/arch.h"

#include <elf.h>

/* The kernel's numbers, as in a sample's register mask. */
enum { AX, BX, CX, DX, SI, DI, BP, SP, IP, FLAGS, CS, SS, DS, ES, FS, GS };
enum { R8 = GS + 1, R9, R10, R11, R12, R13, R14, R15 };

static const char *const names[] = {
    "AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",  "FLAGS", "CS",  "SS",
    "DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",   "R14", "R15",
};

static const u8 dwarf_order_64[] = {AX, DX,  CX,  BX,  SI,  DI,  BP,  SP, R8,
                                    R9, R10, R11, R12, R13, R14, R15, IP};
static const u8 dwarf_order_32[] = {AX, CX, DX, BX, SP, BP, SI, DI, IP};

#define ASSEMBLY                                                                            \
    {                                                                                       \
        .comment = "#", .comment_has_address = true,                                        \
        .prefixes =                                                                         \
            WORDS("bnd ", "notrack ", "rep ", "repz ", "cs ", "ds ", "addr32 ", "data16 "), \
        .returns = "ret*", .calls = "call*", .jumps = "@(j|loop)*"                          \
    }

/* The kernel refuses DS to GS. */
enum { MASK_32 = BIT(DS) - 1, MASK_64 = MASK_32 | (BIT(R15 + 1) - BIT(R8)) };

/* A ucontext has its flags, a link and a stack_t, and then the registers. */
enum { MCONTEXT_OFFSET = 40, MCONTEXT_IP = 16 };
static const u8 mcontext_slots[] = {13, 12, 14, 11, 9, 8, 10, 15,         0,
                                    1,  2,  3,  4,  5, 6, 7,  MCONTEXT_IP};

const Arch arch_x86_64 = {
    .uname_patterns = WORDS("x86_64"),
    .machine = EM_X86_64,
    .word_size = 8,
    .compat = &arch_i386,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = IP,
    .sampled_syscall_arguments = {DI, SI, DX},
    .sampled_mask = MASK_64,
    .unwind_mask = MASK_64,
    .sampled_as = dwarf_order_64,
    .register_count = G_N_ELEMENTS(dwarf_order_64),
    .probe_ip = "ip",
    .probe_names = WORDS("ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9", "r10", "r11",
                         "r12", "r13", "r14", "r15"),
    .sp = 7,
    .fp = 6,
    .return_register = 16,
    .callee_saved = BIT(3) | BIT(6) | BIT(12) | BIT(13) | BIT(14) | BIT(15),
    .call_pushes = true,
    .stack_alignment = 16,
    .code_address_mask = UINT64_MAX,
    .go_g = 14,
    /* add $N,%rsp; ret */
    .drop_and_return = {.code = CODE("\x48\x83\xc4"), .rest = CODE("\xc3")},
    /* test %rax,%rax; jl N; je 1; ret */
    .after_clone =
        LIST_OF(CodePattern, {.code = CODE("\x48\x85\xc0\x7c"), .rest = CODE("\x74\x01\xc3")}),
    .context_start = CODE("\x48\x89\xdc\x48\x8b\x3c\x24"), /* mov %rbx,%rsp; mov (%rsp),%rdi */
    /* mov $15,%rax; syscall */
    .sigreturns = LIST_OF(
        Sigreturn, {.code = CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), .registers = MCONTEXT_OFFSET}),
    .sigreturn_slots = mcontext_slots,
    .sigreturn_ip_slot = MCONTEXT_IP,
    .assembly = ASSEMBLY,
    .syscalls = {.seccomp_name = "x86_64",
                 .abi = ABI_GENERIC,
                 .signatures =
                     WORDS("clone clone_flags:clone newsp parent_tidptr child_tidptr tls"),
                 .first_own = 335,
                 .own_names = WORDS("uretprobe", "uprobe")},
};

const Arch arch_i386 = {
    .uname_patterns = WORDS("i?86"),
    .machine = EM_386,
    .word_size = 4,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = IP,
    .sampled_syscall_arguments = {BX, CX, DX},
    .sampled_mask = MASK_32,
    .unwind_mask = MASK_32,
    .sampled_as = dwarf_order_32,
    .register_count = G_N_ELEMENTS(dwarf_order_32),
    .probe_ip = "ip",
    .probe_names = WORDS("ax", "cx", "dx", "bx", "sp", "bp", "si", "di"),
    .sp = 4,
    .fp = 5,
    .return_register = 8,
    .callee_saved = BIT(3) | BIT(5) | BIT(6) | BIT(7),
    .call_pushes = true,
    .stack_alignment = 16,
    .code_address_mask = G_MAXUINT32,
    .assembly = ASSEMBLY,
    .syscalls = {.seccomp_name = "x86",
                 .abi = ABI_GENERIC,
                 .signatures = WORDS("mmap arg =", "select arg",
                                     "fadvise64_64 fd:fd offset:wide len:wide advice:fadvise"),
                 .pairs = PAIRS_ANYWHERE},
};
