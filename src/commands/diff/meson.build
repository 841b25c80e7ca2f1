program_sources += files(
  'diff.c',
  'diff_text.c',
  'name_alignment.c',
  'regression_text.c',
  'regressions.c',
)
