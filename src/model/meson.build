core_sources += files(
  'changes.c',
  'jit_code.c',
  'mapped.c',
  'model.c',
  'space.c',
)
