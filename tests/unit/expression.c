#include "suites.h"

#include "unwind/expression.h"

#include <dwarf.h>

enum { RSP = 7, RIP = 16, STACK_START = 0x1000 };

#define FAILS UINT64_MAX
#define EVALUATE(ip, ...) evaluate(ip, (const u8[]){__VA_ARGS__}, sizeof((u8[]){__VA_ARGS__}))

static u64 evaluate(u64 ip, const u8 *code, u32 size)
{
    static const u8 stack[16] = {11, [8] = 22}; /* little-endian, as the code is */
    MachineState state = {.stack = {.data = stack, .size = sizeof stack},
                          .stack_start = STACK_START,
                          .word_size = 8,
                          .swap = HOST_IS_BIG_ENDIAN};
    state_set(&state, RSP, STACK_START, true);
    state_set(&state, RIP, ip, true);
    u64 result;
    CfiRule rule = {.expression_size = size, .expression = code};
    return expression_evaluate(&rule, &state, 0, &result) ? result : FAILS;
}

/* What GNU ld writes for a PLT: from its eleventh byte on, a stub has pushed a word. */
static void test_plt_rule(void)
{
    for (u64 ip = 0x40; ip < 0x50; ip++) {
        u64 cfa = EVALUATE(ip, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
                           DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
        g_assert_cmpuint(cfa, ==, STACK_START + (ip < 0x4b ? 8 : 16));
    }
}

static void test_memory_and_branches(void)
{
    g_assert_cmpuint(EVALUATE(0, DW_OP_breg7, 8, DW_OP_deref), ==, 22);
    g_assert_cmpuint(EVALUATE(0, DW_OP_bregx, RSP, 8, DW_OP_deref_size, 1), ==, 22);
    for (u8 is_taken = 0; is_taken < 2; is_taken++)
        g_assert_cmpint(EVALUATE(0, DW_OP_lit5, DW_OP_lit0 + is_taken, DW_OP_bra, 1, 0, DW_OP_neg,
                                 DW_OP_plus_uconst, 2),
                        ==, is_taken ? 7 : -3);
}

static void test_constants(void)
{
    g_assert_cmpint(EVALUATE(0, DW_OP_const1u, 0xfe), ==, 0xfe);
    g_assert_cmpint(EVALUATE(0, DW_OP_const1s, 0xfe), ==, -2);
    g_assert_cmpint(EVALUATE(0, DW_OP_const2u, 0xfe, 0xff), ==, 0xfffe);
    g_assert_cmpint(EVALUATE(0, DW_OP_const4s, 0xfe, 0xff, 0xff, 0xff), ==, -2);
    g_assert_cmpint(EVALUATE(0, DW_OP_const8u, 1, 0, 0, 0, 0, 0, 0, 2), ==, BIT(57) + 1);
    g_assert_cmpint(EVALUATE(0, DW_OP_constu, 0x80, 0x7f), ==, 0x3f80);
    g_assert_cmpint(EVALUATE(0, DW_OP_consts, 0x80, 0x7f), ==, -128);
}

static void test_what_cannot_be_known_fails(void)
{
    g_assert_cmpuint(EVALUATE(0, DW_OP_breg7, 9, DW_OP_deref), ==, FAILS);
    g_assert_cmpuint(EVALUATE(0, DW_OP_breg3, 0), ==, FAILS);
    g_assert_cmpuint(EVALUATE(0, DW_OP_lit1, DW_OP_plus), ==, FAILS);
    g_assert_cmpuint(EVALUATE(0, DW_OP_lit1, DW_OP_lit0, DW_OP_div), ==, FAILS);
    g_assert_cmpuint(EVALUATE(0, DW_OP_skip, 0xfd, 0xff), ==, FAILS);
    g_assert_cmpuint(EVALUATE(0, DW_OP_lit1, DW_OP_skip, 0xf0, 0xff), ==, FAILS);
    g_assert_cmpuint(EVALUATE(0, DW_OP_lit1, DW_OP_skip, 1, 0), ==, FAILS);
    g_assert_cmpuint(EVALUATE(0, DW_OP_const2u, 1), ==, FAILS);
}

void add_expression_tests(void)
{
    g_test_add_func("/expression/plt", test_plt_rule);
    g_test_add_func("/expression/memory-and-branches", test_memory_and_branches);
    g_test_add_func("/expression/constants", test_constants);
    g_test_add_func("/expression/failures", test_what_cannot_be_known_fails);
}
