#include "ui/warnings.h"

#include "base/text.h"
#include "ui/loss_text.h"
#include "ui/report/report_heading.h"
#include "ui/terminal.h"

enum { MOST_BINARIES_NAMED = 5 };

G_GNUC_PRINTF(2, 3) static void add(GPtrArray *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(list, text_dup_printable(message));
}

static void add_binaries(GPtrArray *list, const Catalog *catalog)
{
    unsigned count = 0;
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(catalog)) {
        const char *problem = binary_warning(binary);
        if (problem && count++ < MOST_BINARIES_NAMED)
            add(list, "warning: %s: %s", binary->identity.path, problem);
    }
    if (count > MOST_BINARIES_NAMED)
        add(list, "warning: names are missing from %u more binaries (-v lists them)",
            count - MOST_BINARIES_NAMED);
}

static void add_losses(GPtrArray *list, const RecordStats *stats, const GArray *throttled)
{
    u64 lost = record_stats_lost(stats);
    if (lost)
        add(list, "warning: %" PRIu64 " sample%s lost while recording (%s)", lost,
            lost == 1 ? " was" : "s were", loss_advice(stats));
    if (stats->lost_side_band)
        add(list,
            "warning: %" PRIu64 " record%s of mappings and threads %s lost, so some samples "
            "may have no names (record with a larger -m)",
            stats->lost_side_band, plural(stats->lost_side_band),
            stats->lost_side_band == 1 ? "was" : "were");
    else if (stats->gaps) /* the kernel reports how many only when it next writes a record */
        add(list,
            "warning: the buffer for records of mappings and threads was full, so some samples "
            "may have no names (record with a larger -m)");
    if (stats->aux_overflows)
        add(list,
            "warning: hardware trace was lost %" PRIu64
            " time%s, as its buffer was full (record with a larger one, as in -m ,64M, or trace "
            "less)",
            stats->aux_overflows, plural(stats->aux_overflows));
    if (stats->aux_gaps)
        add(list,
            "warning: the hardware trace has %" PRIu64 " gap%s, as when a virtual machine ran",
            stats->aux_gaps, plural(stats->aux_gaps));
    if (stats->rate_lowerings)
        add(list,
            "note: the recorder fell behind, and lowered the sampling rate %" PRIu64
            " time%s, down to 1/%" PRIu64 "; those samples have longer periods to match",
            stats->rate_lowerings, plural(stats->rate_lowerings), stats->largest_rate_divisor);
    if (stats->last_rate_limit && stats->last_rate_limit < stats->first_rate_limit)
        add(list,
            "note: kernel.perf_event_max_sample_rate fell from %" PRIu64 " to %" PRIu64
            " meanwhile; the kernel lowers it when samples take too long",
            stats->first_rate_limit, stats->last_rate_limit);
    FOR_EACH(Throttled, event, throttled) {
        g_autoptr(GString) text = g_string_new(NULL);
        throttled_write(event, text);
        if (throttled_matters(event))
            add(list, "warning: %s", text->str);
    }
}

static void add_trace_errors(GPtrArray *list, const Session *session)
{
    const RecordStats *stats = &session->stats;
    const Binary *binary = catalog_binary(session->catalog, stats->binary_without_code);
    g_autofree char *missing =
        binary_is_file(binary)
            ? g_strdup_printf("first in %s; use --symfs, or perch archive", binary->identity.path)
        : binary->identity.kind == BINARY_KERNEL || binary->identity.kind == BINARY_MODULE
            ? g_strdup(
                  "first in the kernel; read it as root under the same kernel, or give --vmlinux")
            : g_strdup("first in code that no file has, such as a JIT's");
    const char *const advice[TRACE_ERROR_COUNT] = {
        [TRACE_ERROR_NO_CODE] = missing,
        [TRACE_ERROR_MISMATCH] = "the code changed as it ran, or the trace is damaged",
        [TRACE_ERROR_OVERFLOW] = "trace less, with --filter or /u",
        [TRACE_ERROR_LOST] =
            stats->aux_overflows ? NULL : "as before a snapshot, or when a buffer was full",
        [TRACE_ERROR_NO_CALLER] = "as after another error",
        [TRACE_ERROR_ENDLESS_LOOP] = "the code changed as it ran, or the trace is damaged"};
    if (stats->unsynchronised_bytes)
        add(list,
            "warning: skipped %" PRIu64 " bytes of trace that follow no synchronisation point (as "
            "at the start of a snapshot, or if it is damaged)",
            stats->unsynchronised_bytes);
    if (stats->records[PERF_RECORD_TEXT_POKE])
        add(list,
            "warning: the kernel changed its code %" PRIu64
            " time%s meanwhile, so the trace may take a wrong path there",
            stats->records[PERF_RECORD_TEXT_POKE], plural(stats->records[PERF_RECORD_TEXT_POKE]));
    for (TraceErrorCode code = 0; code < TRACE_ERROR_COUNT; code++)
        if (stats->trace_errors[code] && advice[code])
            add(list, "warning: the trace has %" PRIu64 " gap%s where %s (%s)",
                stats->trace_errors[code], plural(stats->trace_errors[code]),
                trace_error_text(code), advice[code]);
}

