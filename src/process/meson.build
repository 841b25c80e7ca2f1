core_sources += files(
  'address_space.c',
  'jit_code.c',
  'kernel_mappings.c',
  'mmap_identity.c',
  'model.c',
  'model_latest.c',
  'model_records.c',
  'pending_records.c',
)
