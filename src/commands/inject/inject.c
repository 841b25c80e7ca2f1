#include "cli/shared_options/input.h"
#include "commands/inject/jit_injection.h"
#include "commands/inject/trace_injection.h"
#include "engine/driver.h"
#include "perfdata/pack.h"
#include "record/destination.h"
#include "symbols/build_id_list.h"

typedef struct {
    InputSettings input;
    const char *output;
    OutputFlags output_flags;
    bool converts_jit_code, adds_build_ids, adds_all_build_ids, strips;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'o', "output", "FILE", "write to FILE (default: standard output)", AT(output), option_text},
    {.include = clobber_options},
    {'j', "jit", NULL, "map JIT code from ELF files, which are made beside the output",
     AT(converts_jit_code), option_flag},
    {'b', "build-ids", NULL, "add the build ids of the binaries that were hit", AT(adds_build_ids),
     option_flag},
    {0, "buildid-all", NULL, "add those of all binaries", AT(adds_all_build_ids), option_flag},
    {0, "itrace", "[LETTERS]", "replace an instruction trace with these samples, as in i100usl",
     AT(input.session.itrace), option_itrace},
    {0, "strip", NULL, "with --itrace, keep no other events", AT(strips), option_flag},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

enum { WRITE_SIZE = 1 << 20 };

#define HAS_AUX_DATA                                                                              \
    "it has hardware trace (AUX) data, which perch cannot copy (--itrace makes samples of Intel " \
    "PT and CoreSight)"

typedef struct {
    const Settings *settings;
    Session *session;
    Writer *writer;
    bool is_pipe;
    JitInjection *jit;
    const TraceInjection *trace; /* NULL without one */
    Stack places;
    GHashTable *seen; /* binaries */
    GArray *build_ids;
    GByteArray *out;
    GError *error;
} Injection;

/* A pipe has no build-id table at its end, so each id is written as a record before it is
 * needed. */
static void add_build_id(Injection *injection, const BuildIdRecord *entry)
{
    if (injection->is_pipe)
        pack_build_id(injection->out, RECORD_BUILD_ID, entry);
    else
        g_array_append_vals(injection->build_ids, entry, 1);
}

static void add_binary(Injection *injection, u32 index)
{
    const Binary *binary = catalog_binary(injection->session->catalog, index);
    if (!g_hash_table_add(injection->seen, (void *)binary))
        return;
    const BuildIdRecord entry = build_id_list_entry(binary);
    if (entry.id.size)
        add_build_id(injection, &entry);
}

/* The model is ahead of the visited records, so each id is added before its first use. */
static void add_all_binaries(Injection *injection)
{
    const GPtrArray *all = catalog_binaries(injection->session->catalog);
    for (u32 i = g_hash_table_size(injection->seen); i < all->len; i++)
        add_binary(injection, i);
}

static void prepare_sample(Injection *injection, Worker *worker)
{
    Stack *places = &injection->places;
    if (injection->settings->adds_build_ids || injection->jit)
        worker_places(worker, places);
    for (u32 i = 0; injection->settings->adds_build_ids && i < places->depth; i++)
        add_binary(injection, places->frames[i].binary);
    if (injection->jit)
        jit_injection_map_sample(injection->jit, worker, places, injection->out, &injection->error);
}

/* True of records that the writer makes afresh, or has no use for. */
static bool is_remade_by_writer(const Header *header, const Record *record)
{
    return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2 ||
           (header_is_extended_by(header, record) && record->type != RECORD_EVENT_UPDATE);
}

static void visit(void *context, Worker *worker)
{
    Injection *injection = context;
    const Record *record = &worker->current->record;
    if (injection->error || is_remade_by_writer(worker->session->header, record))
        return;
    if (injection->settings->adds_all_build_ids)
        add_all_binaries(injection);
    if (record->type == RECORD_AUXTRACE && !injection->trace)
        error_set(&injection->error, ERROR_UNSUPPORTED, HAS_AUX_DATA);
    else if (record->type == PERF_RECORD_SAMPLE)
        prepare_sample(injection, worker);
    else if (injection->jit && !jit_injection_filter(injection->jit, worker))
        return;
    if (injection->trace)
        trace_injection_pack(injection->trace, worker, injection->out);
    else
        pack_bytes(injection->out, record->bytes, record->size);
}

static bool write_out(Injection *injection)
{
    if (!injection->error)
        writer_add_plain(injection->writer, bytes_in(injection->out), &injection->error);
    g_byte_array_set_size(injection->out, 0);
    return !injection->error;
}

static bool flush(void *context, G_GNUC_UNUSED Worker *worker)
{
    Injection *injection = context;
    return (injection->out->len < WRITE_SIZE && !injection->error) || write_out(injection);
}

static void copy_features(const Header *header, Writer *writer)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (header->features[feature] && feature != FEATURE_EVENT_DESC &&
            feature != FEATURE_GROUP_DESC && feature != FEATURE_COMPRESSED &&
            feature != FEATURE_DIRECTORY && feature != FEATURE_BUILD_ID &&
            feature != FEATURE_AUXTRACE)
            writer_set_feature(writer, feature, g_bytes_ref(header->features[feature]));
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->is_synthesized && event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
            writer_set_feature(writer, FEATURE_BRANCH_STACK, g_bytes_new(NULL, 0));
}

