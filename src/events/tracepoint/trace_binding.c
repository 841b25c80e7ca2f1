#include "events/tracepoint/trace_binding.h"

#include "events/tracepoint/trace_layout.h"
#include "system/tracefs.h"

TraceBinding trace_bind(const TraceSpec *specs, const Tracepoint *tracepoint)
{
    if (!tracepoint)
        return (TraceBinding){0};
    const TraceSpec *spec = specs;
    while (spec->tracepoint && !g_pattern_match_simple(spec->tracepoint, tracepoint->name))
        spec++;
    TraceBinding binding = {.kind = spec->kind,
                            .tracepoint = tracepoint,
                            .tid = tracepoint_field(tracepoint, "common_pid")};
    for (size_t i = 0; i < MOST_BOUND_FIELDS; i++)
        binding.fields[i] = tracepoint_field(tracepoint, spec->fields[i] ?: "");
    return binding;
}

void trace_bind_events(const TraceSpec *specs, const GPtrArray *tracepoints, GArray *bindings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_set_size(bindings, 0);
    FOR_EACH_POINTER(Tracepoint, tracepoint, tracepoints) {
        const TraceBinding binding =
            trace_bind(specs, g_hash_table_add(seen, tracepoint) ? tracepoint : NULL);
        g_array_append_val(bindings, binding);
    }
}

bool trace_bind_live_field(int tracefs, const char *tracepoint, const char *names,
                           TraceField *field)
{
    g_autoptr(GBytes) format = tracefs_read_event_file(tracefs, tracepoint, "format");
    g_autoptr(GArray) common = ARRAY_OF(TraceField), own = ARRAY_OF(TraceField);
    g_auto(Arena) arena = {0};
    trace_layout_read(bytes_view(format), false, &arena,
                      &(TraceFormatLayout){.common = common, .own = own});
    *field = tracepoint_field(&(Tracepoint){.fields = own, .common_fields = common}, names);
    field->name = field->name ? names : NULL; /* the format's copy is freed with the arena */
    return field->name;
}
