#include "base/file/file.h"
#include "cli/shared_options/input.h"
#include "commands/archive/unpack.h"
#include "perfdata/archive/archive_contents.h"
#include "profile/binaries/hit_binaries.h"
#include "symbols/location.h"

#include <errno.h>
#include <fcntl.h>

typedef struct {
    InputSettings input;
    const char *output, *excluded;
    bool unpacks;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'o', "output", "FILE", "write to FILE (default: RECORDING.tar.zst)", AT(output), option_text},
    {.include = clobber_options},
    {.offset = AT(input), .include = search_options},
    {0, "exclude-buildids", "FILE", "leave out the builds that FILE lists, as buildid-list does",
     AT(excluded), option_existing_path},
    {0, "unpack", NULL, "put an archive's builds in the cache, and its recording here", AT(unpacks),
     option_flag},
    NO_EFFECT("all", NULL, "the recording is always in it"),
    OPTIONS_END,
};

/* Scripts that run perch as `perf` expect perf's file name, though bzip2 takes thirty times as
 * long. */
static char *usual_name(const char *recording)
{
    return g_strconcat(recording,
                       str_equal(program_invocation_short_name, "perf") ? ".tar.bz2" : ".tar.zst",
                       NULL);
}

static bool open_archive(Invocation *invocation, OutputFile *output, const char *path,
                         GError **error)
{
    static const OutputKind archive = {.name = "an archive of a recording",
                                       .recognises = perf_archive_holds_recording,
                                       .keeps_old = true};
    if (!str_equal(path, "-"))
        return output_file_open(output, path, &archive, invocation_output_flags(invocation), error);
    return isatty(STDOUT_FILENO)
               ? fail(error, ERROR_INVALID,
                      "an archive is not for a terminal (give -o a file, or a pipe)")
               : output_file_adopt(output, STDOUT_FILENO, "standard output", error);
}

/* A hardware trace is decoded with the code that ran, which no sample may have hit. */
static GArray *files_to_pack(Session *session)
{
    GArray *files = hit_binaries_files(session);
    if (!session->stats.records[RECORD_AUXTRACE_INFO])
        return files;
    g_array_set_size(files, 0);
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(session->catalog)) {
        if (binary_user_file(binary))
            binary_locate(binary, 0); /* which finds the files of its symbols */
        binary_list_used_files(binary, files);
    }
    return files;
}

/* Each line of the list starts with a build id. */
static bool exclude_builds(GArray *files, const char *path, GError **error)
{
    g_autofree char *text = file_read_text(AT_FDCWD, path);
    if (!text)
        return fail(error, error_kind(errno), "cannot read %s: %s", path, g_strerror(errno));
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const BuildId id = build_id_parse(line, strcspn(g_strchug(line), " \t\r"));
        /* perf lists a binary that has no build id by its name alone. */
        if (!id.size && !strchr("#/[", *line))
            return fail(error, ERROR_INVALID, "a line of %s does not start with a build id: %s",
                        path, line);
        for (guint i = files->len; id.size && i--;)
            if (build_id_equal(&g_array_index(files, CachedFile, i).id, &id))
                g_array_remove_index(files, i);
    }
    return true;
}

static bool write_archive(Session *session, const char *excluded, const OutputFile *output,
                          GError **error)
{
    g_autoptr(GArray) files = files_to_pack(session);
    if (excluded && !exclude_builds(files, excluded, error))
        return false;
    g_autoptr(GError) cause = NULL;
    perf_archive_write(output->fd, output->path, reader_descriptor(session->reader), files, &cause);
    /* Writing from a mapped file that has shrunk gives a misleading error, so report the change
     * first. */
    return input_is_unchanged(session, error) &&
           (!cause ||
            fail(error, cause->code, "cannot write %s: %s", output->path, cause->message));
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS};
    const char **path = &settings.input.session.path;
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_limit_operands(invocation, *path ? 0 : 1, error) ||
        !invocation_allows_only(invocation, "unpack", "input output force clobber", error))
        return false;
    if (settings.unpacks)
        return archive_unpack(invocation,
                              &(UnpackOptions){.path = *path ?: *invocation->words,
                                               .output = settings.output,
                                               .force = settings.input.session.naming.force},
                              error);
    *path = *path ?: *invocation->words ?: "perf.data";
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session)
        return false;
    if (!g_file_test(*path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_INVALID,
                    "%s is not one file (make it one with 'perch inject -o FILE')",
                    reader_path(session->reader));

    if (settings.output && g_str_has_suffix(settings.output, ".zip"))
        return fail(error, ERROR_INVALID,
                    "an archive is a tar (end its name with .tar, .zst, .gz, .bz2 or .xz)");

    g_autofree char *usual = usual_name(*path);
    g_auto(OutputFile) output = {0};
    if (!open_archive(invocation, &output, settings.output ?: usual, error) ||
        !write_archive(session, settings.excluded, &output, error) ||
        !invocation_publish(invocation, &output, error))
        return false;
    input_finish(invocation, session);
    if (output.is_regular)
        invocation_notifier(invocation)("wrote %s, which -i opens on any machine%s", output.path,
                                        settings.excluded ? " that has the excluded builds" : "");
    return true;
}

static const Example examples[] = {
    {"archive", "write perf.data.tar.zst, which -i opens anywhere"},
    {"archive --unpack perf.data.tar.bz2", "add the builds in it to the cache"},
    {0},
};

const Command command_archive = {
    .name = "archive",
    .operands = "[RECORDING | ARCHIVE]",
    .summary = "Pack a recording with every file that its names come from",
    .options = options,
    .run = run,
    .examples = examples,
};
