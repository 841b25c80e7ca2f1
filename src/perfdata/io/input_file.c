#include "perfdata/io/input_file.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>

static void input_file_clear(void *data)
{
    InputFile *file = data;
    fd_close(&file->fd);
    g_free(file->path);
}

static bool add_file(GArray *files, const char *path, bool force, GError **error)
{
    /* Open another user's FIFO without waiting for a writer, so that it too can be refused. */
    struct stat status;
    const bool is_foreign = !force && stat(path, &status) == 0 && !file_owner_is_trusted(&status);
    const int flags = O_RDONLY | O_CLOEXEC | (is_foreign ? O_NONBLOCK : 0);
    auto_fd fd = str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, flags);
    if (fd < 0 || fstat(fd, &status) != 0) {
        const int cause = errno;
        return fail(error, error_kind(cause), "cannot open %s: %s%s", path, g_strerror(cause),
                    cause == ENOENT   ? " (make a recording with 'perch record', or name another)"
                    : cause == EACCES ? " (if it was recorded with sudo, read it with sudo too)"
                                      : "");
    }
    if (!force && !str_equal(path, "-") && !file_owner_is_trusted(&status))
        return fail(error, ERROR_PERMISSION, NOT_OWNED, path);
    ARRAY_ADD(InputFile, files, .path = g_strdup(path), .fd = fd_steal(&fd),
              .end = (u64)status.st_size, .status = status);
    return true;
}

GArray *input_files_open_one(const char *path, bool force, GError **error)
{
    g_autoptr(GArray) files = ARRAY_OF(InputFile);
    g_array_set_clear_func(files, input_file_clear);
    return add_file(files, path, force, error) ? g_steal_pointer(&files) : NULL;
}

static GArray *list_data_numbers(const char *path, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);
    if (!listing) {
        error_from_glib(error);
        return NULL;
    }
    GArray *numbers = ARRAY_OF(int);
    guint64 found;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, "data.") &&
            g_ascii_string_to_unsigned(name + strlen("data."), 10, 0, G_MAXINT, &found, NULL))
            ARRAY_ADD(int, numbers, (int)found);
    g_array_sort(numbers, compare_ints);
    return numbers;
}

GArray *input_files_open_directory(const char *path, bool force, bool *lacks_one, GError **error)
{
    g_autofree char *first = g_build_filename(path, "data", NULL);
    if (!g_file_test(first, G_FILE_TEST_EXISTS) && access(path, X_OK) == 0)
        return fail_null(error, ERROR_DAMAGED,
                         "%s is a folder, and not a recording: it has no file called data", path);
    g_autoptr(GArray) files = input_files_open_one(first, force, error);
    g_autoptr(GArray) numbers = files ? list_data_numbers(path, error) : NULL;
    if (!numbers)
        return NULL;
    FOR_EACH(int, number, numbers) {
        g_autofree char *next = g_strdup_printf("%s/data.%d", path, *number);
        if (!add_file(files, next, force, error))
            return NULL;
    }
    /* perf's --kcore makes a folder too, with all the records in the first file. */
    g_autofree char *kcore = g_build_filename(path, KCORE_FOLDER, NULL);
    *lacks_one = numbers->len ? g_array_index(numbers, int, numbers->len - 1) >= (int)numbers->len
                              : !g_file_test(kcore, G_FILE_TEST_IS_DIR);
    return g_steal_pointer(&files);
}

bool input_file_has_changed(const InputFile *file, bool may_grow, u64 *cut_at)
{
    struct stat now;
    if (!S_ISREG(file->status.st_mode) || fstat(file->fd, &now) != 0)
        return false;
    *cut_at = now.st_size < file->status.st_size ? (u64)now.st_size : 0;
    return file_was_rewritten(&file->status, &now, may_grow);
}
