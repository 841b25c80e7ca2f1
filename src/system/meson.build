core_sources += files(
  'bpf_programs.c',
  'cgroup.c',
  'config_file.c',
  'cpu_id.c',
  'cpu_list.c',
  'host.c',
  'kallsyms.c',
  'modules.c',
  'process.c',
  'sysfs.c',
  'topology.c',
  'tracefs.c',
)
