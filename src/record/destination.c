#include "record/destination.h"

#include "base/file/file.h"
#include "record/recording_folder.h"

#include <errno.h>
#include <stdio.h>

#define RECORDING_START "PERFILE2|2ELIFREP|PERFFILE"

static const OutputKind recording = {
    .name = "a recording", .start = RECORDING_START, .keeps_old = true};
static const OutputKind old_recording = {.name = "a recording", .start = RECORDING_START};

bool destination_create(Destination *destination, const char *path, OutputFlags flags,
                        GError **error)
{
    OutputFile *file = &destination->file;
    const bool is_standard = str_equal(path, "-");
    if (is_standard ? !output_file_adopt(file, STDOUT_FILENO, "standard output", error)
                    : !output_file_open(file, path, &recording, flags, error))
        return false;
    destination->form = is_standard || file_is_pipe(file->fd) ? FORM_PIPE : FORM_FILE;
    return !is_standard || !isatty(file->fd) ||
           fail(error, ERROR_INVALID,
                "a recording is not for a terminal (pipe it into 'perch report', or give -o "
                "a file)");
}

static bool fail_to_create(const char *path, GError **error)
{
    return fail(error, error_kind(errno), "cannot create %s: %s", path, g_strerror(errno));
}

static bool is_kept_as_old(const char *path)
{
    struct stat status;
    return (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size) ||
           recording_folder_is(path);
}

static bool replaces_folder(const char *path)
{
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    return recording_folder_is(path) || (is_kept_as_old(path) && recording_folder_is(old));
}

static bool check_replaceable(const char *path, OutputFlags flags, GError **error)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && !recording_folder_is(path))
        return fail(error, ERROR_INVALID,
                    "%s is there already, and is not a recording (give -o another name)", path);
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    return output_target_check(path, &old_recording, flags, error) &&
           (!is_kept_as_old(path) || output_target_check(old, &old_recording, flags, error));
}

static bool open_staged(Destination *destination, OutputFlags flags, GError **error)
{
    if (!check_replaceable(destination->path, flags, error))
        return false;
    g_autofree char *parent = g_path_get_dirname(destination->path);
    g_autofree char *staging = g_build_filename(parent, ".perch-XXXXXX", NULL);
    if (!g_mkdtemp(staging))
        return fail_to_create(destination->path, error);
    g_autofree char *data = g_build_filename(staging, RECORDING_FOLDER_DATA, NULL);
    destination->staging = g_steal_pointer(&staging);
    return output_file_open(&destination->file, data, &recording, flags, error);
}

bool destination_create_any(Destination *destination, const char *path, OutputFlags flags,
                            bool is_folder, GError **error)
{
    const bool is_standard = str_equal(path, "-");
    *destination = (Destination){.form = FORM_FILE, .is_folder = is_folder};
    if (is_standard && is_folder)
        return fail(error, ERROR_INVALID, "--kcore makes a folder (give -o a name for it)");
    g_autofree char *resolved = is_standard ? NULL : output_target_resolve(path, error);
    if (!is_standard && !resolved)
        return false;
    if (resolved && (is_folder || (!g_str_has_suffix(path, "/") && replaces_folder(resolved)))) {
        /* A shell completes a folder's name with a slash. */
        for (size_t end = strlen(resolved); end > 1 && resolved[end - 1] == '/';)
            resolved[--end] = '\0';
        destination->path = g_steal_pointer(&resolved);
        return open_staged(destination, flags, error);
    }
    return destination_create(destination, path, flags, error);
}

static bool make_way(const char *path, GError **error)
{
    if (!is_kept_as_old(path)) {
        unlink(path);
        return true;
    }
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    if (recording_folder_is(old))
        recording_folder_remove(old);
    else
        output_file_remove(old);
    return rename(path, old) == 0 ||
           fail(error, error_kind(errno), "cannot keep the earlier %s as %s: %s", path, old,
                g_strerror(errno));
}

bool destination_publish(Destination *destination, GError **error)
{
    OutputFile *file = &destination->file;
    if (!output_file_publish(file, error))
        return false;
    if (!destination->staging)
        return true;
    const char *path = destination->path;
    if (!check_replaceable(path, file->flags, error) || !make_way(path, error))
        return false;
    if (rename(destination->is_folder ? destination->staging : file->path, path) != 0)
        return fail_to_create(path, error);
    if (!destination->is_folder)
        rmdir(destination->staging);
    g_clear_pointer(&destination->staging, g_free);
    g_free(file->path);
    file->path =
        g_build_filename(path, destination->is_folder ? RECORDING_FOLDER_DATA : NULL, NULL);
    return true;
}

void destination_clear(Destination *destination)
{
    output_file_clear(&destination->file);
    if (destination->staging)
        recording_folder_remove(destination->staging);
    g_clear_pointer(&destination->staging, g_free);
    g_clear_pointer(&destination->path, g_free);
}
