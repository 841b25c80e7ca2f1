#include "suites.h"

#include "base/text.h"

static void test_numbers_match_printf(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) ours = g_string_new(NULL);
    for (int i = 0; i < 10000; i++) {
        u64 value =
            ((u64)g_rand_int(random) << 32 | g_rand_int(random)) >> g_rand_int_range(random, 0, 64);
        int width = g_rand_int_range(random, -24, 24);
        text_unsigned(g_string_truncate(ours, 0), value, width);
        text_signed(ours, (i64)value, width);
        text_hex(ours, value, width);
        g_autofree char *theirs = g_strdup_printf("%*" PRIu64 "%*" PRId64 "%*" PRIx64, width, value,
                                                  width, (i64)value, width, value);
        g_assert_cmpstr(ours->str, ==, theirs);
    }
}

static void test_untrusted_text_stays_text(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    text_untrusted(out, "caf\xc3\xa9 \x1b[2J\n\x7f\xc2\x9b\xff\xc3");
    g_assert_cmpstr(out->str, ==, "caf\xc3\xa9 \\x1b[2J\\x0a\\x7f\\xc2\\x9b\\xff\\xc3");
}

static void test_padding_counts_columns(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    text_padded(out, "\xe6\x97\xa5\xc3\xa9", -5);
    text_padded(out, "\xe6\x97\xa5\xc3\xa9", 4);
    g_assert_cmpstr(out->str, ==, "\xe6\x97\xa5\xc3\xa9   \xe6\x97\xa5\xc3\xa9");
}

void add_text_tests(void)
{
    g_test_add_func("/text/numbers", test_numbers_match_printf);
    g_test_add_func("/text/untrusted", test_untrusted_text_stays_text);
    g_test_add_func("/text/padding", test_padding_counts_columns);
}
