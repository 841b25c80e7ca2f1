program_sources += files(
  'kvm.c',
  'vm_exit_text.c',
  'vm_exits.c',
)
