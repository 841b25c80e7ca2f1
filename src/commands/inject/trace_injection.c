#include "commands/inject/trace_injection.h"

#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"

bool trace_injection_init(TraceInjection *injection, const Header *header, bool strips,
                          GError **error)
{
    *injection = (TraceInjection){.events = POINTERS_FREED_BY(g_free)};
    /* Samples of different layouts can share a file only if all start with their ids. */
    bool can_share = true, has_other_samples = false;
    FOR_EACH_POINTER(Event, event, header->events) {
        can_share &= (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER) != 0;
        has_other_samples |=
            !event->is_synthesized && !event->is_traced && !attr_is_dummy(&event->attr);
    }
    if (!can_share && has_other_samples && !strips)
        return fail(error, ERROR_UNSUPPORTED,
                    "its own samples cannot be in one file with the trace's (--strip drops them)");
    injection->keeps_only_synthesized = strips || !can_share;
    FOR_EACH_POINTER(Event, event, header->events) {
        if (injection->keeps_only_synthesized && !event->is_synthesized)
            continue;
        Event *copy = g_memdup2(event, sizeof *event);
        if (injection->keeps_only_synthesized)
            copy->index = copy->leader = injection->events->len;
        g_ptr_array_add(injection->events, copy);
    }
    return injection->events->len ||
           fail(error, ERROR_INVALID, "--itrace names no samples, so there would be no events");
}

void trace_injection_clear(TraceInjection *injection)
{
    g_clear_pointer(&injection->events, g_ptr_array_unref);
}

static bool describes_trace(u32 type)
{
    return type == RECORD_AUXTRACE || type == RECORD_AUXTRACE_INFO || type == PERF_RECORD_AUX ||
           type == RECORD_AUX_OUTPUT_HW_ID;
}

/* True of a record that names one of the events by its id. */
static bool is_about_an_event(u32 type)
{
    return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_READ || type == PERF_RECORD_THROTTLE ||
           type == PERF_RECORD_UNTHROTTLE || type == PERF_RECORD_ITRACE_START ||
           type == RECORD_ID_INDEX || type == RECORD_EVENT_UPDATE;
}

static bool is_orphan(const TraceInjection *injection, const Worker *worker)
{
    return injection->keeps_only_synthesized && !worker->event->is_synthesized;
}

bool trace_injection_drops(const TraceInjection *injection, const Worker *worker)
{
    const u32 type = worker->current->record.type;
    return describes_trace(type) || (is_orphan(injection, worker) && is_about_an_event(type));
}

void trace_injection_pack(const TraceInjection *injection, const Worker *worker, GByteArray *out)
{
    const Record *record = &worker->current->record;
    if (trace_injection_drops(injection, worker))
        return;
    if (!is_orphan(injection, worker) || record->type >= RECORD_ATTR)
        return pack_bytes(out, record->bytes, record->size);
    const Cursor body = record_body(record);
    const size_t size = saturating_subtract(cursor_left(&body), sample_trailer_size(worker->event));
    const Event *first = injection->events->pdata[0];
    if (RECORD_HEADER_SIZE + size + sample_trailer_size(first) + sizeof(u64) > RECORD_MAX_SIZE)
        return;
    const size_t start = pack_record_start(out, record->type, record->misc);
    pack_bytes(out, body.at, size);
    sample_pack_trailer(out, first, &worker->sample);
    pack_record_end(out, start, NULL);
}
