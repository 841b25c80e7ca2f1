#include "engine/session.h"

#include "arch/arch.h"
#include "base/file/file.h"
#include "base/text.h"
#include "engine/lbr_stitch.h"
#include "events/names.h"
#include "perfdata/io/input_file.h"
#include "system/host.h"

/* More workers than this add memory for their caches, and little speed. */
enum { MOST_THREADS_BY_DEFAULT = 16 };

/* libtraceevent gives no time with an address, so an address that two modules have occupied at
 * different times resolves to the unknown binary. */
static const Binary *sole_kernel_binary(const Session *session, u64 address)
{
    const Binary *sole = catalog_binary(session->catalog, UNKNOWN_BINARY), *none = sole;
    for (u64 until = UINT64_MAX; until;) {
        const Mapping *mapping =
            address_space_find(model_kernel(session->model), address, until - 1).mapping;
        const Binary *binary = mapping ? catalog_binary(session->catalog, mapping->binary) : none;
        /* The kernel image's recorded range may overlap its modules. */
        if (sole != none && binary != none && binary != sole &&
            binary->identity.kind != BINARY_KERNEL)
            return none;
        sole = sole == none ? binary : sole;
        until = mapping ? mapping->since : 0;
    }
    return sole;
}

static const char *name_kernel_address(void *context, u64 address, u64 *start)
{
    const Session *session = context;
    const Location *location = binary_locate(sole_kernel_binary(session, address), address);
    const Symbol *function = location_function(location);
    if (!function)
        return NULL;
    *start = address - (location->address - function->start);
    return function->name;
}

void session_update_header(Session *session)
{
    if (session->reader)
        reader_update_header(session->reader);
    const Header *header = session->header;
    GBytes *tracing_data = header->features[FEATURE_TRACING_DATA];
    if (tracing_data && !session->formats) {
        session->formats = trace_formats_new(
            bytes_view(tracing_data),
            session->options.skips_print_formats ? NULL : name_kernel_address, session);
        if (session->reader && !session->options.is_own) {
            pool_wait_for_threads(session->pool);
            trace_formats_check_untrusted(session->formats);
        }
    }

    g_array_set_size(session->stats.events, header->events->len);
    g_ptr_array_set_size(session->tracepoints, 0);
    FOR_EACH_POINTER(Event, event, header->events) {
        bool has_format = session->formats && event->attr.type == PERF_TYPE_TRACEPOINT;
        const Tracepoint *tracepoint =
            has_format ? trace_formats_find(session->formats, event->attr.config) : NULL;
        g_ptr_array_add(session->tracepoints, (void *)tracepoint);
        if (!event->name || event_name_is_foreign(event->name, &event->attr)) {
            g_autofree char *name =
                tracepoint ? g_strdup(tracepoint->name) : event_name_from_attr(&event->attr);
            event_set_name(event, name, strlen(name));
        }
    }
}

GPtrArray *session_damage(const Session *session)
{
    GPtrArray *list = POINTERS_FREED_BY(g_free);
    if (!session->reader)
        return list;
    const RecordStats *stats = &session->stats;
    const Damage *damage = reader_damage(session->reader);
    if (reader_has_changed(session->reader)) {
        g_ptr_array_add(list,
                        g_strdup_printf("%s " FILE_HAS_CHANGED ", so the result cannot be trusted",
                                        damage->path));
        return list;
    }
    const MalformedRecords *malformed = &stats->malformed;
    if (malformed->count)
        g_ptr_array_add(list, g_strdup_printf("%s is damaged: skipped %" PRIu64
                                              " malformed record%s, the first at offset %#" PRIx64
                                              ": %s (%u)",
                                              reader_path(session->reader), malformed->count,
                                              plural(malformed->count), malformed->first_offset,
                                              record_type_name(malformed->first_type) ?: "unknown",
                                              malformed->first_type));
    const u64 bad_packets = stats->trace_errors[TRACE_ERROR_BAD_PACKET];
    if (bad_packets)
        g_ptr_array_add(
            list, g_strdup_printf("%s is damaged: its trace has packets that cannot be "
                                  "decoded, in %" PRIu64 " place%s. Each was skipped, up "
                                  "to the next synchronisation point.",
                                  reader_path(session->reader), bad_packets, plural(bad_packets)));
    if (damage->what)
        g_ptr_array_add(list, g_strdup_printf("%s is incomplete: %s (at offset %#" PRIx64
                                              "). All that is whole before the damage was read.",
                                              damage->path, damage->what, damage->offset));
    return list;
}

