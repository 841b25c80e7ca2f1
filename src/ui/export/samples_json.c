#include "ui/export/samples_json.h"

#include "engine/driver.h"
#include "ui/command_text.h"
#include "ui/json_text.h"

typedef struct {
    const Location *location;
    const char *text; /* its members after "ip" */
} FrameMembers;

/* What each worker writes with. Names are turned into JSON once. */
typedef struct {
    GString *out;
    InternTable *frames, *strings;
    Arena arena;
    Frame stack[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
} Desk;

typedef struct {
    Session *session;
    const Filter *filter;
    Terminal *terminal;
    Desk *desks;
    GString *opening; /* waits for the first sample */
} Converter;

static void write_key(GString *out, int depth, const char *key)
{
    text_add(out, out->len && out->str[out->len - 1] == '{' ? "\n" : ",\n");
    text_repeat(out, '\t', depth);
    text_char(out, '"');
    text_add(out, key);
    text_add(out, "\": ");
}

/* JSON lets DEL and the C1 controls through, which a terminal would act on. */
static void write_string(GString *out, const char *text)
{
    g_autoptr(GString) json = g_string_new(NULL);
    json_text_value(json, json_untrusted(text));
    for (const char *at = json->str; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (g_unichar_iscntrl(c))
            g_string_append_printf(out, "\\u%04X", c);
        else
            g_string_append_unichar(out, c);
    }
}

static void write_known_string(Desk *desk, const char *text)
{
    const char **json = intern(desk->strings, text, strlen(text));
    if (*json) {
        text_add(desk->out, *json);
        return;
    }
    const size_t start = desk->out->len;
    write_string(desk->out, text);
    *json = arena_string(&desk->arena, desk->out->str + start, desk->out->len - start);
}

static const FrameMembers *members_of(Desk *desk, const Catalog *catalog, Frame frame)
{
    FrameMembers *members = intern(desk->frames, &frame, sizeof frame);
    if (G_LIKELY(members->location))
        return members;
    const Location *location = frame_locate(&frame, catalog);
    const Symbol *function = location_sampled_function(location);
    g_autoptr(GString) text = g_string_new(NULL);
    if (function) {
        write_key(text, 5, "symbol");
        write_string(text, function->name);
        write_key(text, 5, "dso");
        write_string(text, location->binary->short_name);
    }
    *members = (FrameMembers){location, arena_string(&desk->arena, text->str, text->len)};
    return members;
}

static void write_chain(Desk *desk, Worker *worker)
{
    GString *out = desk->out;
    Stack stack = {desk->stack, desk->addresses, .limit = 1};
    if (attr_has_stacks(&worker->delivery->event->attr))
        stack = worker_stack(worker, desk->stack, desk->addresses);
    else
        stack_push(&stack, worker_sample_frame(worker), worker->sample.ip);
    worker->stats.cut_stacks += stack.cut != CUT_NONE;
    write_key(out, 3, "callchain");
    for (u32 i = 0; i < stack.depth; i++) {
        text_add(out, i ? ",\n\t\t\t\t{" : "[\n\t\t\t\t{");
        text_add(out, "\n\t\t\t\t\t\"ip\": \"0x");
        text_hex(out, stack.addresses[i], 0);
        text_char(out, '"');
        text_add(out, members_of(desk, worker->session->catalog, stack.frames[i])->text);
        text_add(out, "\n\t\t\t\t}");
    }
    text_add(out, "\n\t\t\t]");
}

static void write_trace_fields(Desk *desk, const Tracepoint *tracepoint, Bytes raw)
{
    g_autoptr(GString) value = g_string_new(NULL);
    FOR_EACH(TraceField, field, tracepoint->fields) {
        text_add(desk->out, ",\n\t\t\t");
        write_known_string(desk, field->name);
        text_add(desk->out, ": ");
        trace_field_print(field, raw, g_string_truncate(value, 0));
        write_string(desk->out, value->str);
    }
}

static void write_number(GString *out, int depth, const char *key, i64 number)
{
    write_key(out, depth, key);
    text_signed(out, number, 0);
}

/* perf writes a tracepoint's "pid" after the sample's, and readers keep only the later one. */
static const char *unshadowed(const Tracepoint *tracepoint, const char *prefixed_key)
{
    const char *key = prefixed_key + strlen("sample_");
    if (tracepoint)
        FOR_EACH(TraceField, field, tracepoint->fields)
            if (str_equal(field->name, key))
                return prefixed_key;
    return key;
}

static void visit(void *context, Worker *worker)
{
    const Converter *converter = context;
    const Session *session = converter->session;
    const Sample *sample = &worker->sample;
    const char *comm = worker->stacks.thread.comm;
    Desk *desk = &converter->desks[worker->number];
    if (!filter_admits_part(converter->filter, worker->event, &worker->sample) ||
        !filter_selects_thread(converter->filter, comm, sample->pid, sample->tid) ||
        !filter_selects_sampled(
            converter->filter,
            members_of(desk, session->catalog, worker_sample_frame(worker))->location))
        return;
    const Tracepoint *tracepoint = worker->event == worker->delivery->event
                                       ? session_tracepoint(session, worker->event->index)
                                       : NULL;
    GString *out = desk->out;
    text_add(out, ",\n\t\t{");
    write_number(out, 3, unshadowed(tracepoint, "sample_timestamp"), (i64)sample->time);
    write_number(out, 3, unshadowed(tracepoint, "sample_pid"), sample->pid);
    write_number(out, 3, unshadowed(tracepoint, "sample_tid"), sample->tid);
    if (sample->cpu >= 0)
        write_number(out, 3, unshadowed(tracepoint, "sample_cpu"), sample->cpu);
    write_key(out, 3, unshadowed(tracepoint, "sample_comm"));
    if (comm)
        write_known_string(desk, model_raw_comm(session->model, comm));
    else
        g_string_append_printf(out, "\":%d\"", sample->tid);
    if (session->header->events->len > 1) {
        write_key(out, 3, unshadowed(tracepoint, "sample_event"));
        write_known_string(desk, worker->event->name);
    }
    write_chain(desk, worker);
    if (tracepoint)
        write_trace_fields(desk, tracepoint, sample->raw);
    text_add(out, "\n\t\t}");
}

static bool flush(void *context, Worker *worker)
{
    const Converter *converter = context;
    GString *out = converter->desks[worker->number].out;
    if (out->len && converter->opening->len) {
        g_string_erase(out, 0, 1); /* the first has no comma before it */
        g_string_prepend(out, converter->opening->str);
        g_string_truncate(converter->opening, 0);
    }
    return terminal_write(converter->terminal, out);
}

static void write_feature(GString *out, const Header *header, const char *key, Feature feature)
{
    write_key(out, 2, key);
    write_string(out, header_string(header, feature) ?: "");
}

static void write_headers(const Session *session, GString *out)
{
    const Header *header = session->header;
    Cursor clock = header_feature(header, FEATURE_CLOCK_DATA);
    cursor_u32(&clock); /* the version */
    const u32 clock_id = cursor_u32(&clock);
    const u64 time_of_day = cursor_u64(&clock);
    /* A pipe has no time stamp. */
    g_autoptr(GDateTime) captured =
        g_date_time_new_from_unix_utc((i64)((header->modified ?: time_of_day) / NS_PER_SECOND));
    g_autofree char *date = g_date_time_format(captured, "%FT%TZ");
    write_number(out, 2, "header-version", !header->has_old_magic);
    write_key(out, 2, "captured-on");
    write_string(out, date);
    write_number(out, 2, "data-offset", (i64)header->data_offset);
    write_number(out, 2, "data-size", (i64)header->data_size);
    write_number(out, 2, "feat-offset", (i64)(header->data_offset + header->data_size));
    write_feature(out, header, "hostname", FEATURE_HOSTNAME);
    write_feature(out, header, "os-release", FEATURE_OS_RELEASE);
    write_feature(out, header, "arch", FEATURE_ARCH);
    write_feature(out, header, "cpu-desc", FEATURE_CPU_DESCRIPTION);
    write_feature(out, header, "cpuid", FEATURE_CPU_ID);
    Cursor counts = header_feature(header, FEATURE_CPU_COUNT);
    const u32 available = cursor_u32(&counts);
    write_number(out, 2, "nrcpus-online", cursor_u32(&counts));
    write_number(out, 2, "nrcpus-avail", available);
    if (header->features[FEATURE_CLOCK_DATA]) {
        write_number(out, 2, "clockid", clock_id);
        write_number(out, 2, "clock-time", (i64)cursor_u64(&clock));
        write_number(out, 2, "real-time", (i64)time_of_day);
    }
    write_feature(out, header, "perf-version", FEATURE_VERSION);
    write_key(out, 2, "cmdline");
    text_char(out, '[');
    g_auto(GStrv) words = command_text_words(session);
    for (guint i = 0; words[i]; i++) {
        text_add(out, i ? ",\n\t\t\t" : "\n\t\t\t");
        write_string(out, words[i]);
    }
    text_add(out, "\n\t\t]");
}

bool samples_json_write(Session *session, const Filter *filter, Terminal *terminal)
{
    g_autoptr(GString) out = g_string_new("{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {");
    write_headers(session, out);
    text_add(out, "\n\t},\n\t\"samples\": [");

    const unsigned workers = pool_size(session->pool);
    g_autofree Desk *desks = g_new0(Desk, workers);
    for (Desk *desk = desks; desk < desks + workers; desk++) {
        desk->out = g_string_new(NULL);
        desk->frames = intern_table_new(sizeof(FrameMembers));
        desk->strings = intern_table_new(sizeof(char *));
    }
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    drive_ordered(session,
                  &(Visitor){&(Converter){session, filter, terminal, desks, out}, visit, flush});
    for (Desk *desk = desks; desk < desks + workers; desk++) {
        g_string_free(desk->out, true);
        intern_table_free(desk->frames);
        intern_table_free(desk->strings);
        arena_clear(&desk->arena);
    }
    if (out->len)
        return false;
    terminal_write(terminal, g_string_append(out, "\n\t]\n}\n"));
    return true;
}
