core_sources += files(
  'call_stack.c',
  'flow.c',
  'format.c',
  'hwtrace.c',
  'itrace_options.c',
  'part.c',
  'part_queue.c',
  'segment_queue.c',
  'synthesis.c',
  'synthesized_events.c',
  'traced_code.c',
  'traced_threads.c',
  'unavailable.c',
)

# Both are loaded only when they are needed: see base/library.h.
has_libipt = cc.has_header_symbol('intel-pt.h', 'ptev_ptwrite', required: get_option('libipt'))
has_opencsd = cc.has_header_symbol(
  'opencsd/c_api/opencsd_c_api.h',
  'OCSD_PROTOCOL_ETE',
  required: get_option('opencsd'),
)
add_project_arguments(
  '-DHAS_LIBIPT=@0@'.format(has_libipt.to_int()),
  '-DHAS_OPENCSD=@0@'.format(has_opencsd.to_int()),
  language: 'c',
)
if has_libipt
  core_sources += files(
    'pt/pt_blocks.c',
    'pt/pt_decode.c',
    'pt/pt_segments.c',
    'pt/pt_trace.c',
    'pt/pt_walk.c',
  )
endif
if has_opencsd
  core_sources += files('etm/etm_decode.c', 'etm/etm_segments.c', 'etm/etm_trace.c')
endif
