program_sources += files(
  'features.c',
  'version.c',
)
