#pragma once

void add_build_id_cache_tests(void);
void add_cfi_tests(void);
void add_derived_rule_tests(void);
void add_expression_tests(void);
void add_format_tests(void);
void add_function_scan_tests(void);
void add_paired_means_tests(void);
void add_range_tests(void);
void add_sort_tests(void);
void add_text_tests(void);
void add_thread_tests(void);
