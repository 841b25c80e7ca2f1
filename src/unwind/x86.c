#include "unwind/arch.h"

#include <elf.h>

enum {
    AX,
    BX,
    CX,
    DX,
    SI,
    DI,
    BP,
    SP,
    IP,
    FLAGS,
    CS,
    SS,
    DS,
    ES,
    FS,
    GS,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15
};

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

/* mov %rsp,%rbp in its two encodings; and lea N(%rsp),%rbp, which Go used until 1.21. */
static const Bytes fp_setups_64[] = {CODE("\x48\x89\xe5"), CODE("\x48\x8b\xec"),
                                     CODE("\x48\x8d\x6c\x24"), CODE("\x48\x8d\xac\x24")};
static const Bytes fp_setups_32[] = {CODE("\x89\xe5"), CODE("\x8b\xec")};

const Arch arch_x86_64 = {
    .machine = EM_X86_64,
    .word_size = 8,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = IP,
    .unwind_mask = (BIT(DS) - 1) | (BIT(R15 + 1) - BIT(R8)), /* the kernel refuses DS to GS */
    .sampled_as = dwarf_order_64,
    .register_count = G_N_ELEMENTS(dwarf_order_64),
    .sp = 7,
    .fp = 6,
    .return_register = 16,
    .call_pushes = true,
    .code_address_mask = UINT64_MAX,
    .fp_setups = fp_setups_64,
    .fp_setup_count = G_N_ELEMENTS(fp_setups_64),
    .drop_and_return = {CODE("\x48\x83\xc4"), CODE("\xc3")}, /* add $N,%rsp; ret */
    /* test %rax,%rax; jl N; je 1; ret */
    .return_from_clone = {CODE("\x48\x85\xc0\x7c"), CODE("\x74\x01\xc3")},
};

const Arch arch_i386 = {
    .machine = EM_386,
    .word_size = 4,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = IP,
    .unwind_mask = BIT(DS) - 1,
    .sampled_as = dwarf_order_32,
    .register_count = G_N_ELEMENTS(dwarf_order_32),
    .sp = 4,
    .fp = 5,
    .return_register = 8,
    .call_pushes = true,
    .code_address_mask = G_MAXUINT32,
    .fp_setups = fp_setups_32,
    .fp_setup_count = G_N_ELEMENTS(fp_setups_32),
};
