/* Every sample, as a trace in the Common Trace Format 1.8, for Trace Compass and Babeltrace. */
#include "ui/export/formats.h"

#include "engine/driver.h"
#include "ui/export/ctf/ctf_events.h"
#include "ui/export/ctf/ctf_streams.h"

typedef struct {
    Frame frames[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
} StackSpace;

typedef struct {
    const SampleListing *listing;
    StackSpace *spaces; /* one for each worker */
    CtfStreams *streams;
    GByteArray *is_used; /* by an event's id */
    GString *waiting;    /* the events before the first that has a time */
    bool has_begun;
    GError *failure;
} Converter;

static bool is_selected(const Filter *filter, Worker *worker)
{
    if (!filter_selects_sample(filter, worker->event, &worker->sample, worker->stacks.thread.comm))
        return false;
    if (!filter_looks_at_places(filter))
        return true;
    Frame frame = worker_sample_frame(worker);
    return filter_selects_sampled(filter, frame_locate(&frame, worker->session->catalog));
}

static void write_sample(StackSpace *space, Worker *worker)
{
    Stack stack = {.addresses = space->addresses};
    if (attr_has_stacks(&worker->event->attr)) {
        stack = worker_stack(worker, space->frames, space->addresses);
        worker_count_cut(worker, &stack);
    }
    ctf_sample_write(worker, &stack, &worker->out);
}

/* A worker's output has a CtfEvent and its fields for each record. */
static void visit(void *context, Worker *worker)
{
    const Converter *converter = context;
    const Filter *filter = converter->listing->filter;
    const u32 type = worker->current->record.type;
    SideBandValues values;
    const SideBandLayout *layout = side_band_members(worker, filter, &values);
    if (!layout && (type != PERF_RECORD_SAMPLE || !is_selected(filter, worker)))
        return;
    GString *out = &worker->out;
    const size_t start = out->len;
    text_extend(out, sizeof(CtfEvent));
    if (layout)
        ctf_side_band_write(layout, &values, out);
    else
        write_sample(&converter->spaces[worker->number], worker);
    const Sample *sample = &worker->sample;
    const CtfEvent event = {
        .time = sample->time,
        .cpu = (u32)sample->cpu < MOST_CPUS ? sample->cpu : -1,
        .id = layout ? type : ctf_sample_id(worker->event, worker->event != worker->current->event),
        .size = (u32)(out->len - start - sizeof event)};
    memcpy(out->str + start, &event, sizeof event);
}

static void add_events(Converter *converter, GString *events, u64 usual_time)
{
    CtfEvent event;
    for (size_t at = 0; at < events->len && !converter->failure; at += sizeof event + event.size) {
        memcpy(&event, events->str + at, sizeof event);
        event.time = event.time ?: usual_time;
        while (converter->is_used->len <= event.id)
            g_byte_array_append(converter->is_used, &(u8){0}, 1);
        converter->is_used->data[event.id] = true;
        ctf_streams_add(converter->streams, &event, events->str + at + sizeof event,
                        &converter->failure);
    }
    g_string_truncate(events, 0);
}

/* Finds the time of the first event that is not a synthesized record. */
static bool find_start(const GString *events, u64 *start)
{
    CtfEvent event;
    for (size_t at = 0; at < events->len; at += sizeof event + event.size) {
        memcpy(&event, events->str + at, sizeof event);
        *start = event.time;
        if (event.time || event.id >= FIRST_SAMPLE_ID)
            return true;
    }
    return false;
}

/* Synthesized records wait for a time, or the trace would seem to begin when the machine booted. */
static bool flush(void *context, Worker *worker)
{
    Converter *converter = context;
    u64 start = 0;
    if (converter->has_begun) {
        add_events(converter, &worker->out, 0);
        return !converter->failure;
    }
    converter->has_begun = find_start(&worker->out, &start);
    text_bytes(converter->waiting, worker->out.str, worker->out.len);
    g_string_truncate(&worker->out, 0);
    if (converter->has_begun)
        add_events(converter, converter->waiting, start);
    return !converter->failure;
}

/* Trace Compass knows perf's traces by their domain and their tracer's name. */
static void declare_environment(const Header *header, GString *out)
{
    static const struct {
        const char *key;
        Feature feature;
    } facts[] = {{"host", FEATURE_HOSTNAME},
                 {"release", FEATURE_OS_RELEASE},
                 {"version", FEATURE_VERSION},
                 {"machine", FEATURE_ARCH}};
    text_add(out, "\nenv {\n\tdomain = \"kernel\";\n\ttracer_name = \"perf\";\n"
                  "\tsysname = \"Linux\";\n");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_string_append_printf(out, "\t%s = ", facts[i].key);
        ctf_literal_write(header_string(header, facts[i].feature) ?: "", out);
        text_add(out, ";\n");
    }
    text_add(out, "};\n");
}

