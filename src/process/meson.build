core_sources += files(
  'address_space.c',
  'jit_code.c',
  'kernel_mappings.c',
  'mmap_identity.c',
  'model.c',
  'pending_records.c',
)