static void add_trace_problems(GPtrArray *list, const Session *session)
{
    const RecordStats *stats = &session->stats;
    const u64 broken = session->reader ? reader_broken_operations(session->reader) : 0;
    if (broken)
        add(list, "warning: skipped %" PRIu64 " run%s of Arm SPE packets that could not be decoded",
            broken, plural(broken));
    if (session->trace)
        add_trace_errors(list, session);
    else if (stats->records[RECORD_AUXTRACE] && session->reader &&
             !reader_decodes_spe(session->reader))
        add(list, "note: skipped %" PRIu64 " bytes of hardware trace (AUX) data%s%s",
            stats->aux_bytes, session->why_undecoded ? ": " : "", session->why_undecoded ?: "");
}

static void add_formats(GPtrArray *list, const Session *session)
{
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Tracepoint *tracepoint = session_tracepoint(session, event->index);
        if (event->attr.type != PERF_TYPE_TRACEPOINT ||
            !record_stats_of(&session->stats, event)->samples)
            continue;
        if (!tracepoint)
            add(list,
                "warning: the recording has no readable format for %s, so its fields are not shown",
                event->name);
        else if (tracepoint->is_unsafe)
            add(list,
                "note: libtraceevent did not get through the print format of %s, so its fields are "
                "shown as they are stored",
                event->name);
    }
}

static void add_skips(GPtrArray *list, const Session *session)
{
    const RecordStats *stats = &session->stats;
    g_autoptr(GArray) throttled = session_throttled(session);
    add_losses(list, stats, throttled);
    u64 cut = 0;
    FOR_EACH(CutStacks, cuts, stats->cuts)
        cut += cuts->count;
    if (cut)
        add(list, "note: %" PRIu64 " stack%s cut short of the thread's first function%s", cut,
            cut == 1 ? " is" : "s are", session->options.naming.explain ? "" : " (-v says why)");
    if (stats->stitched_stacks)
        add(list,
            "note: %" PRIu64
            " stack%s outer calls from an earlier sample, which may have returned since",
            stats->stitched_stacks, stats->stitched_stacks == 1 ? " has" : "s have");
    add_trace_problems(list, session);
    if (stats->unknown_records)
        add(list, "note: skipped %" PRIu64 " record%s of unknown type", stats->unknown_records,
            plural(stats->unknown_records));
    add_formats(list, session);
}

GPtrArray *warnings_list(const Session *session, bool is_quiet)
{
    GPtrArray *list = POINTERS_FREED_BY(g_free);
    if (!is_quiet) {
        add_binaries(list, session->catalog);
        add_skips(list, session);
    }
    g_autoptr(GPtrArray) damage = session_damage(session);
    FOR_EACH_POINTER(char, sentence, damage)
        add(list, "warning: %s", sentence);
    return list;
}

GPtrArray *warnings_list_losses(const Session *session)
{
    GPtrArray *list = POINTERS_FREED_BY(g_free);
    g_autoptr(GArray) throttled = session_throttled(session);
    add_losses(list, &session->stats, throttled);
    FOR_EACH_POINTER(char, line, list)
        g_strchug(memset(line, ' ', strcspn(line, " ")));
    return list;
}

static void print_and_free(GPtrArray *list)
{
    FOR_EACH_POINTER(char, warning, list)
        terminal_say("%s", warning);
    g_ptr_array_unref(list);
}

void warnings_print_losses(const RecordStats *stats, const GArray *throttled)
{
    GPtrArray *list = POINTERS_FREED_BY(g_free);
    add_losses(list, stats, throttled);
    print_and_free(list);
}

void warnings_print_quality(const HistogramTable *table)
{
    g_autoptr(GPtrArray) notes = table_notes(table);
    FOR_EACH_POINTER(char, note, notes)
        for (char *rest = note, *line; (line = strsep(&rest, "\n"));)
            terminal_say("%s%s", line == note ? "note: " : "", line);
}

bool warnings_print(const Session *session, bool is_quiet)
{
    print_and_free(warnings_list(session, is_quiet));
    g_autoptr(GPtrArray) damage = session_damage(session);
    return !damage->len;
}
