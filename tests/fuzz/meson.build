is_guided = get_option('c_args').contains('-fsanitize=fuzzer-no-link')
executable(
  'fuzz',
  'targets.c',
  is_guided ? [] : 'replay.c',
  dependencies: program,
  link_args: ['-Wl,--wrap=g_intern_string', is_guided ? '-fsanitize=fuzzer' : []],
  build_by_default: false,
)
