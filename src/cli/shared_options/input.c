#include "cli/shared_options/input.h"

#include "base/error.h"
#include "base/file/file.h"
#include "base/quantity.h"
#include "cli/memory_guard.h"
#include "fields/time_ranges.h"
#include "fields/where.h"
#include "ui/explanation.h"
#include "ui/recording/dump_text.h"
#include "ui/recording/header_text.h"
#include "ui/warnings.h"

#include <signal.h>

#define AT(member) offsetof(InputSettings, member)

const Option force_options[] = {
    {'f', "force", NULL, "read files that belong to another user", AT(session.naming.force),
     option_flag},
    OPTIONS_END,
};

const Option file_options[] = {
    {'i', "input", "FILE", "the recording (default: perf.data, or a pipe on standard input)",
     AT(session.path), option_text},
    {.include = force_options},
    OPTIONS_END,
};

bool option_symfs(void *target, const char *text, GError **error)
{
    NamingOptions *naming = target;
    naming->is_symfs_flat = g_str_has_suffix(text, ",flat");
    const bool has_layout = naming->is_symfs_flat || g_str_has_suffix(text, ",hierarchy");
    g_autofree char *folder =
        has_layout ? g_strndup(text, (size_t)(strrchr(text, ',') - text)) : g_strdup(text);
    return option_existing_path((void *)&naming->symfs, g_intern_string(folder), error);
}

const Option search_options[] = {
    {0, "symfs", "DIR[,flat]", "look for binaries under DIR, by their paths or their names alone",
     AT(session.naming), option_symfs},
    {0, "kallsyms", "FILE", "take the kernel's symbols from this list", AT(session.naming.kallsyms),
     option_existing_path},
    {'k', "vmlinux", "FILE", "take them from this image", AT(session.naming.vmlinux),
     option_existing_path},
    {0, "ignore-vmlinux", NULL, "use no kernel image", AT(session.naming.ignore_vmlinux),
     option_flag},
    OPTIONS_END,
};

const Option modules_options[] = {
    {'m', "modules", NULL, "no effect: modules always have names", 0, option_without_effect},
    OPTIONS_END,
};

#define GUEST(member) offsetof(GuestNaming, member)

const Option guest_naming_options[] = {
    {0, "guestkallsyms", "FILE", "a copy of the guest's /proc/kallsyms", GUEST(kallsyms),
     option_existing_path},
    {0, "guestmount", "DIR", "each guest's root is DIR/PID, by the pid of its hypervisor",
     GUEST(mount), option_existing_path},
    {0, "guest-code", NULL, "the guest runs its hypervisor's own code, as KVM's tests do",
     GUEST(shares_code), option_flag},
    NO_EFFECT("guestmodules", "FILE", "kallsyms has the modules' symbols"),
    REFUSED(0, "guestvmlinux", "FILE",
            "an image does not tell at which random address the guest loaded it; give "
            "--guestkallsyms a copy of the guest's /proc/kallsyms"),
    OPTIONS_END,
};

/* Each --where adds to those before it. */
static bool parse_where(void *target, const char *text, GError **error)
{
    const char **where = target;
    g_autoptr(GArray) conditions = where_parse(text, NULL, error);
    g_autofree char *all = g_strjoin(",", text, *where, NULL);
    *where = g_intern_string(all);
    return conditions;
}

const Option filter_options[] = {
    {'c', "comms", "LIST", "only samples of threads with these names", AT(filter.comms),
     option_text},
    {0, "pid", "LIST", "only samples of these processes", AT(filter.pids), option_text},
    {0, "tid", "LIST", "only samples of these threads", AT(filter.tids), option_text},
    {'S', "symbols", "LIST", "only samples in these functions", AT(filter.symbols), option_text},
    {'C', "cpu", "LIST", "only samples from these CPUs, such as 0,2-3", AT(filter.cpus),
     option_text},
    {0, "time", "RANGES", "only samples in START,END (seconds), or in 10%/2 or 0%-10%",
     AT(filter.time), option_text},
    {0, "where", "TESTS", "only samples whose numeric fields match, as in 'weight>=100,cpu!=0'",
     AT(filter.where), parse_where, .complete = complete_numbers},
    OPTIONS_END,
};

const Option event_time_options[] = {
    {0, "time", "RANGES", "only events in START,END (seconds), or in 10%/2 or 0%-10%",
     AT(filter.time), option_text},
    OPTIONS_END,
};

#define SWITCH(member) offsetof(EventSwitchOptions, member)