static void copy(Injection *injection)
{
    const Header *header = injection->session->header;
    const guint event_count = header->events->len;
    g_autoptr(GArray) listed = header_build_ids(header);
    copy_features(header, injection->writer);
    if (!writer_begin(injection->writer, &injection->error))
        return;
    FOR_EACH(BuildIdRecord, entry, listed)
        add_build_id(injection, entry);
    drive_ordered(injection->session, &(Visitor){.context = injection,
                                                 .visit = visit,
                                                 .flush = flush,
                                                 .wants_every_record = true,
                                                 .is_sequential = true,
                                                 .skips_completion = true});
    if (!injection->error && header->events->len != event_count)
        error_set(&injection->error, ERROR_UNSUPPORTED,
                  "it names some of its events only after its first sample");
    if (!write_out(injection))
        return;

    if (injection->jit) {
        const GArray *files = jit_injection_files(injection->jit);
        g_array_append_vals(injection->build_ids, files->data, files->len);
    }
    g_autoptr(GArray) list = build_id_list_without_repeats(injection->build_ids);
    if (list->len)
        writer_set_feature(injection->writer, FEATURE_BUILD_ID, build_id_list_pack(list));
    writer_finish(injection->writer, &injection->error);
}

static bool write_copy(Session *session, const Settings *settings, const Destination *output,
                       GError **error)
{
    const Header *header = session->header;
    if (header->swap)
        return fail(error, ERROR_UNSUPPORTED,
                    "it is in the other byte order (use a machine like the one that made it)");
    if (!session->trace &&
        (header->features[FEATURE_AUXTRACE] || reader_decodes_spe(session->reader)))
        return fail(error, ERROR_UNSUPPORTED, HAS_AUX_DATA);
    if (!session->trace && settings->strips)
        return fail(error, ERROR_INVALID, "--strip needs --itrace");
    g_auto(TraceInjection) trace = {0};
    if (session->trace && !trace_injection_init(&trace, header, settings->strips, error))
        return false;
    catalog_set_detail(session->catalog, settings->converts_jit_code ? DETAIL_SYMBOLS : 0);
    g_autoptr(Writer) writer =
        writer_new(output->file.fd, output->form, trace.events ?: header->events, 0);
    g_autofree char *folder = g_path_get_dirname(output->file.is_regular ? output->file.path : ".");
    g_autoptr(JitInjection) jit =
        settings->converts_jit_code ? jit_injection_new(folder, settings->output_flags) : NULL;
    g_autofree Frame *frames = g_new(Frame, STACK_CAPACITY);
    g_autofree u64 *addresses = g_new(u64, STACK_CAPACITY);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) build_ids = ARRAY_OF(BuildIdRecord);
    g_autoptr(GByteArray) out = g_byte_array_new();
    Injection injection = {
        .settings = settings,
        .session = session,
        .writer = writer,
        .is_pipe = output->form == FORM_PIPE,
        .jit = jit,
        .trace = session->trace ? &trace : NULL,
        .places = {.frames = frames, .addresses = addresses, .limit = STACK_CAPACITY},
        .seen = seen,
        .build_ids = build_ids,
        .out = out};
    copy(&injection);
    session_progress(session, NULL, 1);
    if (injection.error)
        g_propagate_error(error, injection.error);
    return !injection.error;
}

static bool inject(Invocation *invocation, const Settings *settings, Session *session,
                   Destination *output, GError **error)
{
    if (!destination_create(output, settings->output, settings->output_flags, error))
        return false;
    if (!write_copy(session, settings, output, error)) {
        g_prefix_error(error, "cannot copy %s to %s: ", reader_path(session->reader),
                       output->file.path);
        return false;
    }
    return input_is_unchanged(session, error) &&
           invocation_publish(invocation, &output->file, error) &&
           input_finish(invocation, &settings->input, session);
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.output = "-"};
    if (!invocation_parse(invocation, &settings, error))
        return false;
    settings.input.session.naming.ignores_jit_dumps = !settings.converts_jit_code;
    settings.input.session.usual_itrace = settings.input.session.itrace ? "ibxwpe" : NULL;
    settings.output_flags = invocation_output_flags(invocation);
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    Destination output = {0};
    const bool is_done = session && inject(invocation, &settings, session, &output, error);
    output_file_clear(&output.file);
    return is_done;
}

static const Example examples[] = {
    {"inject --jit -i perf.data -o jit.data", "JIT code, for other tools"},
    {"inject -b -i perf.data -o ids.data", "add build ids"},
    {"inject --itrace=i100usl --strip -o lbr.data", "branch stacks from a trace, for AutoFDO"},
    {0},
};

const Command command_inject = {
    .name = "inject",
    .summary =
        "Copy a recording, adding build ids, JIT code or a trace's samples for other readers",
    .options = options,
    .run = run,
    .examples = examples,
};
