program_sources += files(
  'top.c',
  'top_stdio.c',
)
