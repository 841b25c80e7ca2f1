program_sources += files(
  'event_search.c',
  'list.c',
  'listing_text.c',
)
