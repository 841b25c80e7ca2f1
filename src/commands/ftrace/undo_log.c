#include "commands/ftrace/undo_log.h"

#include "base/file/file.h"
#include "base/os/cleanup_process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

/* An entry is a path and the file's old content, each with a NUL. A folder's path ends in '/'. */

static bool undo_once(int tracefs, const char *path, const char *content)
{
    if (path[strlen(path) - 1] == '/')
        return unlinkat(tracefs, path, AT_REMOVEDIR) == 0 || errno == ENOENT;
    auto_fd fd = openat(tracefs, path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return fd >= 0 && file_write_all(fd, content, strlen(content));
}

/* A tracer is busy while its pipes are open, and those of a killed perch close in no set order. */
static bool undo(int tracefs, const char *path, const char *content)
{
    enum { ATTEMPTS = 200, PAUSE_US = 10000 };
    for (int attempt = 1; !undo_once(tracefs, path, content); attempt++) {
        if (errno != EBUSY || attempt == ATTEMPTS)
            return false;
        usleep(PAUSE_US);
    }
    return true;
}

/* The string whose NUL is just before `end`. */
static const char *string_before(const char *first, const char *end)
{
    const char *nul = memrchr(first, '\0', (size_t)(end - 1 - first));
    return nul ? nul + 1 : first;
}

/* Returns the errno of a failure, or 0. It empties the log, and calls nothing of GLib's. */
static int undo_all(const UndoLog *log)
{
    const off_t size = lseek(log->entries, 0, SEEK_END);
    if (size <= 0)
        return 0;
    char *first = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, log->entries, 0);
    if (first == MAP_FAILED)
        return errno;
    int cause = 0;
    for (const char *end = first + size; end > first;) {
        const char *content = string_before(first, end);
        end = string_before(first, content);
        cause = undo(log->tracefs, end, content) ? cause : errno;
    }
    munmap(first, (size_t)size);
    return ftruncate(log->entries, 0) == 0 ? cause : errno;
}

static void undo_after_perch(const void *log)
{
    undo_all(log);
}

bool undo_log_open(UndoLog *log, int tracefs, int lock, GError **error)
{
    *log =
        (UndoLog){.tracefs = tracefs, .entries = memfd_create("undo", MFD_CLOEXEC), .lifeline = -1};
    g_autoptr(GArray) kept =
        g_array_append_vals(ARRAY_OF(int), (int[]){tracefs, lock, log->entries}, 3);
    if (log->entries >= 0)
        log->lifeline = cleanup_process_start("ftrace-cleanup", kept, undo_after_perch, log);
    return log->lifeline >= 0 ||
           fail(error, ERROR_SYSTEM, "cannot start the process that would reset the tracer: %s",
                g_strerror(errno));
}

bool undo_log_close(UndoLog *log)
{
    const int cause = log->entries >= 0 ? undo_all(log) : 0;
    fd_close(&log->entries);
    fd_close(&log->lifeline);
    errno = cause;
    return !cause;
}

/* In one write, so that the log never ends within an entry. */
bool undo_log_add_file(const UndoLog *log, const char *path, const char *old_content)
{
    g_autoptr(GString) entry = g_string_new(NULL);
    g_string_printf(entry, "%s%c%s", path, '\0', old_content);
    return file_write_all(log->entries, entry->str, entry->len + 1);
}

bool undo_log_add_folder(const UndoLog *log, const char *path)
{
    g_autofree char *folder = g_strconcat(path, "/", NULL);
    return undo_log_add_file(log, folder, "");
}
