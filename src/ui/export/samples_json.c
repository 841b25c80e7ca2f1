/* Every sample, in the layout of perf's `data convert --to-json`. */
#include "ui/export/formats.h"

#include "engine/driver.h"
#include "ui/command_text.h"
#include "ui/export/side_band_members.h"
#include "ui/json_text.h"

typedef struct {
    const Location *location;
    const char *text; /* its members after "ip" */
} FrameMembers;

/* Each worker has one. Each name is encoded as JSON only once. */
typedef struct {
    InternTable *frames, *strings;
    Arena arena;
    GString *records; /* side-band ones, of the current slice */
    Frame stack[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
} SampleWriter;

typedef struct {
    Session *session;
    const Filter *filter;
    const GPtrArray *numbers;
    Terminal *terminal;
    SampleWriter *writers;
    GString *opening; /* the headers, which are written with the first sample */
    GString *records; /* side-band ones, which are written after the samples */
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

static void write_cached_string(SampleWriter *writer, GString *out, const char *text)
{
    const char **json = intern(writer->strings, text, strlen(text));
    if (*json) {
        text_add(out, *json);
        return;
    }
    const size_t start = out->len;
    write_string(out, text);
    *json = arena_string(&writer->arena, out->str + start, out->len - start);
}

static const FrameMembers *members_of(SampleWriter *writer, const Catalog *catalog, Frame frame)
{
    FrameMembers *members = intern(writer->frames, &frame, sizeof frame);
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
    *members = (FrameMembers){.location = location,
                              .text = arena_string(&writer->arena, text->str, text->len)};
    return members;
}

static void write_chain(SampleWriter *writer, Worker *worker)
{
    GString *out = &worker->out;
    Stack stack = {.frames = writer->stack, .addresses = writer->addresses, .limit = 1};
    if (attr_has_stacks(&worker->current->event->attr))
        stack = worker_stack(worker, writer->stack, writer->addresses);
    else
        stack_push(&stack, worker_sample_frame(worker), worker->sample.ip);
    worker_count_cut(worker, &stack);
    write_key(out, 3, "callchain");
    for (u32 i = 0; i < stack.depth; i++) {
        text_add(out, i ? ",\n\t\t\t\t{" : "[\n\t\t\t\t{");
        text_add(out, "\n\t\t\t\t\t\"ip\": \"0x");
        text_hex(out, stack.addresses[i], 0);
        text_char(out, '"');
        text_add(out, members_of(writer, worker->session->catalog, stack.frames[i])->text);
        text_add(out, "\n\t\t\t\t}");
    }
    text_add(out, "\n\t\t\t]");
}

static void write_trace_fields(SampleWriter *writer, const Tracepoint *tracepoint, Bytes raw,
                               GString *out)
{
    g_autoptr(GString) value = g_string_new(NULL);
    FOR_EACH(TraceField, field, tracepoint->fields) {
        text_add(out, ",\n\t\t\t");
        write_cached_string(writer, out, field->name);
        text_add(out, ": ");
        trace_field_print(field, raw, g_string_truncate(value, 0));
        write_string(out, value->str);
    }
}

static void write_header_number(GString *out, const char *key, i64 number)
{
    write_key(out, 2, key);
    text_signed(out, number, 0);
}

/* Starts a member of a sample. Readers keep only the last of two members with one key, so the key
 * gets a prefix if the tracepoint has a field of that name. */
static GString *write_sample_key(GString *out, const Tracepoint *tracepoint, const char *key)
{
    write_key(out, 3, key);
    if (tracepoint)
        FOR_EACH(TraceField, field, tracepoint->fields)
            if (str_equal(field->name, key))
                return g_string_insert(out, (gssize)(out->len - strlen(key) - strlen("\": ")),
                                       "sample_");
    return out;
}

/* An address is a string, as it may be too large for a reader's numbers. */
static void write_chosen_numbers(const Converter *converter, const Worker *worker,
                                 const Tracepoint *tracepoint, GString *out)
{
    FOR_EACH_POINTER(Field, field, converter->numbers) {
        if (field->part & (SHOW_PID | SHOW_TID | SHOW_CPU) ||
            !field_is_recorded(field, &worker->current->event->attr))
            continue;
        g_string_append_printf(write_sample_key(out, tracepoint, field->name),
                               field->is_hex ? "\"0x%" PRIx64 "\"" : "%" PRIu64,
                               field_read(field, &worker->sample));
    }
}

static void write_side_band(const Filter *filter, const Worker *worker, GString *out)
{
    SideBandValues values;
    const SideBandLayout *layout = side_band_members(worker, filter, &values);
    if (!layout)
        return;
    text_add(out, ",\n\t\t{");
    write_key(out, 3, "type");
    write_string(out, layout->name);
    write_key(out, 3, "timestamp");
    text_signed(out, (i64)worker->sample.time, 0);
    for (size_t i = 0; layout->members[i].name; i++) {
        write_key(out, 3, layout->members[i].name);
        if (layout->members[i].kind == MEMBER_TEXT)
            write_string(out, values.text);
        else if (layout->members[i].kind == MEMBER_ADDRESS)
            g_string_append_printf(out, "\"0x%" PRIx64 "\"", (u64)values.numbers[i]);
        else
            text_signed(out, values.numbers[i], 0);
    }
    text_add(out, "\n\t\t}");
}

static void write_sample(const Converter *converter, Worker *worker)
{
    const Session *session = converter->session;
    const Sample *sample = &worker->sample;
    const char *comm = worker->stacks.thread.comm;
    SampleWriter *writer = &converter->writers[worker->number];
    if (!filter_selects_sample(converter->filter, worker->event, &worker->sample, comm) ||
        !filter_selects_sampled(
            converter->filter,
            members_of(writer, session->catalog, worker_sample_frame(worker))->location))
        return;
    const Tracepoint *tracepoint = worker->event == worker->current->event
                                       ? session_tracepoint(session, worker->event->index)
                                       : NULL;
    GString *out = &worker->out;
    text_add(out, ",\n\t\t{");
    text_signed(write_sample_key(out, tracepoint, "timestamp"), (i64)sample->time, 0);
    text_signed(write_sample_key(out, tracepoint, "pid"), sample->pid, 0);
    text_signed(write_sample_key(out, tracepoint, "tid"), sample->tid, 0);
    if (sample->cpu >= 0)
        text_signed(write_sample_key(out, tracepoint, "cpu"), sample->cpu, 0);
    write_sample_key(out, tracepoint, "comm");
    if (comm)
        write_cached_string(writer, out, model_raw_comm(session->model, comm));
    else
        g_string_append_printf(out, "\":%d\"", sample->tid);
    if (session->header->events->len > 1) {
        write_sample_key(out, tracepoint, "event");
        write_cached_string(writer, out, worker->event->name);
    }
    write_chosen_numbers(converter, worker, tracepoint, out);
    write_chain(writer, worker);
    if (tracepoint)
        write_trace_fields(writer, tracepoint, sample->raw, out);
    text_add(out, "\n\t\t}");
}

static void visit(void *context, Worker *worker)
{
    const Converter *converter = context;
    if (worker->current->record.type == PERF_RECORD_SAMPLE)
        write_sample(converter, worker);
    else
        write_side_band(converter->filter, worker, converter->writers[worker->number].records);
}

static bool flush(void *context, Worker *worker)
{
    const Converter *converter = context;
    GString *out = &worker->out, *records = converter->writers[worker->number].records;
    text_bytes(converter->records, records->str, records->len);
    g_string_truncate(records, 0);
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
    ClockData clock;
    const bool has_clock = header_clock_data(header, &clock);
    /* A pipe has no time stamp. */
    g_autoptr(GDateTime) captured = g_date_time_new_from_unix_utc(
        (i64)((header->modified ?: clock.time_of_day) / NS_PER_SECOND));
    g_autofree char *date = g_date_time_format(captured, "%FT%TZ");
    write_header_number(out, "header-version", !header->has_old_magic);
    write_key(out, 2, "captured-on");
    write_string(out, date);
    write_header_number(out, "data-offset", (i64)header->data_offset);
    write_header_number(out, "data-size", (i64)header->data_size);
    write_header_number(out, "feat-offset", (i64)(header->data_offset + header->data_size));
    write_feature(out, header, "hostname", FEATURE_HOSTNAME);
    write_feature(out, header, "os-release", FEATURE_OS_RELEASE);
    write_feature(out, header, "arch", FEATURE_ARCH);
    write_feature(out, header, "cpu-desc", FEATURE_CPU_DESCRIPTION);
    write_feature(out, header, "cpuid", FEATURE_CPU_ID);
    const CpuCounts cpus = header_cpu_counts(header);
    write_header_number(out, "nrcpus-online", cpus.online);
    write_header_number(out, "nrcpus-avail", cpus.available);
    if (has_clock) {
        write_header_number(out, "clockid", clock.clock);
        write_header_number(out, "clock-time", (i64)clock.reading);
        write_header_number(out, "real-time", (i64)clock.time_of_day);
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

static bool write_samples_json(const SampleListing *listing, G_GNUC_UNUSED GError **error)
{
    Session *session = listing->session;
    g_autoptr(GString) records = g_string_new(NULL);
    g_autoptr(GString) out = g_string_new("{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {");
    write_headers(session, out);
    text_add(out, "\n\t},\n\t\"samples\": [");

    const unsigned workers = pool_size(session->pool);
    g_autofree SampleWriter *writers = g_new0(SampleWriter, workers);
    for (SampleWriter *writer = writers; writer < writers + workers; writer++) {
        writer->frames = intern_table_new(sizeof(FrameMembers));
        writer->strings = intern_table_new(sizeof(char *));
        writer->records = g_string_new(NULL);
    }
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    Converter converter = {.session = session,
                           .filter = listing->filter,
                           .numbers = listing->numbers,
                           .terminal = listing->terminal,
                           .writers = writers,
                           .opening = out,
                           .records = records};
    drive_ordered(session, &(Visitor){.context = &converter,
                                      .visit = visit,
                                      .flush = flush,
                                      .wants_every_record = listing->has_side_band});
    for (SampleWriter *writer = writers; writer < writers + workers; writer++) {
        intern_table_free(writer->frames);
        intern_table_free(writer->strings);
        arena_clear(&writer->arena);
        g_string_free(writer->records, true);
    }
    if (out->len && !records->len)
        return false;
    if (listing->has_side_band) /* the first has no comma before it */
        text_add(g_string_append(out, "\n\t],\n\t\"records\": ["),
                 records->str + (records->len > 0));
    terminal_write(listing->terminal, g_string_append(out, "\n\t]\n}\n"));
    return true;
}

const ExportFormat json_format = {
    .option = "to-json",
    .help = "every sample, as perf writes it; a FILE of - is standard output",
    .kind = {.name = "an export of samples", .start = "\\{\\s*\"linux-perf-json-version\""},
    .takes_fields = true,
    .stream = write_samples_json,
};
