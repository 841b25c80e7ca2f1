# Every command, in the order of `perch help`. Each is a folder that defines command_NAME.
commands = [
  'run',
  'record',
  'report',
  'top',
  'annotate',
  'script',
  'diff',
  'data',
  'stat',
  'iostat',
  'trace',
  'ftrace',
  'probe',
  'sched',
  'timechart',
  'kwork',
  'lock',
  'kmem',
  'kvm',
  'mem',
  'c2c',
  'daemon',
  'bench',
  'list',
  'test',
  'evlist',
  'kallsyms',
  'buildid_list',
  'buildid_cache',
  'archive',
  'inject',
  'config',
  'check',
  'version',
  'help',
]

calls = []
foreach name : commands
  subdir(name)
  calls += 'X(@0@)'.format(name)
endforeach
configure_file(output: 'command_names.h', configuration: {'FOR_EACH_COMMAND(X)': ' '.join(calls)})
program_sources += files('commands.c')
