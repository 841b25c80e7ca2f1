program_sources += files(
  'cpu_usage.c',
  'kwork.c',
  'usage_text.c',
  'views.c',
  'work_sums.c',
  'work_text.c',
  'works.c',
)
