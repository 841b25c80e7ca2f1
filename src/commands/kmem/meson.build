program_sources += files(
  'allocations.c',
  'kmem.c',
  'kmem_text.c',
)
