program_sources += files(
  'archive.c',
  'unpack.c',
)