const Option event_switch_options[] = {
    {0, "switch-on", "EVENT", "leave out everything until this event comes", SWITCH(on),
     option_text, .complete = complete_events},
    {0, "switch-off", "EVENT", "leave out what follows this one, until the next --switch-on",
     SWITCH(off), option_text, .complete = complete_events},
    {0, "show-on-off-events", NULL, "keep the events that switch", SWITCH(shows_own), option_flag},
    OPTIONS_END,
};

const Option demangle_options[] = {
    {0, "demangle", NULL, "demangle C++ and Rust names (default; or --no-demangle)",
     AT(session.naming.demangle), option_flag},
    {0, "demangle-kernel", NULL, "the same for the kernel's names (default: as --demangle)",
     AT(session.naming.demangle_kernel), option_choice},
    NO_EFFECT("addr2line", "PATH", "perch reads DWARF itself"),
    OPTIONS_END,
};

const Option stitch_options[] = {
    {0, "stitch-lbr", NULL,
     "lengthen LBR call stacks with calls from each thread's previous sample",
     AT(session.stitches_lbr), option_flag},
    OPTIONS_END,
};

const Option naming_options[] = {
    {0, "inline", NULL, "show inlined functions in stacks (default; or --no-inline)", AT(inlines),
     option_flag},
    {.include = demangle_options},
    {0, "max-stack", "N", "use only the innermost N frames (default: all)", AT(session.max_stack),
     option_count},
    {.include = stitch_options},
    OPTIONS_END,
};

const Option estimate_options[] = {
    {0, "guess-previous", NULL, "in an estimate, take no sample to have come by a jump",
     AT(session.guesses_previous), option_flag},
    OPTIONS_END,
};

const Option shared_file_options[] = {
    {0, "with-arguments", NULL, "put the whole command line in the page, or in --to-json's file",
     AT(session.shows_arguments), option_flag},
    {.include = clobber_options},
    OPTIONS_END,
};

bool option_itrace(void *target, const char *text, GError **error)
{
    *(const char **)target = text ?: "";
    return itrace_options_parse(&(ItraceOptions){0}, text ?: "", "", error);
}

const Option itrace_options[] = {
    {0, "itrace", "[LETTERS]",
     "the samples to make of an instruction trace, as in i10usg (instructions) or b (branches)",
     AT(session.itrace), option_itrace},
    {0, "no-itrace", NULL, "do not decode a hardware trace", AT(session.skips_traces), option_flag},
    OPTIONS_END,
};

const Option analysis_options[] = {
    {.include = file_options},
    {.include = filter_options},
    {.offset = AT(session.event_switch), .include = event_switch_options},
    {.include = naming_options},
    NO_EFFECT("addr2line-style", "STYLE", "perch reads DWARF itself"),
    NO_EFFECT("unwind-style", "STYLE", "perch has one unwinder"),
    {0, "full-source-path", NULL, "show source files with their folders", AT(full_source_path),
     option_flag},
    {0, "ns", NULL, "show times to the nanosecond", AT(nanoseconds), option_flag},
    {.include = search_options},
    {0, "header", NULL, "first show how and where it was recorded", AT(shows_header), option_flag},
    {0, "header-only", NULL, "show only that", AT(shows_only_header), option_flag},
    {'I', "show-info", NULL, "add the machine's topology to the header", AT(shows_topology),
     option_flag},
    {'D', "dump-raw-trace", NULL, "show every record, in hexadecimal and decoded", AT(dumps),
     option_flag},
    {0, "disable-order", NULL, "take the records in the file's order, whatever their times",
     AT(session.disables_order), option_flag},
    {.include = itrace_options},
    OPTIONS_END,
};

static bool read_thread_count(unsigned *threads, GError **error)
{
    const char *text = g_getenv("PERCH_THREADS");
    guint64 count = 0;
    if (text && *text && !g_ascii_string_to_unsigned(text, 10, 1, MOST_THREADS, &count, NULL))
        return fail(error, ERROR_INVALID, "PERCH_THREADS must be from 1 to %d, not '%s'",
                    MOST_THREADS, text);
    *threads = (unsigned)count;
    return true;
}

static bool read_derived_cache(DerivedCache *cache, GError **error)
{
    const char *size = g_getenv("PERCH_DERIVED_LIMIT");
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "perch", NULL);
    *cache = (DerivedCache){.folder = g_intern_string(folder), .most_size = (u64)2 << 30};
    if (!g_path_is_absolute(folder) || g_strcmp0(size, "0") == 0) {
        cache->most_size = 0;
    } else if (size && *size && !size_parse(size, 1, &cache->most_size, error)) {
        g_prefix_error(error, "PERCH_DERIVED_LIMIT: ");
        return false;
    }
    return true;
}

static void do_nothing(G_GNUC_UNUSED int signal)
{
}

/* In `record | report`, the first Ctrl-C is meant for the recorder, so ignore it and read to the
 * end. A second one ends this process. */
