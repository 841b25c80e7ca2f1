core_sources += files(
  'arena.c',
  'build_id.c',
  'error.c',
  'intern.c',
  'key_list.c',
  'path_tails.c',
  'quantity.c',
  'shared_table.c',
  'sort.c',
  'suggestion.c',
  'text.c',
  'file/file.c',
  'file/output_file.c',
  'file/output_target.c',
  'file/untrusted_file.c',
  'os/cleanup_process.c',
  'os/memory.c',
  'os/resources.c',
  'os/thread.c',
  'os/thread_pool.c',
  'os/turns.c',
  'ranges/file_range.c',
  'ranges/range_index.c',
  'ranges/range_overlay.c',
)
program_sources += files('file/file_mapped.c')
copied_files_source = files('file/file_copied.c')
library_sources += copied_files_source
