# The agent is built wherever there is a JDK. It links nothing but libc.
javac = find_program('javac', required: false)
if not javac.found() or meson.is_cross_build()
  subdir_done()
endif

jdk = run_command('realpath', javac.full_path(), check: true).stdout().strip()
headers = import('fs').parent(import('fs').parent(jdk)) / 'include'
if not import('fs').exists(headers / 'jvmticmlr.h')
  subdir_done()
endif

agent_sources = files('agent.c', 'dump.c', 'lines.c', 'method.c')
agent_arguments = ['-isystem', headers, '-isystem', headers / 'linux']
