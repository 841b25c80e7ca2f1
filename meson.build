project(
  'perch',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'optimization=2', 'debug=true', 'b_lto=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPERCH_VERSION="@0@"'.format(meson.project_version()),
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
  dependency('libprotobuf-c'),
  dependency('ncursesw', include_type: 'system'),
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

subdir('web')
subdir('src')
subdir('jvmti')

executable('perch', command_sources, dependencies: core, install: true)
if is_variable('agent_sources')
  shared_module(
    'perch-jvmti',
    agent_sources,
    c_args: agent_arguments,
    include_directories: 'src',
    gnu_symbol_visibility: 'hidden',
    install: true,
  )
endif
subdir('tests/unit')
