page_source = custom_target(
  input: 'page.html',
  output: 'page.c',
  depend_files: files(),
  command: [find_program('python3'), files('../scripts/embed_page.py'), '@INPUT@', '@OUTPUT@'],
)