static void ignore_first_interrupt(void)
{
    struct sigaction once = {.sa_handler = do_nothing, .sa_flags = SA_RESTART | SA_RESETHAND},
                     before;
    if (sigaction(SIGINT, &once, &before) == 0 && before.sa_handler == SIG_IGN)
        sigaction(SIGINT, &before, NULL);
}

const char *input_path(const char *given)
{
    return given ?: file_is_pipe(STDIN_FILENO) ? "-" : "perf.data";
}

void input_apply_guest_options(const Invocation *invocation, InputSettings *settings)
{
    const GuestOptions *guests = invocation->guests;
    if (!guests)
        return;
    settings->filter.hide_host = guests->hides_host;
    settings->filter.hide_guests = guests->hides_guests;
    settings->session.naming.names_guests = true;
    settings->session.naming.guests = guests->naming;
}

/* The filter has the last word, and reports a mistake in `text`. */
static void limit_trace(const Session *session, const char *text)
{
    g_autoptr(GArray) ranges = time_ranges_parse(text, session->header, NULL);
    if (ranges && ranges->len)
        hardware_trace_limit_times(session->trace, g_array_index(ranges, TimeRange, 0).first,
                                   g_array_index(ranges, TimeRange, ranges->len - 1).last);
}

Session *input_open(Invocation *invocation, InputSettings *settings, GError **error)
{
    SessionOptions *options = &settings->session;
    if (settings->dumps &&
        !invocation_allows_only(invocation, "dump-raw-trace", RAW_VIEW_OPTIONS, error))
        return NULL;
    if (!invocation_excludes(invocation, "no-itrace", "itrace", error) ||
        !invocation_excludes(invocation, "disable-order", "stitch-lbr latency parallelism", error))
        return NULL;
    options->naming.explain = invocation->verbosity ? terminal_say : NULL;
    options->path = input_path(options->path);
    options->skips_traces |= settings->dumps;
    if (str_equal(options->path, "-") && file_is_pipe(STDIN_FILENO))
        ignore_first_interrupt();
    options->naming.wants_jit_inlines = settings->inlines;
    if (settings->fetches)
        options->notify = invocation_notifier(invocation);
    input_apply_guest_options(invocation, settings);
    invocation->terminal.is_live = settings->session.is_own;
    memory_guard_start();
    options->progress = settings->is_live ? NULL : terminal_progress;
    options->progress_context = &invocation->terminal;
    Session *session = (options->threads || read_thread_count(&options->threads, error)) &&
                               read_derived_cache(&options->naming.derived_cache, error)
                           ? session_open(options, error)
                           : NULL;
    if (session && session->trace && settings->filter.time)
        limit_trace(session, settings->filter.time);
    if (session)
        explain_start(session);
    return session;
}

bool input_show_preamble(Invocation *invocation, const InputSettings *settings, Session *session)
{
    if (settings->shows_header || settings->shows_only_header || settings->shows_topology) {
        g_autoptr(GString) text = g_string_new(NULL);
        header_text_write(session->header, settings->shows_topology, text);
        terminal_write(&invocation->terminal, text);
    }
    if (settings->dumps && !settings->shows_only_header)
        dump_text_write(session, &invocation->terminal);
    return !settings->dumps && !settings->shows_only_header;
}

bool input_has_samples(const Session *session, const Histogram *histogram, GError **error)
{
    return histogram->tables->len || input_fail_without_samples(session, error);
}

bool input_fail_without_samples(const Session *session, GError **error)
{
    if (session->trace) /* they may say why */
        warnings_print(session, false);
    return fail(error, ERROR_NOT_FOUND, "%s has no samples%s", reader_path(session->reader),
                session->stats.records[PERF_RECORD_SAMPLE] ? " that match the filters"
                : session->trace ? " (--itrace=i1i gives every instruction of its trace)"
                                 : "");
}

bool input_is_unchanged(const Session *session, GError **error)
{
    return !reader_has_changed(session->reader) ||
           fail(error, ERROR_DAMAGED, "%s " FILE_HAS_CHANGED, reader_path(session->reader));
}

bool input_finish(Invocation *invocation, const Session *session)
{
    terminal_close(&invocation->terminal);
    explain_result(session);
    /* A changed file explains any other warning, so leave it to main to report just that. */
    if (session->reader && reader_has_changed(session->reader))
        g_log(CHANGED_FILE_LOG, G_LOG_LEVEL_MESSAGE, "%s " FILE_HAS_CHANGED,
              reader_path(session->reader));
    else if (!warnings_print(session, invocation->is_quiet || invocation->terminal.write_error))
        invocation->status = STATUS_FAILED;
    return true;
}
