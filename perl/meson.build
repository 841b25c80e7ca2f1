# What `script -s` runs in Perl. It is built into the program, so it needs no installing.
perl_host_source = custom_target(
  # Each comes after those that it uses.
  input: files(
    'Perf/Trace/Context.pm',
    'Perf/Trace/Core.pm',
    'Perf/Trace/Util.pm',
    'Perch/Array.pm',
    'Perch/Messages.pm',
    'Perch/Dispatch.pm',
    'Perch/Starter.pm',
    'Perch/Host.pm',
  ),
  output: 'perl_host.c',
  command: [find_program('python3'), files('../scripts/embed_archive.py'), '@OUTPUT@', '@INPUT@'],
)
