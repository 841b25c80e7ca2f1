program_sources += files(
  'address_shuffle.c',
  'inject.c',
  'injection.c',
  'jit_injection.c',
  'known_build_ids.c',
  'mmap_rewriter.c',
  'record_copy.c',
  'sample_pieces.c',
  'sample_rewriter.c',
  'sched_stat.c',
  'trace_injection.c',
)
