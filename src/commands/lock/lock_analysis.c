#include "commands/lock/lock_analysis.h"

#include "base/file/file.h"
#include "base/text.h"
#include "cli/live_session.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/measuring.h"
#include "commands/lock/owner_probes.h"

#define LOCK_TABLE                                                                   \
    "# output: | +(Name +)?(acquired|contended|(avg|total|max|min) wait)\\b"         \
    "| {1,9}\\d+( +[\\d.]+ [num]?[smh]){3} "                                         \
    "| Thread ID: comm\\n|Address of instance: |\\{\\s*\"lost_samples\": ?\\d+,\\s*" \
    "\"untimed_waits\"|(type,stack|tid,comm|address,name,type|cgroup),acquired,"     \
    "|tid,comm\\r\\n|address,name\\r\\n0x|\\{\\s*\"(threads|locks)\": "              \
    "\\[\\s*(\\]|\\{\\s*\"(tid|address)\")"

static const OutputKind kind_locks = {.name = "an output of perch lock", .start = LOCK_TABLE};

/* Without a heading, there is only the shape of a row to go by. */
static const OutputKind kind_lock_rows = {
    .name = "an output of perch lock",
    .start = LOCK_TABLE "|(.{20,} )?(?=[ \\d]{10}[ \\n]|[ \\d.]{9} [num]?[smh]) +\\d"
                        "|\\d+(?<separator>[^\\w\\n]+ )(\\d+\\k<separator>)*\\S+\\k<separator>"};

const char *const lock_tracepoints[] = {"lock:contention_begin|lock:lock_contended",
                                        "lock:contention_end|lock:lock_acquired", NULL};

/* perf writes this table to standard error, so scripts collect it with 2>FILE. */
static void copy_to_error_file(const GString *text)
{
    struct stat errors, output;
    if (fstat(STDERR_FILENO, &errors) == 0 && S_ISREG(errors.st_mode) &&
        !(fstat(STDOUT_FILENO, &output) == 0 && file_is_same(&errors, &output)))
        file_write_all(STDERR_FILENO, text->str, text->len);
}

static void note_omissions(const Contention *contention)
{
    if (contention->options->locks && !contention->has_wanted_lock)
        terminal_say("note: -L matches no lock that was waited for. Only global variables and "
                     "mmap_lock have names, so "
                     "find another by its callers (-S) or its address (-l)");
    if (contention->untimed)
        terminal_say("note: the times leave out %" PRIu64
                     " wait%s of which only one end was recorded",
                     contention->untimed, plural(contention->untimed));
    if (contention->without_cgroup)
        terminal_say("note: left out %" PRIu64 " wait%s in cgroups whose names are unknown",
                     contention->without_cgroup, plural(contention->without_cgroup));
}

bool lock_write_table(void *context, Session *session, GError **error)
{
    LockSettings *settings = context;
    Terminal *terminal = &settings->invocation->terminal;
    g_auto(Filter) filter = {0};
    if (!filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_auto(Contention) contention;
    if (!contention_read(&contention, session, &filter, &settings->contention, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    settings->table.out = out;
    settings->layout.omits_heading = settings->invocation->is_quiet;
    if (settings->layout.figures.count)
        lock_table_write(&contention, &settings->layout, &settings->table);
    else
        lock_list_write(&contention, &settings->table);
    if (settings->copies_to_error_file)
        copy_to_error_file(out);
    terminal_write(settings->result.terminal, out);
    if (settings->layout.figures.count && !settings->invocation->is_quiet &&
        terminal_close(terminal))
        note_omissions(&contention);
    return true;
}

bool lock_open_output(LockSettings *settings, GError **error)
{
    Invocation *invocation = settings->invocation;
    return invocation_excludes(invocation, "dump-raw-trace", "output json csv use-bpf", error) &&
           format_options_check(invocation, "", "field-separator", error) &&
           result_file_open(&settings->result, invocation, settings->output,
                            invocation->is_quiet ? &kind_lock_rows : &kind_locks, error);
}

bool lock_show_recording(LockSettings *settings, GError **error)
{
    Invocation *invocation = settings->invocation;
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    return session &&
           (!input_show_preamble(invocation, &settings->input, session) ||
            lock_write_table(settings, session, error)) &&
           input_finish(invocation, session);
}

bool lock_show_live(LockSettings *settings, GError **error)
{
    Invocation *invocation = settings->invocation;
    /* A wait may end on another CPU. */
    TargetOptions *target = &settings->measurement.target;
    settings->input.filter.cpus = g_steal_pointer(&target->cpus);
    target->all_cpus |= settings->input.filter.cpus && !target->pids && !target->tids;
    g_auto(EventList) events;
    event_list_init(&events);
    LiveSession live = {
        .record = {.measurement = settings->measurement,
                   .sampling = {.stacks.method = STACKS_FRAME_POINTER,
                                .only_kernel_stacks = true,
                                .cgroups = settings->by_cgroup || settings->contention.cgroups}},
        .events = &events,
        .input = settings->input,
        .read = lock_write_table,
        .context = settings};
    signals_survive_repeat();
    Selection more = {0};
    if (contention_wants_mmap_lock(&settings->contention))
        selection_add(&more,
                      (SelectionStep){.kind = STEP_EVENTS,
                                      .text = MMAP_LOCK_START_EVENT
                                      "/call-graph=no/," MMAP_LOCK_RETURN_EVENT "/call-graph=no/"});
    const bool is_shown =
        measuring_complete_options(invocation, &more, &live.record.measurement, error) &&
        live_session_add_tracepoints(&events, lock_tracepoints, error) &&
        (!settings->by_owner || owner_probes_select(&more, live.record.measurement.warn, error)) &&
        selection_begin(&more, &events, error) && live_session_run(invocation, &live, error);
    measuring_clear(&more);
    return is_shown;
}
