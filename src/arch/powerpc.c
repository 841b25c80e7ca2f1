/* ppc64le, with version 2 of the ELF ABI. */
#include "arch/arch.h"

#include <elf.h>

/* The kernel's numbers, both in a sample's register mask and in a signal frame. */
enum { NIP = 32, MSR, ORIG_R3, CTR, LINK, XER, CCR, SOFTE, TRAP, DAR, DSISR, SIER, MMCRA };

static const char *const names[] = {
    "r0",    "r1",   "r2",    "r3",   "r4",      "r5",    "r6",    "r7",    "r8",    "r9",
    "r10",   "r11",  "r12",   "r13",  "r14",     "r15",   "r16",   "r17",   "r18",   "r19",
    "r20",   "r21",  "r22",   "r23",  "r24",     "r25",   "r26",   "r27",   "r28",   "r29",
    "r30",   "r31",  "nip",   "msr",  "orig_r3", "ctr",   "link",  "xer",   "ccr",   "softe",
    "trap",  "dar",  "dsisr", "sier", "mmcra",   "mmcr0", "mmcr1", "mmcr2", "mmcr3", "sier2",
    "sier3", "pmc1", "pmc2",  "pmc3", "pmc4",    "pmc5",  "pmc6",  "sdar",  "siar",
};

static const u8 dwarf_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, LINK};

/* A signal frame has room for the handler's own use, then a ucontext with the registers. */
enum { HANDLER_AREA = 128, IN_UCONTEXT = 232 };
#define CALL_HANDLER "\x21\x04\x80\x4e"              /* bctrl */
#define DROP_AREA "\x80\x00\x21\x38"                 /* addi r1,r1,128 */
#define SIGRETURN "\xac\x00\x00\x38\x02\x00\x00\x44" /* li r0,172; sc */
#define TEST_RESULT "\x00\x00\xa3\x2c"               /* cmpdi cr1,r3,0 */

const Arch arch_powerpc = {
    .uname_patterns = WORDS("ppc64le"),
    .machine = EM_PPC64,
    .word_size = 8,
    .register_names = names,
    .name_count = G_N_ELEMENTS(names),
    .sampled_ip = NIP,
    .sampled_syscall_arguments = {3, 4, 5},
    .sampled_mask = BIT(SIER) - 1, /* the last two came with Linux 5.0 */
    .unwind_mask = (BIT(NIP + 1) - 1) | BIT(LINK),
    .sampled_as = dwarf_order,
    .register_count = G_N_ELEMENTS(dwarf_order),
    .probe_ip = "nip",
    .probe_names = WORDS("gpr0", "gpr1", "gpr2", "gpr3", "gpr4", "gpr5", "gpr6", "gpr7", "gpr8",
                         "gpr9", "gpr10", "gpr11", "gpr12", "gpr13", "gpr14", "gpr15", "gpr16",
                         "gpr17", "gpr18", "gpr19", "gpr20", "gpr21", "gpr22", "gpr23", "gpr24",
                         "gpr25", "gpr26", "gpr27", "gpr28", "gpr29", "gpr30", "gpr31"),
    .sp = 1,
    .fp = 31,
    .return_register = 32,
    .dwarf_return_register = 65,
    .syscall_result = 3,
    .callee_saved = BIT(32) - BIT(14),
    .stack_alignment = 16,
    .code_address_mask = UINT64_MAX,
    .chain = CHAIN_OF_STACKS,
    .return_from_back_chain = 16,
    .always_has_back_chain = true,
    .link_in_chain = LINK_ADDED_TO_CHAIN,
    .go_faked_call = 32,
    /* After scv: ld r9,16(r1); mtlr r9. After sc: crandc. */
    .after_clone =
        LIST_OF(CodePattern, {.code = CODE("\x10\x00\x21\xe9\xa6\x03\x28\x7d" TEST_RESULT)},
                {.code = CODE(TEST_RESULT "\x02\x19\xc6\x4c")}),
    /* ld r2,24(r1); li r0,1; sc */
    .thread_exit =
        LIST_OF(CodePattern, {.code = CODE("\x18\x00\x41\xe8\x01\x00\x00\x38\x02\x00\x00\x44")}),
    .sigreturns = LIST_OF(
        Sigreturn, {.code = CODE(SIGRETURN), .registers = IN_UCONTEXT},
        {.code = CODE(DROP_AREA SIGRETURN), .registers = HANDLER_AREA + IN_UCONTEXT},
        {.code = CODE(CALL_HANDLER DROP_AREA SIGRETURN), .registers = HANDLER_AREA + IN_UCONTEXT}),
    .sigreturn_slots = dwarf_order,
    .sigreturn_ip_slot = NIP,
    .assembly = {.comment = "#",
                 .returns = "b*([a-z])lr?([-+])?( *)",
                 .calls = "b?(eq|ne|lt|le|gt|ge|*lr|*ctr)l?(a)?([-+])?( *)",
                 .jumps = "b?(a|c|cl|t|f|eq|ne|lt|le|gt|ge|so|ns|dz*|dnz*)?(ctr)?([-+])?( *)",
                 .has_bare_register_numbers = true},
    .syscalls = {.seccomp_name = "ppc64le", .abi = ABI_POWER},
};
