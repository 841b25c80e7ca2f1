program_sources += files(
  'annotate.c',
  'code_report.c',
  'type_report.c',
)
