#include "events/tracepoint/trace_page.h"

#include "base/file/file.h"

#include <traceevent/kbuffer.h>

unsigned trace_page_long_size(int tracefs)
{
    g_autofree char *header = file_read_text(tracefs, "events/header_page");
    const char *commit = strstr(header ?: "", " commit;"), *size = strstr(commit ?: "", "size:");
    return size ? (unsigned)g_ascii_strtoull(size + strlen("size:"), NULL, 10) : sizeof(long);
}

void trace_page_visit(void *page, unsigned long_size, TraceEventVisitor *visit, void *context)
{
    struct kbuffer *reader =
        kbuffer_alloc(long_size == sizeof(u64) ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
                      HOST_IS_BIG_ENDIAN ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
    if (!reader)
        g_error("failed to allocate a kbuffer");
    kbuffer_load_subbuffer(reader, page);
    if (kbuffer_missed_events(reader))
        visit(context, kbuffer_timestamp(reader), (Bytes){0});
    unsigned long long time;
    for (void *raw = kbuffer_read_event(reader, &time); raw;
         raw = kbuffer_next_event(reader, &time))
        visit(context, time, bytes_of(raw, (size_t)kbuffer_event_size(reader)));
    kbuffer_free(reader);
}
