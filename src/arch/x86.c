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

#define CODE(text)                           \
    {                                        \
        (const u8 *)(text), sizeof(text) - 1 \
    }

/* A ucontext has its flags, a link and a stack_t, and then the registers. */
enum { MCONTEXT_OFFSET = 40, MCONTEXT_IP = 16 };
static const u8 mcontext_slots[] = {13, 12, 14, 11, 9, 8, 10, 15,         0,
                                    1,  2,  3,  4,  5, 6, 7,  MCONTEXT_IP};

const Arch arch_x86_64 = {
    .machine = EM_X86_64,
    .word_size = 8,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = IP,
    .sampled_syscall_arguments = {DI, SI, DX},
    .unwind_mask = (BIT(DS) - 1) | (BIT(R15 + 1) - BIT(R8)), /* the kernel refuses DS to GS */
    .sampled_as = dwarf_order_64,
    .register_count = G_N_ELEMENTS(dwarf_order_64),
    .sp = 7,
    .fp = 6,
    .return_register = 16,
    .go_g = 14,
    .callee_saved = BIT(3) | BIT(6) | BIT(12) | BIT(13) | BIT(14) | BIT(15),
    .call_pushes = true,
    .code_address_mask = UINT64_MAX,
    /* add $N,%rsp; ret */
    .drop_and_return = {.before = CODE("\x48\x83\xc4"), .after = CODE("\xc3")},
    /* test %rax,%rax; jl N; je 1; ret */
    .return_from_clone = {.before = CODE("\x48\x85\xc0\x7c"), .after = CODE("\x74\x01\xc3")},
    .sigreturn_code = CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), /* mov $15,%rax; syscall */
    .syscall_size = 2,
    .sigreturn_registers = MCONTEXT_OFFSET,
    .sigreturn_slots = mcontext_slots,
    .sigreturn_ip_slot = MCONTEXT_IP,
    .context_start = CODE("\x48\x89\xdc\x48\x8b\x3c\x24"), /* mov %rbx,%rsp; mov (%rsp),%rdi */
};

const Arch arch_i386 = {
    .machine = EM_386,
    .word_size = 4,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = IP,
    .sampled_syscall_arguments = {BX, CX, DX},
    .unwind_mask = BIT(DS) - 1,
    .sampled_as = dwarf_order_32,
    .register_count = G_N_ELEMENTS(dwarf_order_32),
    .sp = 4,
    .fp = 5,
    .return_register = 8,
    .callee_saved = BIT(3) | BIT(5) | BIT(6) | BIT(7),
    .call_pushes = true,
    .code_address_mask = G_MAXUINT32,
};
