program_sources += files(
  'symbol_dump.c',
  'top.c',
  'top_stdio.c',
)
