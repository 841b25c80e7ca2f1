#include "ui/export/ctf/ctf_events.h"

#include "arch/arch.h"

typedef struct {
    unsigned size;
    char style; /* 'u'nsigned, 's'igned, or he'x'adecimal */
} Integer;

#define MEMBER(name, bits, member, style)     \
    {                                         \
        name, bits, offsetof(Sample, member), \
        {                                     \
            sizeof((Sample){0}.member), style \
        }                                     \
    }

static const struct SampleMember {
    const char *name;
    u64 recorded_by;
    size_t offset;
    Integer type;
} sample_members[] = {
    MEMBER("perf_ip", PERF_SAMPLE_IP, ip, 'x'),
    MEMBER("perf_tid", PERF_SAMPLE_TID, tid, 's'),
    MEMBER("perf_pid", PERF_SAMPLE_TID, pid, 's'),
    MEMBER("perf_id", PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER, id, 'u'),
    MEMBER("perf_period", UINT64_MAX, period, 'u'),
    MEMBER("perf_addr", PERF_SAMPLE_ADDR, address, 'x'),
    MEMBER("perf_weight", PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, weight, 'u'),
    MEMBER("perf_data_src", PERF_SAMPLE_DATA_SRC, data_source, 'u'),
    MEMBER("perf_transaction", PERF_SAMPLE_TRANSACTION, transaction, 'u'),
    {0},
};

static const Integer member_types[] = {
    [MEMBER_ID] = {4, 's'}, [MEMBER_NUMBER] = {8, 'u'}, [MEMBER_ADDRESS] = {8, 'x'}};

/* A format does not say how long an array's elements are. Unknown ones are shown as bytes. */
static unsigned element_size(const TraceField *field, const Session *session)
{
    const Arch *arch = arch_named(session->machine, false);
    const char *type = field->type;
    if (strstr(type, "struct ") && !strchr(type, '*'))
        return 1;
    if (strchr(type, '*') || (strstr(type, "long") && !strstr(type, "long long")))
        return arch ? arch->word_size : 1;
    return strstr(type, "64") || strstr(type, "long")              ? 8
           : strstr(type, "16") || strstr(type, "short")           ? 2
           : strstr(type, "32") || text_list_has(type, " ", "int") ? 4
                                                                   : 1;
}

static Integer integer_of(const TraceField *field, const Session *session)
{
    Integer type = {.size =
                        trace_field_is_number(field) ? field->size : element_size(field, session),
                    .style = 'u'};
    if (!trace_field_is_number(field) && !field->is_dynamic && field->size % type.size)
        type.size = 1;
    if (field->is_address)
        type.style = 'x';
    else if (field->is_signed)
        type.style = 's';
    return type;
}

static void put_string(GString *out, Bytes text)
{
    g_autofree char *valid = g_utf8_make_valid((const char *)text.data, (gssize)text.size);
    text_bytes(out, valid, strlen(valid) + 1);
}

static void put_sequence(GString *out, Bytes bytes, unsigned size, bool swap)
{
    ctf_put(out, bytes.size / size, sizeof(u32));
    for (size_t at = 0; at + size <= bytes.size; at += size)
        ctf_put(out, load_unsigned(bytes.data + at, size, swap), size);
}

static void put_trace_fields(const GArray *fields, const Worker *worker, GString *out)
{
    const Bytes raw = worker->sample.raw;
    FOR_EACH(TraceField, field, fields) {
        if (trace_field_is_number(field))
            ctf_put(out, trace_field_number(field, raw), field->size);
        else if (field->is_text)
            put_string(out, trace_field_text(field, raw));
        else
            put_sequence(out, trace_field_bytes(field, raw),
                         integer_of(field, worker->session).size, field->swap);
    }
}

void ctf_sample_write(const Worker *worker, const Stack *stack, GString *out)
{
    const Attr *attr = &worker->event->attr;
    for (const struct SampleMember *member = sample_members; member->name; member++)
        if (attr->sample_type & member->recorded_by)
            ctf_put(out,
                    load_unsigned((const u8 *)&worker->sample + member->offset, member->type.size,
                                  false),
                    member->type.size);
    if (attr_has_stacks(attr))
        put_sequence(out, bytes_of(stack->addresses, stack->depth * sizeof(u64)), sizeof(u64),
                     false);
    if (worker->event != worker->current->event)
        return;
    const Tracepoint *tracepoint = session_tracepoint(worker->session, worker->event->index);
    if (tracepoint) {
        put_trace_fields(tracepoint->common_fields, worker, out);
        put_trace_fields(tracepoint->fields, worker, out);
    } else if (attr->sample_type & PERF_SAMPLE_RAW) {
        put_sequence(out, worker->sample.raw, 1, false);
    }
}