/* The time of day at which the recording's clock was zero. */
static bool read_clock_origin(const Header *header, i64 *origin, GError **error)
{
    ClockData clock;
    const bool is_known = header_clock_data(header, &clock);
    *origin = (i64)(clock.time_of_day - clock.reading);
    return is_known ||
           fail(error, ERROR_UNSUPPORTED,
                "--tod: the recording does not relate its clock to the time of day (record with "
                "-k monotonic)");
}

static void declare_clock(i64 origin, bool is_time_of_day, GString *out)
{
    const i64 second = NS_PER_SECOND, rest = (origin % second + second) % second;
    g_string_append_printf(
        out,
        "\nclock {\n\tname = perf_clock;\n\tfreq = %" PRId64 ";\n\toffset_s = %" PRId64
        ";\n\toffset = %" PRId64 ";\n\tabsolute = %s;\n};\n",
        second, origin / second - (origin % second < 0), rest, is_time_of_day ? "true" : "false");
}

/* It comes last, as a pipe may add events as it goes. */
static bool write_metadata(const Converter *converter, i64 origin, GError **error)
{
    const SampleListing *listing = converter->listing;
    g_autoptr(GString) out = g_string_new("/* CTF 1.8 */\n/* Written by perch. */\n\n");
    ctf_types_declare(out);
    declare_environment(listing->session->header, out);
    declare_clock(origin, listing->has_time_of_day, out);
    ctf_streams_declare(converter->streams, out);
    for (u32 id = 0; id < converter->is_used->len; id++)
        if (converter->is_used->data[id])
            ctf_event_declare(listing->session, id, out);
    return export_folder_write(&listing->folder->index, out, error);
}

static bool write_ctf(const SampleListing *listing, GError **error)
{
    Session *session = listing->session;
    i64 origin = 0;
    if (listing->has_time_of_day && !read_clock_origin(session->header, &origin, error))
        return false;
    g_autofree StackSpace *spaces = g_new(StackSpace, pool_size(session->pool));
    g_autoptr(GByteArray) is_used = g_byte_array_new();
    g_autoptr(GString) waiting = g_string_new(NULL);
    g_auto(CtfStreams) streams;
    ctf_streams_init(&streams, listing->folder,
                     header_sample_type(session->header) & PERF_SAMPLE_CPU);
    Converter converter = {.listing = listing,
                           .spaces = spaces,
                           .streams = &streams,
                           .is_used = is_used,
                           .waiting = waiting};
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    drive_ordered(session, &(Visitor){.context = &converter,
                                      .visit = visit,
                                      .flush = flush,
                                      .wants_every_record = listing->has_side_band});
    add_events(&converter, waiting, 0);
    if (converter.failure) {
        g_propagate_error(error, converter.failure);
        return false;
    }
    if (streams.moved)
        listing->note("note: %" PRIu64
                      " event%s came out of order, and got the time of the one before",
                      streams.moved, plural(streams.moved));
    return is_used->len && ctf_streams_finish(&streams, error) &&
           write_metadata(&converter, origin, error);
}

const ExportFormat ctf_format = {
    .option = "to-ctf",
    .help = "every sample, as a CTF trace in the folder FILE",
    .kind = {.name = "a CTF trace of perch's",
             .start = "/\\* CTF 1\\.8 \\*/\\n/\\* Written by perch"},
    .folder = {.index = "metadata", .parts = "perf_stream_"},
    .takes_tod = true,
    .stream = write_ctf,
};
