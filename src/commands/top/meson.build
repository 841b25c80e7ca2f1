program_sources += files(
  'keyboard.c',
  'top.c',
  'top_stdio.c',
)
