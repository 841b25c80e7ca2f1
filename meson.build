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
foreach header : ['perfmon/pfmlib_perf_event.h', 'elfutils/debuginfod.h', 'archive.h']
  cc.has_header(header, required: true)
endforeach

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
