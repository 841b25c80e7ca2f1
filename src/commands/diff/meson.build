program_sources += files(
  'comparison.c',
  'diff.c',
  'diff_page.c',
  'diff_table.c',
  'name_alignment.c',
  'regressions.c',
  'time_changes.c',
  'time_text.c',
)
