is_guided = get_option('c_args').contains('-fsanitize=fuzzer-no-link')
executable(
  'fuzz',
  'targets.c',
  is_guided ? [] : 'replay.c',
  dependencies: program,
  link_args: is_guided ? '-fsanitize=fuzzer' : [],
  build_by_default: false,
)
