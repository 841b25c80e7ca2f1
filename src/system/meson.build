core_sources += files(
  'caches.c',
  'cgroup.c',
  'config_file.c',
  'cpu_id.c',
  'cpu_list.c',
  'host.c',
  'kallsyms.c',
  'process.c',
  'sysfs.c',
  'topology.c',
  'tracefs.c',
)
