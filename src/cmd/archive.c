#include "analysis/hits.h"
#include "base/file.h"
#include "capture/destination.h"
#include "cmd/input.h"

#include <errno.h>
#include <sys/stat.h>

typedef struct {
    InputSettings input;
    const char *output;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'o', "output", "FILE", "write to FILE (default: RECORDING.tar.zst)", AT(output), option_text},
    {.offset = AT(input), .include = search_options},
    NO_EFFECT("all", NULL, "the recording is always in it"),
    OPTIONS_END,
};

/* Scripts that call it perf expect perf's name, though bzip2 takes thirty times as long. */
static char *usual_name(const char *recording)
{
    return g_strconcat(recording,
                       str_equal(program_invocation_short_name, "perf") ? ".tar.bz2" : ".tar.zst",
                       NULL);
}

static bool write_archive(Session *session, const Destination *output, GError **error)
{
    g_autoptr(GArray) files = hits_sources(session);
    if (!bundle_write(output->fd, output->path, reader_descriptor(session->reader), files, error)) {
        g_prefix_error(error, "cannot write %s: ", output->path);
        return false;
    }
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS};
    const char **path = &settings.input.session.path;
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_limit_operands(invocation, *path ? 0 : 1, error))
        return false;
    *path = *path ?: *invocation->words ?: "perf.data";
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session)
        return false;
    if (!g_file_test(*path, G_FILE_TEST_IS_REGULAR))
        return fail(error, "%s is not one file (make it one with 'perch inject -o FILE')",
                    reader_path(session->reader));

    struct stat recording, existing;
    if (settings.output && stat(*path, &recording) == 0 && stat(settings.output, &existing) == 0 &&
        file_is_same(&recording, &existing))
        return fail(error, "%s is the recording itself (give -o another name)", settings.output);
    if (settings.output && g_str_has_suffix(settings.output, ".zip"))
        return fail(error, "an archive is a tar (end its name with .tar, .zst, .gz, .bz2 or .xz)");

    g_autofree char *usual = usual_name(*path);
    g_auto(Destination) output = {.fd = -1};
    if (!destination_open(&output, settings.output ?: usual, error) ||
        !write_archive(session, &output, error) || !destination_commit(&output, error))
        return false;
    input_finish(invocation, &settings.input, session);
    if (output.is_regular)
        terminal_say("wrote %s, which -i opens on any machine", output.path);
    return true;
}

const Command command_archive = {
    .name = "archive",
    .operands = "[RECORDING]",
    .summary = "Pack a recording with every file that its names come from",
    .options = options,
    .run = run,
};
