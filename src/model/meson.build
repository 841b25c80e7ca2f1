core_sources += files(
  'changes.c',
  'mapped.c',
  'model.c',
  'space.c',
)
