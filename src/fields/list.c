#include "fields/list.h"

#include "base/error.h"

u32 field_list_find(const GArray *list, const Field *field)
{
    u32 index = 0;
    FOR_EACH(Field, other, list) {
        if (str_equal(other->name, field->name) && other->trace_field == field->trace_field &&
            other->event == field->event)
            break;
        index++;
    }
    return index;
}

void field_list_add(GArray *list, const Field *field)
{
    if (!field_list_has(list, field))
        g_array_append_vals(list, field, 1);
}

FIELD_WRITER(write_trace_field)
{
    if (input->context->event == field->event)
        tracepoint_print_field(input->tracepoint, field->trace_field, input->raw, out);
}

FIELD_WRITER(write_raw_trace_field)
{
    if (input->context->event == field->event)
        trace_field_print(field->trace_field, input->raw, out);
}

/* An event is picked by part of its name, or by "%N", counting from 1. */
static bool is_picked(const Event *event, const char *pattern)
{
    if (pattern[0] == '%')
        return g_ascii_strtoull(pattern + 1, NULL, 10) == event->index + 1;
    return strstr(event->name, pattern);
}

/* "[EVENT.]FIELD[/raw]", where the field may be "*". False if no event has it. */
static bool add_trace_fields(GArray *list, const char *text, const FieldScope *scope)
{
    bool is_raw = g_str_has_suffix(text, "/raw");
    g_autofree char *pattern = g_strndup(text, strlen(text) - (is_raw ? strlen("/raw") : 0));
    char *dot = strrchr(pattern, '.');
    const char *name = dot ? dot + 1 : pattern;
    bool wants_all = str_equal(name, "*") || str_equal(name, "trace_fields");
    if (dot)
        *dot = '\0';

    bool is_found = false;
    FOR_EACH_POINTER(Event, event, scope->events) {
        const Tracepoint *tracepoint = scope->tracepoints->pdata[event->index];
        if (!tracepoint || (dot && !is_picked(event, pattern)))
            continue;
        FOR_EACH(TraceField, trace_field, tracepoint->fields) {
            if (!wants_all && !str_equal(trace_field->name, name))
                continue;
            const Field field = {
                .name = trace_field->name,
                .header = trace_field->name,
                .needs = NEEDS_RAW,
                .is_right_aligned = true,
                .write = is_raw || scope->is_raw ? write_raw_trace_field : write_trace_field,
                .trace_field = trace_field,
                .event = event->index,
            };
            field_list_add(list, &field);
            is_found = true;
        }
    }
    return is_found;
}

static bool fail_unknown_key(const char *name, GError **error)
{
    static const char *const refused[][2] = {
        {"simd", "perch does not take vector operations from Arm SPE (annotate shows them)"},
        {"ipc_null", "it is an empty column (use ipc_lbr, with record -b)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (str_equal(name, refused[i][0]))
            return fail(error, ERROR_UNSUPPORTED, "the key '%s' is not supported: %s", name,
                        refused[i][1]);
    g_autofree char *known = field_names(FIELD_IN_REPORT);
    return fail(error, ERROR_INVALID,
                "unknown key '%s'. The keys are %s, trace_fields, and the fields of recorded "
                "tracepoints",
                name, known);
}

bool field_list_parse(GArray *list, const char *text, const FieldScope *scope, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(text, ", ", -1);
    for (char **name = names; *name; name++) {
        const Field *field = field_find(*name, FIELD_IN_REPORT);
        /* A tracepoint's own "id", "ip" or "latency" hides that key, and any abbreviated one. */
        bool is_reserved = field && !field_is_plain_key(field) && !field->yields_to_tracepoint &&
                           str_equal(field->name, *name);
        if (!**name || (!is_reserved && add_trace_fields(list, *name, scope)))
            continue;
        if (!field)
            return fail_unknown_key(*name, error);
        if (field_is_plain_key(field) && !field->made_from &&
            !field_require_recorded(field->name, scope->events, error))
            return false;
        const Field key = field_as_key(field);
        field_list_add(list, &key);
    }
    return true;
}

GPtrArray *field_numbers_parse(const char *text, const GPtrArray *events, GError **error)
{
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();
    g_auto(GStrv) names = g_strsplit_set(text ?: "", ", ", -1);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        const Field *field = field_require_recorded(*name, events, error);
        if (!field)
            return NULL;
        if (!g_ptr_array_find(numbers, field, NULL))
            g_ptr_array_add(numbers, (void *)field);
    }
    return g_steal_pointer(&numbers);
}
