core_sources += files(
  'arch.c',
  'arm.c',
  'arm64.c',
  'powerpc.c',
  'riscv.c',
  's390.c',
  'x86.c',
)
