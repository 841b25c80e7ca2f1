core_sources += files(
  'arena.c',
  'build_id.c',
  'error.c',
  'file.c',
  'file_range.c',
  'intern.c',
  'key_list.c',
  'nearest.c',
  'orphan.c',
  'output_file.c',
  'output_target.c',
  'overlay.c',
  'path_tails.c',
  'pool.c',
  'quantity.c',
  'range_index.c',
  'resources.c',
  'suspect_file.c',
  'text.c',
  'thread.c',
)
program_sources += files('file_mapped.c')
copied_files_source = files('file_copied.c')
library_sources += copied_files_source
