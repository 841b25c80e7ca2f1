#include "analysis/build_ids.h"
#include "base/error.h"
#include "binary/keep.h"
#include "capture/recorder.h"
#include "cmd/input.h"
#include "engine/driver.h"
#include "kernel/clock.h"
#include "output/warnings.h"

#include <stdio.h>
#include <unistd.h>

enum { HIGHEST_COMPRESSION = 22, LARGEST_RING = 1 << 30 };

typedef struct {
    RecordOptions record;
    bool is_quiet, skips_cache;
} Settings;

static bool add_events(void *lists, const char *text, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(*(GPtrArray **)lists, (char *)text);
    return true;
}

static bool parse_frequency(void *target, const char *text, GError **error)
{
    *(u64 *)target = sampling_frequency_limit();
    return g_ascii_strcasecmp(text, "max") == 0 || option_count(target, text, error);
}

static bool parse_stacks(void *target, const char *text, GError **error)
{
    StackOptions *stacks = target;
    if (text)
        return stack_options_parse(stacks, text, error);
    stacks->method = stacks->method ?: STACKS_FRAME_POINTER;
    return true;
}

static bool parse_clock(void *target, const char *text, GError **error)
{
    return clock_parse(text, target, error);
}

static bool parse_compression(void *level, const char *text, GError **error)
{
    guint64 number = 1;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, HIGHEST_COMPRESSION, &number, NULL))
        return fail(error, "'%s' is not a level from 1 to %d", text, HIGHEST_COMPRESSION);
    *(int *)level = (int)number;
    return true;
}

/* Pages, or bytes with a unit; rounded up to what the kernel takes. */
static bool parse_ring_size(void *target, const char *text, GError **error)
{
    static const char units[] = "BKMG";
    char *suffix;
    u64 count = g_ascii_strtoull(text, &suffix, 10), page = (u64)getpagesize();
    const char *unit = *suffix && !suffix[1] ? strchr(units, g_ascii_toupper(*suffix)) : NULL;
    u64 scale = unit ? BIT(10 * (unit - units)) : page;
    if (!count || (*suffix && !unit) || count > LARGEST_RING / scale)
        return fail(error, "'%s' is not a number of pages, or a size such as 8M, of at most 1G",
                    text);
    *(u64 *)target = MAX(BIT(g_bit_storage(count * scale - 1)), page);
    return true;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'e', "event", "LIST", "the events to sample (default: cycles, or else cpu-clock)",
     AT(record.event_lists), add_events},
    {'F', "freq", "N", "take N samples a second, or 'max' (default: 4000)",
     AT(record.sampling.frequency), parse_frequency},
    {'c', "count", "N", "take a sample every N events", AT(record.sampling.period), option_count},
    {'g', NULL, NULL, "record stacks, by frame pointers unless --call-graph says otherwise",
     AT(record.sampling.stacks), parse_stacks},
    {0, "call-graph", "METHOD", "record stacks: fp[,DEPTH] or dwarf[,BYTES] (default: 8192 bytes)",
     AT(record.sampling.stacks), parse_stacks},
    {0, "sample-cpu", NULL, "record which CPU each sample is from", AT(record.sampling.samples_cpu),
     option_flag},
    {'k', "clockid", "CLOCK", "stamp records with this clock (default: monotonic)",
     AT(record.sampling.clock), parse_clock},
    {'o', "output", "FILE", "write to FILE (default: perf.data)", AT(record.path), option_text},
    {'z', "compression-level", "[=N]", "compress with zstd, at level N (default: 1)",
     AT(record.compression_level), parse_compression},
    {'m', "mmap-pages", "SIZE", "the buffer for each CPU, in pages or as a size such as 8M",
     AT(record.ring_size), parse_ring_size},
    {'B', "no-buildid", NULL, "store no build ids, and cache no binaries",
     AT(record.sampling.omits_build_ids), option_flag},
    {'N', "no-buildid-cache", NULL, "cache no binaries", AT(skips_cache), option_flag},
    {'q', "quiet", NULL, "print only errors", AT(is_quiet), option_flag},
    {0, "aio", "[=N]", "no effect: perch always writes in the background", 0,
     option_without_effect},
    {0, "no-bpf-event", NULL, "no effect: perch records no BPF events", 0, option_without_effect},
    OPTIONS_END,
};

static void cache_binaries(const GPtrArray *binaries, bool is_quiet)
{
    g_autoptr(GError) error = NULL;
    FOR_EACH_POINTER(Binary, binary, binaries)
        if (!binary_keep(binary, &error))
            break;
    if (error && !is_quiet)
        terminal_say("warning: the binaries were not cached: %s", error->message);
}

static void tell_summary(const Settings *settings, const Recorder *recorder, const Census *census)
{
    u64 size = writer_file_size(recorder->writer);
    warnings_tell_of_losses(census);
    fprintf(stderr, "[ perch record: Captured and wrote %.3f MB %s (%" PRIu64 " samples)",
            (double)size / (1 << 20), settings->record.path, census->records[PERF_RECORD_SAMPLE]);
    if (settings->record.compression_level)
        fprintf(stderr, ", compressed (ratio is %.3f)", writer_compression_ratio(recorder->writer));
    fputs(" ]\n", stderr);
}

/* Only a reading of the recording tells which binaries were hit, since stacks must be unwound. */
static bool read_back(Invocation *invocation, const Settings *settings, Recorder *recorder,
                      GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", recorder->destination.fd);
    InputSettings input = {.session = {.path = path, .naming.force = true}};
    g_autoptr(Session) session = input_open(invocation, &input, error);
    if (!session)
        return false;
    if (settings->record.sampling.omits_build_ids) {
        drive_unordered(session, &(Visitor){0});
    } else {
        g_autoptr(GPtrArray) hit = build_ids_add(session, recorder->writer);
        if (!writer_finish(recorder->writer, error))
            return false;
        if (!settings->skips_cache)
            cache_binaries(hit, settings->is_quiet);
    }
    terminal_close(&invocation->terminal);
    if (access(settings->record.path, F_OK) != 0)
        terminal_say("warning: %s was moved or removed while it was being recorded",
                     settings->record.path);
    if (!settings->is_quiet)
        tell_summary(settings, recorder, &session->census);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) event_lists = g_ptr_array_new();
    Settings settings = {.record = {event_lists, .sampling.clock = CLOCK_MONOTONIC,
                                    .path = "perf.data", .command_line = invocation->command_line}};
    unsigned threads;
    if (!invocation_parse(invocation, &settings, error) || !input_thread_count(&threads, error))
        return false;
    settings.record.workload = invocation->words;
    if (settings.record.sampling.frequency > sampling_frequency_limit() && !settings.is_quiet)
        terminal_say("warning: sampling at %" PRIu64
                     " Hz, which is kernel.perf_event_max_sample_rate",
                     sampling_frequency_limit());

    Recorder recorder;
    bool is_recorded =
        recorder_run(&recorder, &settings.record, error) &&
        (!recorder.destination.is_regular || read_back(invocation, &settings, &recorder, error));
    recorder_clear(&recorder);
    if (is_recorded || recorder.failed_to_execute)
        invocation->status = recorder.workload.status;
    return is_recorded;
}

const Command command_record = {
    .name = "record",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .summary = "Run a command and record its profile in perf.data",
    .options = options,
    .runs_a_command = true,
    .run = run,
};
