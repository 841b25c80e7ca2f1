#include "cli/shared_options/input.h"
#include "commands/inject/injection.h"
#include "commands/inject/known_build_ids.h"

typedef struct {
    InputSettings input;
    const char *output;
    InjectionOptions injection;
} Settings;

#define AT(member) offsetof(Settings, member)

#define NO_GUESTS                                                                               \
    "perch does not merge a guest's recording into its host's (read each by itself, or sample " \
    "both with 'perch kvm --host --guest record')"

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'o', "output", "FILE", "write to FILE (default: standard output)", AT(output), option_text},
    {.include = clobber_options},
    {'j', "jit", NULL, "map JIT code from ELF files, which are made beside the output",
     AT(injection.converts_jit_code), option_flag},
    {'b', "build-ids", NULL, "add the build ids of the binaries that were hit",
     AT(injection.adds_build_ids), option_flag},
    {0, "buildid-all", NULL, "add those of all binaries", AT(injection.adds_all_build_ids),
     option_flag},
    {'B', "mmap2-buildids", NULL,
     "keep only the mappings of files that were hit, each with its build id",
     AT(injection.maps_lazily), option_flag},
    {0, "mmap2-buildid-all", NULL, "keep all mappings, each with its build id",
     AT(injection.maps_with_build_ids), option_flag},
    {0, "known-build-ids", "LIST",
     "use these ids, as 'ID PATH,...' or file://NAME; alone, it implies -b",
     AT(injection.known_build_ids), known_build_ids_parse},
    {0, "convert-callchain", NULL, "unwind stack copies into call chains, and drop them",
     AT(injection.unwinds), option_flag},
    {0, "aslr", NULL, "replace addresses with made-up ones that give the same names",
     AT(injection.shuffles), option_flag},
    {'s', "sched-stat", NULL, "weigh each sched_switch by how long its thread then waited",
     AT(injection.merges_delays), option_flag},
    {0, "itrace", "[LETTERS]", "replace an instruction trace with these samples, as in i100usl",
     AT(input.session.itrace), option_itrace},
    {0, "strip", NULL, "with --itrace, keep no other events", AT(injection.strips), option_flag},
    {.offset = AT(input), .include = search_options},
    NO_EFFECT("unwind-style", "STYLE", "perch has one unwinder"),
    REFUSED(0, "guest-data", "[SPEC]", NO_GUESTS),
    REFUSED(0, "guestmount", "DIR", NO_GUESTS),
    REFUSED(0, "vm-time-correlation", "[SPEC]",
            "perch never changes a recording in place, and decodes no trace of a guest (record in "
            "the guest, or sample it with 'perch kvm record')"),
    OPTIONS_END,
};

static bool inject(Invocation *invocation, const Settings *settings, Session *session,
                   Destination *output, GError **error)
{
    if (!destination_create(output, settings->output, settings->injection.output_flags, error))
        return false;
    if (!injection_run(session, &settings->injection, output, error)) {
        g_prefix_error(error, "cannot copy %s to %s: ", reader_path(session->reader),
                       output->file.path);
        return false;
    }
    return input_is_unchanged(session, error) &&
           invocation_publish(invocation, &output->file, error) &&
           input_finish(invocation, session);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GHashTable) known = known_build_ids_new();
    Settings settings = {.output = "-", .injection.known_build_ids = known};
    InjectionOptions *injection = &settings.injection;
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_excludes(invocation, "jit", "aslr", error) ||
        !invocation_excludes(invocation, "mmap2-buildids", "mmap2-buildid-all", error))
        return false;
    settings.input.session.naming.ignores_jit_dumps = !injection->converts_jit_code;
    settings.input.session.usual_itrace = settings.input.session.itrace ? "ibxwpe" : NULL;
    injection->adds_build_ids |=
        g_hash_table_size(known) && !injection->maps_lazily && !injection->maps_with_build_ids;
    injection->output_flags = invocation_output_flags(invocation);
    injection->notify = invocation_notifier(invocation);
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    Destination output = {0};
    const bool is_done = session && inject(invocation, &settings, session, &output, error);
    output_file_clear(&output.file);
    return is_done;
}

static const Example examples[] = {
    {"inject --jit -i perf.data -o jit.data", "JIT code, for other tools"},
    {"inject -b -i perf.data -o ids.data", "add build ids"},
    {"inject --convert-callchain -o small.data", "unwind stack copies once, and drop them"},
    {"inject --itrace=i100usl --strip -o lbr.data", "branch stacks from a trace, for AutoFDO"},
    {0},
};

const Command command_inject = {
    .name = "inject",
    .summary = "Copy a recording, with build ids, JIT code, unwound stacks or other changes",
    .options = options,
    .run = run,
    .examples = examples,
};
