#include "suites.h"

#include <glib.h>

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_build_id_cache_tests();
    add_cfi_tests();
    add_derived_rule_tests();
    add_expression_tests();
    add_format_tests();
    add_function_scan_tests();
    add_paired_means_tests();
    add_range_tests();
    add_sort_tests();
    add_text_tests();
    add_thread_tests();
    return g_test_run();
}
