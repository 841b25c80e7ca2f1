#include "commands/script/languages/python_events.h"

#include "events/syscalls/syscall_table.h"
#include "events/tracepoint/trace_symbolic.h"
#include "fields/field.h"
#include "ui/json_text.h"

static json_t *symbolic_tables(const Tracepoint *tracepoint)
{
    json_t *list = json_array();
    g_autoptr(GArray) tables = tracepoint ? trace_symbolic_of(tracepoint) : ARRAY_OF(TraceSymbolic);
    FOR_EACH(TraceSymbolic, table, tables) {
        json_t *words = json_array();
        FOR_EACH(TraceSymbol, word, table->words)
            json_array_append_new(
                words, json_pack("[oo]", json_untrusted(word->value), json_untrusted(word->word)));
        json_array_append_new(
            list,
            json_pack("[ooo]", json_untrusted(table->field),
                      table->separator ? json_untrusted(table->separator) : json_null(), words));
    }
    return list;
}

static json_t *recorded_numbers(const Attr *attr)
{
    json_t *names = json_array();
    FOR_EACH_FIELD(field)
        if (field_is_number(field) && field_is_recorded(field, attr))
            json_array_append_new(names, json_string(field->name));
    return names;
}

void python_events_write(const Session *session, GString *out)
{
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Tracepoint *tracepoint = session_tracepoint(session, event->index);
        const Attr attr = attr_encode(&event->attr);
        json_t *fields = json_array();
        if (tracepoint)
            FOR_EACH(TraceField, field, tracepoint->fields)
                json_array_append_new(fields, json_untrusted(field->name));
        json_text_add(out, "[\"event\"");
        json_text_count(out, event->index);
        json_text_value(out, json_untrusted(event->name));
        json_text_hex(out, bytes_of(&attr, attr.size));
        json_text_value(out, tracepoint ? json_untrusted(tracepoint->name) : json_null());
        json_text_value(out, fields);
        json_text_value(out, recorded_numbers(&event->attr));
        json_text_value(out, symbolic_tables(tracepoint));
        text_char(out, ']');
    }
}

void python_syscalls_write(const Session *session, GString *out)
{
    g_autoptr(SyscallTable) table = syscall_table_new(session->machine, false);
    json_t *names = json_array();
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(table, number);
        json_array_append_new(names, g_str_has_prefix(syscall->name, "syscall_")
                                         ? json_null()
                                         : json_string(syscall->name));
    }
    json_text_value(out, json_pack("[so]", "syscalls", names));
}
