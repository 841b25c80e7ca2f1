# What `script -s` runs in Python. It is built into the program, so it needs no installing.
host = files(
  'script/Core.py',
  'script/EventClass.py',
  'script/Util.py',
  'script/__main__.py',
  'script/perch_calls.py',
  'script/perch_database.py',
  'script/perch_dispatch.py',
  'script/perch_recording.py',
  'script/perch_starter.py',
  'script/perf_trace_context.py',
)
if not for_wheel
  python_host_source = custom_target(
    input: host,
    output: 'python_host.c',
    command: [find_program('python3'), files('../scripts/embed_archive.py'), '@OUTPUT@', '@INPUT@'],
  )
endif

wanted = get_option('python').disable_auto_if(meson.is_cross_build())
python = import('python').find_installation(required: for_wheel ? true : wanted)
if not python.found() or wanted.require(
  python.language_version().version_compare('>= 3.10'),
  error_message: 'the package needs Python 3.10',
).disabled()
  subdir_done()
endif
python_headers = python.dependency(required: for_wheel ? true : wanted, include_type: 'system')
if not python_headers.found()
  subdir_done()
endif

# Debian's Python looks in folders of its own, under /usr and /usr/local.
prefix = get_option('prefix')
package = for_wheel ? python.get_install_dir(pure: false, subdir: 'perch') : run_command(
  python,
  '-c',
  '''import site, sys, sysconfig
own = [path for path in site.getsitepackages() if path.startswith(sys.argv[1] + "/lib/")]
print(own[0] if own else sysconfig.get_path("platlib", "posix_prefix", {"platbase": sys.argv[1]}))''',
  prefix,
  check: true,
).stdout().strip() / 'perch'

install_data(
  'perch/__init__.py',
  'perch/_counting.py',
  'perch/_errors.py',
  'perch/_native.pyi',
  'perch/_perf_constants.py',
  'perch/_perf_records.py',
  'perch/_recording.py',
  'perch/perf.py',
  'perch/py.typed',
  install_dir: package,
)
shared_module(
  '_native',
  files('native/columns.c', 'native/live.c', 'native/module.c', 'native/recording.c'),
  name_prefix: '',
  name_suffix: 'abi3.so',
  include_directories: public_headers,
  dependencies: python_headers.partial_dependency(compile_args: true, includes: true),
  link_with: libperch,
  link_args: '-Wl,--exclude-libs,ALL',
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: package,
  install_rpath: for_wheel or prefix == '/usr' ? '' : prefix / get_option('libdir'),
)
