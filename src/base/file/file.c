#include "base/file/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

enum { READ_SIZE = 1 << 16 };

GBytes *file_read_at(int folder, const char *path)
{
    auto_fd fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    g_autoptr(GString) content = g_string_new(NULL);
    for (;;) {
        size_t used = content->len;
        g_string_set_size(content, used + READ_SIZE);
        ssize_t got = read(fd, content->str + used, READ_SIZE);
        if (got < 0)
            return NULL;
        g_string_truncate(content, used + (size_t)got);
        if (got == 0)
            return g_string_free_to_bytes(g_steal_pointer(&content));
    }
}

char *file_read_text(int folder, const char *path)
{
    g_autoptr(GBytes) content = file_read_at(folder, path);
    return content ? g_strstrip(g_strdup(g_bytes_get_data(content, NULL) ?: "")) : NULL;
}

char *file_read_textf(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    return file_read_text(AT_FDCWD, path);
}

GPtrArray *file_list(int folder, const char *path)
{
    GPtrArray *names = POINTERS_FREED_BY(g_free);
    struct dirent **entries = NULL;
    int count = scandirat(folder, path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

bool file_owner_is_caller(const struct stat *status)
{
    guint64 caller;
    return file_owner_is_trusted(status) ||
           (g_ascii_string_to_unsigned(g_getenv("SUDO_UID") ?: "", 10, 0, G_MAXUINT32, &caller,
                                       NULL) &&
            caller == status->st_uid);
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (const u8 *at = data; size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));
        if (written < 0)
            return false;
        at += written;
        size -= (size_t)written;
    }
    return true;
}

bool file_read_part(int fd, u64 offset, void *space, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, (u8 *)space + done, size - done, (off_t)(offset + done)));
        if (got <= 0) {
            errno = got ? errno : ENODATA;
            return false;
        }
        done += (size_t)got;
    }
    return true;
}

int file_open_temporary(GError **error)
{
    g_autofree char *path = NULL;
    const int fd = g_file_open_tmp("perch-XXXXXX", &path, error);
    if (fd < 0)
        error_from_glib(error);
    else
        unlink(path);
    return fd;
}
