#include "commands/record/record_options.h"

#include "base/quantity.h"
#include "base/text.h"
#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"

enum { HIGHEST_COMPRESSION = 22 };

static bool parse_compression(void *level, const char *text, GError **error)
{
    guint64 number = 1;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, HIGHEST_COMPRESSION, &number, NULL))
        return fail(error, ERROR_INVALID, "'%s' is not a level from 1 to %d", text,
                    HIGHEST_COMPRESSION);
    *(int *)level = (int)number;
    return true;
}

static bool parse_size(void *target, const char *text, GError **error)
{
    return size_parse(text, 1, target, error);
}

static bool parse_rotation(void *target, const char *text, GError **error)
{
    return rotation_parse(text, target, error);
}

/* "DATA", "DATA,AUX" or ",AUX" */
static bool parse_ring_sizes(void *target, const char *text, GError **error)
{
    RecordOptions *record = target;
    const char *comma = strchr(text, ',');
    g_autofree char *data = g_strndup(text, strcspn(text, ","));
    return (comma == text || ring_size_parse(&record->ring_size, data, error)) &&
           (!comma || ring_size_parse(&record->sampling.trace.area_size, comma + 1, error));
}

static bool parse_snapshot(void *target, const char *text, GError **error)
{
    enum { CORESIGHT_FRAME = 16, LARGEST_SNAPSHOT = 1 << 30 };
    AuxOptions *trace = target;
    trace->takes_snapshots = true;
    trace->takes_last_snapshot = text && *text == 'e';
    const char *size = text ? text + trace->takes_last_snapshot : "";
    u64 bytes = 0;
    if (*size && ((!number_parse(size, &bytes) && !size_parse(size, 1, &bytes, NULL)) ||
                  bytes > LARGEST_SNAPSHOT))
        return fail(error, ERROR_INVALID,
                    "'%s' is not e, a size of at most 1G, or both, as in e64K", text);
    /* A snapshot must start where a frame does. */
    trace->snapshot_size = bytes + -bytes % CORESIGHT_FRAME;
    return true;
}

static bool parse_synthesis(void *unsynthesized, const char *text, GError **error)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } names[] = {{"no", 0},
                 {"none", 0},
                 {"all", SYNTH_ALL},
                 {"task", SYNTH_TASKS},
                 {"mmap", SYNTH_TASKS | SYNTH_MAPPINGS},
                 {"cgroup", SYNTH_CGROUPS}};
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
    *(unsigned *)unsynthesized = SYNTH_ALL;
    for (char **word = words; *word; word++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(names) && g_ascii_strcasecmp(*word, names[i].name) != 0)
            i++;
        if (i == G_N_ELEMENTS(names))
            return fail(error, ERROR_INVALID, "'%s' is not task, mmap, cgroup, all or no", *word);
        *(unsigned *)unsynthesized &= ~names[i].kinds;
    }
    return true;
}

static bool add_switch_events(void *target, const char *text, G_GNUC_UNUSED GError **error)
{
    const char **list = target;
    g_autofree char *both = *list ? g_strjoin(",", *list, text, NULL) : NULL;
    *list = g_intern_string(both ?: text);
    return true;
}

static bool parse_servers(void *urls, const char *text, G_GNUC_UNUSED GError **error)
{
    *(const char **)urls = !text || str_equal(text, "system") ? "" : *text ? text : NULL;
    return true;
}

static bool parse_filter_action(void *is_given, const char *text, GError **error)
{
    *(bool *)is_given = true;
    return text_list_has("pin unpin", " ", text) ||
           fail(error, ERROR_INVALID, "'%s' is not pin or unpin", text);
}

#define NO_BPF_EVENTS "perch does not compile BPF programs as events (use --probe, and --filter)"

#define AT(member) offsetof(RecordSettings, member)