void ctf_side_band_write(const SideBandLayout *layout, const SideBandValues *values, GString *out)
{
    for (size_t i = 0; layout->members[i].name; i++) {
        const MemberKind kind = layout->members[i].kind;
        if (kind == MEMBER_TEXT)
            put_string(out, bytes_of_string(values->text));
        else
            ctf_put(out, (u64)values->numbers[i], member_types[kind].size);
    }
}

void ctf_types_declare(GString *out)
{
    for (const char *style = "usx"; *style; style++)
        for (unsigned bits = 8; bits <= 64; bits *= 2)
            g_string_append_printf(
                out,
                "typealias integer { size = %u; align = 8; signed = %d; base = %d; } := %c%u;\n",
                bits, *style == 's', *style == 'x' ? 16 : 10, *style, bits);
}

void ctf_literal_write(const char *untrusted, GString *out)
{
    g_autofree char *text = text_dup_printable(untrusted);
    text_char(out, '"');
    for (const char *at = text; *at; at++) {
        text_repeat(out, '\\', *at == '"' || *at == '\\');
        text_char(out, *at);
    }
    text_char(out, '"');
}

/* The fields of one event. */
typedef struct {
    GString *out;
    GHashTable *names;
} Fields;

/* Readers drop the underscore, which keeps a name from being taken for a keyword. A tracepoint's
 * names have only the characters of an identifier, but may repeat others. */
static const char *take_name(const Fields *fields, const char *name)
{
    char *own = g_strconcat("_", name, NULL);
    for (unsigned number = g_hash_table_size(fields->names);
         g_hash_table_contains(fields->names, own); number++) {
        g_free(own);
        own = g_strdup_printf("_%s_%u", name, number);
    }
    g_hash_table_add(fields->names, own);
    return own;
}

static void declare_integer(const Fields *fields, const char *name, Integer type)
{
    g_string_append_printf(fields->out, "\t\t%c%u %s;\n", type.style, 8 * type.size,
                           take_name(fields, name));
}

static void declare_string(const Fields *fields, const char *name)
{
    g_string_append_printf(fields->out, "\t\tstring %s;\n", take_name(fields, name));
}

static void declare_sequence(const Fields *fields, const char *name, Integer type)
{
    g_autofree char *wanted = g_strconcat(name, "_size", NULL);
    const char *length = take_name(fields, wanted);
    g_string_append_printf(fields->out, "\t\tu32 %s;\n\t\t%c%u %s[%s];\n", length, type.style,
                           8 * type.size, take_name(fields, name), length);
}

static void declare_trace_fields(const Fields *fields, const GArray *list, const Session *session)
{
    FOR_EACH(TraceField, field, list) {
        if (trace_field_is_number(field))
            declare_integer(fields, field->name, integer_of(field, session));
        else if (field->is_text)
            declare_string(fields, field->name);
        else
            declare_sequence(fields, field->name, integer_of(field, session));
    }
}

static void declare_sample(const Fields *fields, const Session *session, const Event *event,
                           bool is_read_by_leader)
{
    for (const struct SampleMember *member = sample_members; member->name; member++)
        if (event->attr.sample_type & member->recorded_by)
            declare_integer(fields, member->name, member->type);
    if (attr_has_stacks(&event->attr))
        declare_sequence(fields, "perf_callchain", (Integer){.size = 8, .style = 'x'});
    if (is_read_by_leader)
        return;
    const Tracepoint *tracepoint = session_tracepoint(session, event->index);
    if (tracepoint) {
        declare_trace_fields(fields, tracepoint->common_fields, session);
        declare_trace_fields(fields, tracepoint->fields, session);
    } else if (event->attr.sample_type & PERF_SAMPLE_RAW) {
        declare_sequence(fields, "raw_data", (Integer){.size = 1, .style = 'x'});
    }
}

static void declare_side_band(const Fields *fields, const SideBandLayout *layout)
{
    for (const struct RecordMember *member = layout->members; member->name; member++) {
        if (member->kind == MEMBER_TEXT)
            declare_string(fields, member->name);
        else
            declare_integer(fields, member->name, member_types[member->kind]);
    }
}

void ctf_event_declare(const Session *session, u32 id, GString *out)
{
    const Event *event =
        id >= FIRST_SAMPLE_ID ? session->header->events->pdata[(id - FIRST_SAMPLE_ID) / 2] : NULL;
    g_autofree char *name =
        event ? g_strdup(event->name) : g_strconcat("perf_", side_band_layouts[id].name, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Fields fields = {.out = out, .names = names};
    g_string_append_printf(out, "\nevent {\n\tid = %u;\n\tname = ", id);
    ctf_literal_write(name, out);
    text_add(out, ";\n\tfields := struct {\n");
    if (event)
        declare_sample(&fields, session, event, id != ctf_sample_id(event, false));
    else
        declare_side_band(&fields, &side_band_layouts[id]);
    text_add(out, "\t};\n};\n");
}
