#include "cli/shared_options/input.h"
#include "commands/inject/injection.h"
#include "record/destination.h"

typedef struct {
    InputSettings input;
    InjectionOptions injection;
    const char *output;
    bool converts_jit_code;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'o', "output", "FILE", "write to FILE (default: standard output)", AT(output), option_text},
    {.include = clobber_options},
    {'j', "jit", NULL, "map JIT code from ELF files, which are made beside the output",
     AT(converts_jit_code), option_flag},
    {'b', "build-ids", NULL, "add the build ids of the binaries that were hit",
     AT(injection.adds_build_ids), option_flag},
    {0, "buildid-all", NULL, "add those of all binaries", AT(injection.adds_all_build_ids),
     option_flag},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

static bool inject(Invocation *invocation, Settings *settings, Session *session,
                   Destination *output, GError **error)
{
    if (!destination_create(output, settings->output, invocation_output_flags(invocation), error))
        return false;
    g_autofree char *folder = g_path_get_dirname(output->file.is_regular ? output->file.path : ".");
    settings->injection.jit_folder = settings->converts_jit_code ? folder : NULL;
    settings->injection.jit_flags = invocation_output_flags(invocation);
    if (!injection_write(session, &settings->injection, output->file.fd, output->form, error)) {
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
    Settings settings = {.input.session.threads = 1, .output = "-"};
    if (!invocation_parse(invocation, &settings, error))
        return false;
    settings.input.session.naming.ignores_jit_dumps = !settings.converts_jit_code;
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    Destination output = {0};
    const bool is_done = session && inject(invocation, &settings, session, &output, error);
    output_file_clear(&output.file);
    return is_done;
}

static const Example examples[] = {
    {"inject --jit -i perf.data -o jit.data", "JIT code, for other tools"},
    {"inject -b -i perf.data -o ids.data", "add build ids"},
    {0},
};

const Command command_inject = {
    .name = "inject",
    .summary = "Copy a recording, adding build ids or JIT code for other readers",
    .options = options,
    .run = run,
    .examples = examples,
};
