project(
  'perch',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'optimization=2', 'debug=true', 'b_lto=true'],
)

cc = meson.get_compiler('c')
for_wheel = get_option('wheel')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPERCH_VERSION="@0@"'.format(meson.project_version()),
  # The oldest GLib that perch builds with. The compiler warns of anything newer.
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68',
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
# By default gcc zeroes a struct with "rep stos", which takes longer to start than a sample to count.
if get_option('b_sanitize') == 'none'
  add_project_arguments(cc.get_supported_arguments('-mstringop-strategy=libcall'), language: 'c')
endif

# Debian keeps demangle.h in this folder, and Fedora in the one above.
iberty_headers = ['-idirafter', meson.get_external_property('sys_root', '') + '/usr/include/libiberty']
traceevent = dependency('libtraceevent', include_type: 'system')
libraries = [
  dependency('threads'),
  dependency('glib-2.0', version: '>= 2.68', include_type: 'system'),
  dependency('libelf'),
  dependency('libdw', version: '>= 0.186'),
  traceevent,
  dependency('libzstd'),
  dependency('liblzma'),
  dependency('jansson'),
  dependency('libxxhash', version: '>= 0.8').partial_dependency(compile_args: true),
  cc.find_library('m'),
  # These two may come without a file for pkg-config.
  cc.find_library('deflate', has_headers: 'libdeflate.h'),
  declare_dependency(
    dependencies: cc.find_library('iberty', has_headers: 'demangle.h', header_args: iberty_headers),
    compile_args: iberty_headers,
  ),
]

# Loaded only when they are needed: see base/library.h.
foreach header : ['perfmon/pfmlib_perf_event.h', 'elfutils/debuginfod.h', 'archive.h', 'seccomp.h']
  cc.has_header(header, required: true)
endforeach

# Zydis 3 has another interface. A later one must be loaded by its own soname, as structures differ.
zydis_library = 'NULL'
if cc.has_header_symbol('Zydis/Zydis.h', 'ZydisDecoderDecodeFull', required: get_option('zydis'))
  # The compiler looks in /usr/local for headers, but not for libraries.
  path = run_command(cc.cmd_array(), '-print-file-name=libZydis.so', check: true).stdout().strip()
  paths = [path, '/usr/local/lib/libZydis.so', '/usr/local/lib64/libZydis.so']
  tags = run_command('readelf', '--dynamic', paths, check: false, env: {'LC_ALL': 'C'}).stdout()
  if tags.contains('soname: [')
    zydis_library = '"@0@"'.format(tags.split('soname: [')[1].split(']')[0])
  endif
endif
has_zydis = zydis_library != 'NULL'
assert(has_zydis or not get_option('zydis').enabled(), 'Zydis must be a shared library')
add_project_arguments(
  '-DHAS_ZYDIS=@0@'.format(has_zydis.to_int()),
  '-DZYDIS_LIBRARY=' + zydis_library,
  '-DHAS_TEP_LOG_LEVEL=@0@'.format(traceevent.version().version_compare('>= 1.3').to_int()),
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
subdir('perl')
subdir('web')
subdir('jvmti')

front_libraries = [core, dependency('libprotobuf-c'), dependency('ncursesw', include_type: 'system')]
program = declare_dependency(
  link_with: static_library(
    'program',
    program_sources,
    page_source,
    python_host_source,
    perl_host_source,
    pprof_sources,
    dependencies: front_libraries,
  ),
  dependencies: front_libraries,
)
perch = executable('perch', 'src/commands/main.c', dependencies: program, install: true)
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
is_debians = get_option('prefix') == '/usr' and import('fs').exists('/etc/debian_version')
install_data(
  'completion/perch.zsh',
  install_dir: data / 'zsh' / (is_debians ? 'vendor-completions' : 'site-functions'),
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
