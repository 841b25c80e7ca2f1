project(
  'perch',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'optimization=2', 'debug=true', 'b_lto=true'],
)

cc = meson.get_compiler('c')
for_wheel = get_option('wheel')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPERCH_VERSION="@0@"'.format(meson.project_version()),
  # Nothing of libperch's can be replaced from outside, so its code is as fast as the program's.
  '-fno-semantic-interposition',
  '-Wshadow',
  '-Wformat=2',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  # Tables of options and fields leave out what does not apply.
  '-Wno-missing-field-initializers',
  language: 'c',
)

libraries = [
  dependency('threads'),
  dependency('glib-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('libtraceevent', include_type: 'system'),
  dependency('libzstd'),
  dependency('liblzma'),
  dependency('libdeflate'),
  dependency('jansson'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  cc.find_library('m'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

# Loaded only when they are needed: see base/library.h.
foreach header : ['perfmon/pfmlib_perf_event.h', 'elfutils/debuginfod.h', 'archive.h', 'seccomp.h']
  cc.has_header(header, required: true)
endforeach
# Each minor version of Zydis has its own layout of structures.
zydis = cc.get_define('ZYDIS_VERSION', prefix: '#include <Zydis/Zydis.h>').split('0x')[1]
add_project_arguments(
  '-DZYDIS_LIBRARY="libZydis.so.@0@.@1@"'.format(zydis.substring(0, 4).to_int(), zydis.substring(4, 8).to_int()),
  language: 'c',
)

subdir('src')
public_headers = include_directories('include')
if for_wheel
  libperch = static_library('perch', library_sources, include_directories: public_headers, dependencies: core)
  subdir('python')
  subdir_done()
endif

libperch = shared_library(
  'perch',
  library_sources,
  include_directories: public_headers,
  dependencies: core,
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: '0.1.0',
  install: true,
)
install_headers('include/perch.h')
import('pkgconfig').generate(
  name: 'libperch',
  description: 'Read perf.data files, count events, and receive their records',
  libraries: ['-L${libdir}', '-lperch'],
)

subdir('python')
subdir('web')
subdir('jvmti')

front_libraries = [core, dependency('libprotobuf-c'), dependency('ncursesw', include_type: 'system')]
program = declare_dependency(
  link_with: static_library(
    'program',
    program_sources,
    page_source,
    script_host_source,
    pprof_sources,
    dependencies: front_libraries,
  ),
  dependencies: front_libraries,
)
perch = executable('perch', 'src/cmd/main.c', dependencies: program, install: true)
# With this folder first in PATH, programs that run perf get perch.
install_symlink(
  'perf',
  install_dir: get_option('libexecdir') / 'perch',
  pointing_to: get_option('prefix') / get_option('bindir') / 'perch',
)

if not meson.is_cross_build()
  custom_target(
    output: 'man1',
    command: [perch, 'help', '--man', '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir'),
  )
endif
data = get_option('datadir')
install_subdir('docs', install_dir: data / 'doc/perch', strip_directory: true)
install_subdir('examples', install_dir: data / 'doc/perch')
install_data('completion/perch.bash', install_dir: data / 'bash-completion/completions', rename: 'perch')
install_data('completion/perch.fish', install_dir: data / 'fish/vendor_completions.d')
install_data(
  'completion/perch.zsh',
  install_dir: data / 'zsh' / (get_option('prefix') == '/usr' ? 'vendor-completions' : 'site-functions'),
  rename: '_perch',
)

if is_variable('agent_sources')
  shared_library(
    'perch-jvmti',
    agent_sources,
    c_args: agent_arguments,
    include_directories: 'src',
    gnu_symbol_visibility: 'hidden',
    install: true,
  )
endif
foreach example : ['count', 'read', 'watch']
  executable(
    'example-' + example,
    'examples' / example + '.c',
    include_directories: public_headers,
    link_with: libperch,
  )
endforeach
subdir('tests/fuzz')
subdir('tests/unit')
