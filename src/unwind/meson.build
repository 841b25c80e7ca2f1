core_sources += files(
  'arch.c',
  'arm64.c',
  'expression.c',
  'kernel_chain.c',
  'rule_cache.c',
  'stack_reader.c',
  'unwind.c',
  'x86.c',
)
