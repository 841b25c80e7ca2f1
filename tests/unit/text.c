#include "suites.h"

#include "base/text.h"

#include <math.h>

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

static void test_numbers_where_a_digit_is_added(void)
{
    g_autoptr(GString) ours = g_string_new(NULL);
    for (u64 power = 1, digits = 1; digits <= 20; power *= 10, digits++) {
        for (u64 value = power - 1; value <= power; value++) {
            text_unsigned(g_string_truncate(ours, 0), value, 0);
            text_signed(ours, (i64)-value, 17);
            text_zero_padded(ours, value, 18);
            g_autofree char *theirs =
                g_strdup_printf("%" PRIu64 "%17" PRId64 "%018" PRIu64, value, (i64)-value, value);
            g_assert_cmpstr(ours->str, ==, theirs);
        }
    }
}

/* Half of the values are all but halfway between two results. */
static void test_decimals_match_printf(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) ours = g_string_new(NULL);
    for (int i = 0; i < 20000; i++) {
        const int decimals = g_rand_int_range(random, 0, 10);
        const double size = pow(10, g_rand_int_range(random, 0, 16));
        const double scaled = g_rand_double_range(random, -size, size);
        const double value = (i % 2 ? scaled : floor(scaled) + 0.5) / pow(10, decimals);
        text_decimal(g_string_truncate(ours, 0), value, decimals);
        text_percent(ours, value, i % 12);
        g_autofree char *theirs =
            g_strdup_printf("%.*f%*.2f%%", decimals, value, MAX(i % 12 - 1, 0), value);
        g_assert_cmpstr(ours->str, ==, theirs);
    }
}

static void test_a_field_is_escaped_as_its_text_is(void)
{
    static const char odd[] = "\0\0\0\x01\x1f ~\x7f\x80\xc3\xa9\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < 20000; i++) {
        const size_t size = (size_t)g_rand_int_range(random, 1, 34);
        g_autofree char *field = g_malloc(size);
        for (size_t at = 0; at < size; at++)
            field[at] = (char)(g_rand_int(random) % 6 ? 'a' : odd[g_rand_int(random) % sizeof odd]);
        g_autofree char *text = g_strndup(field, size);
        g_autoptr(GString) ours = g_string_new("x"), expected = g_string_new("x");
        text_untrusted_field(ours, field, size);
        text_untrusted(expected, text);
        g_assert_cmpmem(ours->str, ours->len + 1, expected->str, expected->len + 1);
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
    g_test_add_func("/text/powers-of-ten", test_numbers_where_a_digit_is_added);
    g_test_add_func("/text/decimals", test_decimals_match_printf);
    g_test_add_func("/text/field", test_a_field_is_escaped_as_its_text_is);
    g_test_add_func("/text/untrusted", test_untrusted_text_stays_text);
    g_test_add_func("/text/padding", test_padding_counts_columns);
}
