program_sources += files(
  'change_text.c',
  'comparison.c',
  'diff.c',
  'diff_page.c',
  'diff_table.c',
  'growth_check.c',
  'name_alignment.c',
  'regressions.c',
  'thread_times.c',
  'time_changes.c',
  'time_heading.c',
  'time_text.c',
)
