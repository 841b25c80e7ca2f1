program_sources += files(
  'access_dump.c',
  'report.c',
  'report_answers.c',
  'report_browser.c',
  'report_page.c',
  'report_print.c',
  'report_words.c',
  'task_list.c',
  'task_list_text.c',
  'thread_counts.c',
)
