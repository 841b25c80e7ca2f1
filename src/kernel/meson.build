core_sources += files(
  'clock.c',
  'concession.c',
  'counters.c',
  'obstacle.c',
  'opening.c',
  'priority.c',
  'ring.c',
  'ring_set.c',
  'signals.c',
  'syscall.c',
  'target.c',
  'workload.c',
)
