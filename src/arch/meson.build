core_sources += files(
  'arch.c',
  'arm64.c',
  'x86.c',
)