const Option record_options[] = {
    {.offset = AT(selection), .include = selection_options},
    {.offset = AT(record.measurement), .include = measurement_options},
    {0, "per-thread", NULL, "use a buffer for each thread, and follow no new ones",
     AT(record.measurement.target.per_thread), option_flag},
    {.offset = AT(record.sampling), .include = sampling_options},
    {0, "strict-freq", NULL, "fail or lose samples, rather than sample less often than -F says",
     AT(record.sampling.keeps_rate), option_flag},
    {'o', "output", "FILE", "write to FILE, or with - to standard output (default: perf.data)",
     AT(record.path), option_text},
    {.include = clobber_options},
    {'z', "compression-level", "[=N]", "compress with zstd, at level N (default: 1)",
     AT(record.compression_level), parse_compression},
    {0, "max-size", "SIZE", "stop when the recording is this large", AT(record.max_size),
     parse_size},
    {0, "overwrite", NULL, "keep only the latest samples, until a switch or the end",
     AT(record.sampling.overwrites), option_flag},
    {0, "switch-output", "[=WHEN]",
     "start a new file on 'signal' (SIGUSR2), at a size, or after a time", AT(record.rotation),
     parse_rotation},
    {0, "switch-output-event", "LIST", "also start one at each hit of these events",
     AT(switch_events), add_switch_events, .complete = complete_events},
    {0, "switch-max-files", "N", "keep only the last N of those files",
     AT(record.rotation.most_files), option_count},
    {0, "timestamp-filename", NULL, "add the time to the file's name", AT(record.timestamps_name),
     option_flag},
    {0, "timestamp-boundary", NULL, "store the times of the first and last samples, even with -B",
     AT(record.needs_sample_times), option_flag},
    {0, "synth", "LIST", "describe only these of what is already there: task, mmap, cgroup or no",
     AT(record.sampling.unsynthesized), parse_synthesis},
    {'m', "mmap-pages", "SIZE[,AUX]",
     "the buffer for each CPU, and that for a hardware trace, in pages or as a size such as 8M",
     AT(record), parse_ring_sizes},
    {'S', "snapshot", "[=[e]SIZE]",
     "keep only the latest of a hardware trace, and write it on SIGUSR2, and with e at the end",
     AT(record.sampling.trace), parse_snapshot},
    {.offset = AT(record.grouping), .include = grouping_options},
    {0, "no-buffering", NULL, "write each sample at once", AT(record.sampling.no_buffering),
     option_flag},
    {'r', "realtime", "PRIORITY", "drain the buffers at this SCHED_FIFO priority", AT(priority),
     option_count},
    {'B', "no-buildid", NULL, "store no build ids, and cache no binaries",
     AT(record.sampling.omits_build_ids), option_flag},
    {'N', "no-buildid-cache", NULL, "cache no binaries", AT(record.skips_cache), option_flag},
    {0, "no-no-buildid", NULL, "store build ids, whatever -B or the settings say"},
    {0, "no-no-buildid-cache", NULL, "cache binaries, whatever -N or the settings say"},
    {0, "buildid-mmap", NULL, "put build ids in mappings' records, in place of inodes (default)",
     AT(record.sampling.maps_build_ids), option_choice},
    {0, "buildid-all", NULL, "list and cache every binary that is mapped, even if it is not hit",
     AT(record.lists_all_binaries), option_flag},
    {0, "kcore", NULL, "make the output a folder, with a copy of the kernel's code",
     AT(record.copies_kcore), option_flag},
    {0, "vmlinux", "FILE", "cache the running kernel's file too, for its lines and its code",
     AT(vmlinux), option_existing_path},
    {0, "debuginfod", "[=URLS]",
     "at the end, fetch the debug files of what was hit, and cache them", AT(debuginfod),
     parse_servers},
    {0, "no-bpf-event", NULL, "do not list the BPF programs and trampolines that are loaded",
     AT(record.sampling.omits_bpf), option_flag},
    QUIET_OPTION("print only errors"),
    VERBOSE_OPTION("show what the kernel is asked for"),
    {0, "dry-run", NULL, "only check the options and events", AT(is_dry_run), option_flag},
    {0, "setup-filter", "ACTION", "only say that filters need no pin or unpin",
     AT(only_sets_up_filter), parse_filter_action},
    REFUSED(0, "aux-sample", "[=SIZE]",
            "perch does not decode a trace inside samples (record the whole trace, or its latest "
            "part with --snapshot)"),
    REFUSED(0, "clang-path", "PATH", NO_BPF_EVENTS),
    REFUSED(0, "clang-opt", "OPTIONS", NO_BPF_EVENTS),
    NO_EFFECT("tail-synthesize", NULL, "perch follows processes from the start to the end"),
    NO_EFFECT("aio", "[=N]", "perch always writes in the background"),
    NO_EFFECT("affinity", "MODE", "perch does not pin itself"),
    NO_EFFECT("mmap-flush", "SIZE", "perch drains whatever there is"),
    NO_EFFECT("proc-map-timeout", "MS", "perch reads every mapping"),
    NO_EFFECT("num-thread-synthesize", "N", "one thread describes the running processes"),
    OPTIONS_END,
};
