#include "system/sysfs.h"

#include "base/file/file.h"
#include "system/cpu_list.h"

#include <fcntl.h>

static char *under_root(const char *relative)
{
    return g_build_filename(g_getenv("SYSFS_PATH") ?: "/sys", relative, NULL);
}

G_GNUC_PRINTF(1, 0) static char *path_of(const char *format, va_list arguments)
{
    g_autofree char *relative = g_strdup_vprintf(format, arguments);
    return under_root(relative);
}

char *sysfs_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = path_of(format, arguments);
    va_end(arguments);
    return file_read_text(AT_FDCWD, path);
}

bool sysfs_write(const char *path, const char *text)
{
    g_autofree char *full = under_root(path);
    auto_fd fd = open(full, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && file_write_all(fd, text, strlen(text));
}

i64 sysfs_parse_number(char *text, i64 otherwise)
{
    g_autofree char *owned = text;
    return owned ? g_ascii_strtoll(owned, NULL, 0) : otherwise;
}

GArray *sysfs_parse_cpus(char *text)
{
    g_autofree char *owned = text;
    return owned ? cpu_list_parse(owned, NULL) : NULL;
}

GPtrArray *sysfs_list(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = path_of(format, arguments);
    va_end(arguments);
    return file_list(AT_FDCWD, path);
}