GArray *session_throttled(const Session *session)
{
    return record_stats_throttled(
        &session->stats, session->header->events,
        session->reader ? header_string(session->header, FEATURE_OS_RELEASE) : host_release());
}

bool session_has_tracepoint(const Session *session, const char *name)
{
    FOR_EACH_POINTER(const Tracepoint, tracepoint, session->tracepoints)
        if (tracepoint && str_equal(tracepoint->name, name))
            return true;
    return false;
}

static bool has_monotonic_clock(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (!(event->attr.flags & ATTR_USE_CLOCKID) || event->attr.clockid != CLOCK_MONOTONIC)
            return false;
    return header_is_timed(header);
}

/* NULL if there is none. */
static const char *file_in_kcore_folder(const Reader *reader, const char *name)
{
    g_autofree char *path = g_build_filename(reader_path(reader), KCORE_FOLDER, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_intern_string(path) : NULL;
}

static Catalog *open_catalog(const Reader *reader, NamingOptions naming)
{
    const Header *header = reader_header(reader);
    naming.has_monotonic_clock = has_monotonic_clock(header);
    if (reader_is_directory(reader)) {
        naming.kcore = file_in_kcore_folder(reader, "kcore");
        naming.kcore_kallsyms = file_in_kcore_folder(reader, "kallsyms");
    }
    naming.is_streamed = header->is_pipe && !header->modified;
    naming.hostname = header_string(header, FEATURE_HOSTNAME);
    naming.os_release = header_string(header, FEATURE_OS_RELEASE);
    naming.ended_at = header_ended_at(header);
    FOR_EACH_POINTER(Event, event, header->events)
        naming.mappings_have_build_ids |= (event->attr.flags & ATTR_BUILD_ID) != 0;
    Catalog *catalog = catalog_new(&naming);
    g_autoptr(GArray) build_ids = header_build_ids(header);
    FOR_EACH(BuildIdRecord, entry, build_ids)
        if (entry->cpu_mode != PERF_RECORD_MISC_GUEST_KERNEL)
            catalog_set_build_id(catalog, entry->path, &entry->id,
                                 entry->cpu_mode == PERF_RECORD_MISC_KERNEL);
    return catalog;
}

/* A truncated file has lost its features. Assume the host's architecture, as only then can any
 * binary match. */
static const char *machine_of(const Header *header)
{
    g_autofree char *name =
        text_dup_printable(header_string(header, FEATURE_ARCH) ?: host_machine());
    return g_intern_string(name);
}

static Reader *open_reader(const SessionOptions *options, PerfArchive **archive, GError **error)
{
    if (!perf_archive_is_at(options->path))
        return reader_open(options->path, options->naming.force, error);
    struct stat status;
    if (!options->naming.force && stat(options->path, &status) == 0 &&
        !file_owner_is_trusted(&status))
        return fail_null(error, ERROR_PERMISSION, NOT_OWNED, options->path);
    if ((*archive = perf_archive_open(options->path, error)))
        return reader_open_descriptor(perf_archive_recording(*archive), options->path, error);
    g_prefix_error(error, "cannot read %s: ", options->path);
    return NULL;
}

static Session *session_new(const SessionOptions *options, const Header *header)
{
    Session *session = g_new(Session, 1);
    *session = (Session){
        .options = *options,
        .header = header,
        .machine = machine_of(header),
        .tracepoints = g_ptr_array_new(),
        .pool = pool_new(options->threads ?: MIN(host_usable_cpus(), MOST_THREADS_BY_DEFAULT)),
    };
    record_stats_init(&session->stats, 0);
    return session;
}

Session *session_new_live(const SessionOptions *options, const Header *header, Catalog *catalog,
                          Model *model)
{
    Session *session = session_new(options, header);
    session->catalog = catalog;
    session->model = model;
    session_update_header(session);
    return session;
}

bool session_fail_without_trace(const Session *session, const char *option, GError **error)
{
    const char *path = reader_path(session->reader);
    if (session->why_undecoded)
        return fail(error, ERROR_UNSUPPORTED, "cannot decode the trace in %s: %s", path,
                    session->why_undecoded);
    return fail(error, ERROR_UNSUPPORTED,
                "--%s needs an Intel PT or CoreSight trace, and %s has %s (leave it out, or read "
                "a recording of intel_pt// or cs_etm//)",
                option, path, reader_decodes_spe(session->reader) ? "Arm SPE" : "none");
}

/* A trace that cannot be decoded is skipped, unless the user has asked for it. */
static bool open_trace(Session *session, GError **error)
{
    const SessionOptions *options = &session->options;
    const AuxIndex *index = reader_instruction_trace(session->reader);
    ItraceOptions itrace;
    if (!index)
        return !options->itrace || session_fail_without_trace(session, "itrace", error);
    if (!itrace_options_parse(&itrace, options->itrace ?: "", options->usual_itrace, error))
        return false;
    g_autoptr(GError) cause = NULL;
    session->trace =
        hardware_trace_new(&(TraceSetting){.index = index,
                                           .header = reader_header_to_extend(session->reader),
                                           .model = session->model,
                                           .catalog = session->catalog,
                                           .pool = session->pool,
                                           .stats = &session->stats,
                                           .is_64_bit = arch_name_is_64_bit(session->machine)},
                           &itrace, &cause);
    session->why_undecoded = cause ? g_strdup(cause->message) : NULL;
    return !cause || !options->itrace || session_fail_without_trace(session, "itrace", error);
}

Session *session_open(const SessionOptions *options, GError **error)
{
    g_autoptr(PerfArchive) archive = NULL;
    Reader *reader = open_reader(options, &archive, error);
    if (!reader)
        return NULL;
    reader_header_to_extend(reader)->ignores_times = options->disables_order;
    if (options->skips_traces || (!options->usual_itrace && reader_instruction_trace(reader)))
        reader_skip_trace(reader);
    g_autoptr(Session) session = session_new(options, reader_header(reader));
    session->archive = g_steal_pointer(&archive);
    session->reader = reader;
    NamingOptions *naming = &session->options.naming;
    naming->archive = session->archive;
    naming->pool = session->pool;
    if (options->notify)
        naming->debuginfod =
            debuginfod_client_new(options->notify, options->progress, options->progress_context);
    session->catalog = open_catalog(reader, *naming);
    session->model = model_new(session->catalog, arch_name_is_64_bit(session->machine));
    if (!open_trace(session, error))
        return NULL;
    session_update_header(session);
    return session_check_events(session, error) ? g_steal_pointer(&session) : NULL;
}

bool session_check_events(const Session *session, GError **error)
{
    const SessionOptions *options = &session->options;
    return event_switch_check(&options->event_switch, session->header, error) &&
           (!options->stitches_lbr || lbr_stitch_check(session->header, error));
}

void session_free(Session *session)
{
    g_clear_pointer(&session->trace, hardware_trace_free);
    g_free(session->why_undecoded);
    pool_free(session->pool);
    record_stats_clear(&session->stats);
    g_ptr_array_unref(session->tracepoints);
    g_clear_pointer(&session->formats, trace_formats_free);
    if (session->reader) {
        model_free(session->model);
        catalog_free(session->catalog);
    }
    g_clear_pointer(&session->options.naming.debuginfod, debuginfod_client_free);
    g_clear_pointer(&session->reader, reader_free);
    g_clear_pointer(&session->archive, perf_archive_free);
    g_free(session);
}
