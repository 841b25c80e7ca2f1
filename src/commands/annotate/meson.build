program_sources += files(
  'annotate.c',
  'code_report.c',
)
