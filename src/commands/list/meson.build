program_sources += files(
  'list.c',
  'listing_text.c',
)
