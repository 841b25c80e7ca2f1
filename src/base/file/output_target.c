#include "base/file/output_target.h"

#include "base/file/untrusted_file.h"

#include <errno.h>

enum { MOST_LINKS = 40, EXAMINED_SIZE = 1 << 20 };

#define HOW_TO_FORCE "(give another name, or --clobber)"

int output_target_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    guint64 number;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]) &&
            g_ascii_string_to_unsigned(path + strlen(folders[i]), 10, 0, G_MAXINT, &number, NULL))
            return (int)number;
    return str_equal(path, "/dev/stdout")   ? STDOUT_FILENO
           : str_equal(path, "/dev/stderr") ? STDERR_FILENO
                                            : -1;
}

/* In a user namespace, system files such as /dev/stdout belong to the owner of /, not to root. */
static bool is_callers(const struct stat *status)
{
    struct stat system;
    return file_owner_is_caller(status) ||
           (stat("/", &system) == 0 && system.st_uid == status->st_uid);
}

char *output_target_resolve(const char *path, GError **error)
{
    g_autofree char *at = g_strdup(path);
    for (unsigned links = 0; links < MOST_LINKS; links++) {
        struct stat own, end;
        if (lstat(at, &own) != 0 || S_ISREG(own.st_mode) || S_ISDIR(own.st_mode) ||
            S_ISCHR(own.st_mode))
            return g_steal_pointer(&at);
        if (!is_callers(&own))
            return fail_null(error, ERROR_PERMISSION,
                             "%s is another user's %s (remove it, or give another name)", at,
                             S_ISLNK(own.st_mode) ? "link" : "special file");
        g_autofree char *text = g_file_read_link(at, NULL);
        if (!text)
            return g_steal_pointer(&at);
        g_autofree char *folder = g_path_get_dirname(at);
        g_autofree char *next = g_path_is_absolute(text) || !strchr(at, '/')
                                    ? g_strdup(text)
                                    : g_build_filename(folder, text, NULL);
        /* In /proc, a link to a pipe or a deleted file opens, though its target is no path. */
        if (lstat(next, &own) != 0 && stat(at, &end) == 0)
            return g_steal_pointer(&at);
        g_free(at);
        at = g_steal_pointer(&next);
    }
    return fail_null(error, error_kind(ELOOP), "cannot write %s: %s", path, g_strerror(ELOOP));
}

/* NULL, with errno, on failure. */
static GBytes *read_start(const char *path)
{
    auto_fd fd = file_open_regular(path, &(struct stat){0});
    g_autofree u8 *start = g_malloc(EXAMINED_SIZE);
    const ssize_t got = fd < 0 ? -1 : read(fd, start, EXAMINED_SIZE);
    return got < 0 ? NULL : g_bytes_new_take(g_steal_pointer(&start), (size_t)got);
}

static bool matches(const char *pattern, Bytes start)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    return g_regex_match_full(regex, (const char *)start.data, (gssize)start.size, 0, 0, NULL,
                              NULL);
}

static bool has_content(const char *path, struct stat *status)
{
    return stat(path, status) == 0 &&
           (S_ISBLK(status->st_mode) || (S_ISREG(status->st_mode) && status->st_size));
}

static bool check_kind(const char *path, const OutputKind *kind, OutputFlags flags, GError **error)
{
    struct stat status;
    if (!has_content(path, &status))
        return true;
    if (!kind->name)
        return fail(error, ERROR_PERMISSION,
                    "%s is there already (move it away, or give --clobber)", path);
    if (S_ISBLK(status.st_mode))
        return fail(error, ERROR_PERMISSION,
                    "%s is a disk, whose contents would be lost " HOW_TO_FORCE, path);
    g_autoptr(GBytes) content = read_start(path);
    /* A recording made with sudo is unreadable to the user, who must be able to record again. */
    if (!content && errno == EACCES &&
        (flags & OUTPUT_APPENDS || (kind->keeps_old && status.st_uid == 0)))
        return true;
    if (!content)
        return fail(error, error_kind(errno), "cannot tell whether %s is %s: %s " HOW_TO_FORCE,
                    path, kind->name, g_strerror(errno));
    const Bytes start = bytes_view(content);
    if (!start.size)
        return true;
    /* On some file systems every file is executable. */
    if (flags & OUTPUT_APPENDS &&
        (matches("#!", start) ||
         (status.st_mode & S_IXUSR && !(kind->start && matches(kind->start, start)))))
        return fail(error, ERROR_PERMISSION, "%s is a program, and would be spoilt " HOW_TO_FORCE,
                    path);
    /* Appending loses nothing, so any text file will do. */
    if (flags & OUTPUT_APPENDS)
        return !memchr(start.data, 0, start.size) ||
               fail(error, ERROR_PERMISSION, "%s is not text, and would be spoilt " HOW_TO_FORCE,
                    path);
    return ((!kind->start || matches(kind->start, start)) &&
            (!kind->recognises || kind->recognises(path))) ||
           fail(error, ERROR_PERMISSION, "%s is not %s, and would be lost " HOW_TO_FORCE, path,
                kind->name);
}

bool output_target_check(const char *path, const OutputKind *kind, OutputFlags flags,
                         GError **error)
{
    struct stat status;
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    return flags & OUTPUT_CLOBBERS || (check_kind(path, kind, flags, error) &&
                                       (!kind->keeps_old || !has_content(path, &status) ||
                                        check_kind(old, kind, flags, error)));
}
