#include "probe/dynamic_events.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>

static const struct {
    const char *file, *noun, *option;
} kinds[PROBE_KIND_COUNT] = {
    [PROBE_USER] = {"uprobe_events", "uprobes", "CONFIG_UPROBE_EVENTS"},
    [PROBE_KERNEL] = {"kprobe_events", "kprobes", "CONFIG_KPROBE_EVENTS"},
};

/* Truncating one of these files would remove everybody's probes. */
static int open_to_append(int tracefs, const char *file)
{
    return openat(tracefs, file, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static bool append(int tracefs, const char *file, const char *line)
{
    int fd = open_to_append(tracefs, file);
    const bool is_written = fd >= 0 && file_write_all(fd, line, strlen(line));
    const int cause = errno;
    fd_close(&fd);
    errno = cause;
    return is_written;
}

static bool explain_open_failure(ProbeKind kind, GError **error)
{
    if (errno == ENOENT)
        return fail(error, ERROR_UNSUPPORTED, "this kernel has no %s, as it was built without %s",
                    kinds[kind].noun, kinds[kind].option);
    if (errno == EPERM && geteuid() == 0)
        return fail(error, ERROR_PERMISSION,
                    "the kernel refuses %s, as it does when it is locked down", kinds[kind].noun);
    if (errno == EACCES || errno == EPERM)
        return fail(error, ERROR_PERMISSION, "no permission to use %s (run perch with sudo)",
                    kinds[kind].noun);
    return fail(error, error_kind(errno), "cannot open %s in tracefs: %s", kinds[kind].file,
                g_strerror(errno));
}

bool dynamic_events_check(int tracefs, ProbeKind kind, GError **error)
{
    auto_fd fd = open_to_append(tracefs, kinds[kind].file);
    return fd >= 0 || explain_open_failure(kind, error);
}

GArray *dynamic_events_list(int tracefs, GError **error)
{
    g_autoptr(GArray) definitions = ARRAY_OF(ProbeDefinition);
    for (int kind = PROBE_KERNEL; kind >= PROBE_USER; kind--) {
        g_autofree char *text = file_read_text(tracefs, kinds[kind].file);
        if (!text && errno != ENOENT) {
            explain_open_failure(kind, error);
            return NULL;
        }
        g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
        for (char **line = lines; *line; line++)
            probe_definitions_parse(definitions, kind, *line);
    }
    return g_steal_pointer(&definitions);
}

/* The log has "[TIME] WHO: error: REASON", and on the next line the command. */
static char *logged_reason(int tracefs, const char *command)
{
    g_autofree char *log = file_read_text(tracefs, "error_log");
    g_autofree char *quoted = g_strconcat("\n  Command: ", command, "\n", NULL);
    const char *end = log ? g_strrstr(log, quoted) : NULL;
    const char *start = end ? g_strrstr_len(log, end - log, "error: ") : NULL;
    if (!start)
        return NULL;
    start += strlen("error: ");
    return g_strndup(start, (size_t)(end - start));
}

static const char *likely_reason(int cause)
{
    return cause == EILSEQ   ? "no instruction starts there"
           : cause == ENOENT ? "there is no such symbol or file"
                             : g_strerror(cause);
}

bool dynamic_events_add(int tracefs, const ProbeDefinition *definition, GError **error)
{
    g_autofree char *command = probe_definition_text(definition);
    /* The kernel would take the rest as another command, or as a comment. */
    if (strpbrk(command, "\n#"))
        return fail(error, ERROR_INVALID, "a probe cannot have '#' or a line break in it: %s",
                    command);
    if (!dynamic_events_check(tracefs, definition->kind, error))
        return false;
    g_autofree char *line = g_strconcat(command, "\n", NULL);
    if (append(tracefs, kinds[definition->kind].file, line))
        return true;
    const int cause = errno;
    g_autofree char *reason = logged_reason(tracefs, command);
    /* That is all that the kernel says of a function that must not be probed. */
    const bool may_be_forbidden = definition->kind == PROBE_KERNEL && cause == EINVAL && reason &&
                                  g_str_has_prefix(reason, "Failed to register");
    return fail(
        error, cause == EINVAL || cause == EILSEQ ? ERROR_INVALID : error_kind(cause),
        "the kernel refuses '%s': %s%s", command, reason ?: likely_reason(cause),
        may_be_forbidden
            ? " (it may be notrace, or in /sys/kernel/debug/kprobes/blacklist: probe a caller)"
            : "");
}

bool dynamic_events_remove(int tracefs, const char *group, const char *event)
{
    char line[LONGEST_PROBE_NAME + LONGEST_PROBE_NAME + sizeof "-:/\n"];
    if (strlen(group) > LONGEST_PROBE_NAME || strlen(event) > LONGEST_PROBE_NAME) {
        errno = ENAMETOOLONG;
        return false;
    }
    stpcpy(stpcpy(stpcpy(stpcpy(stpcpy(line, "-:"), group), "/"), event), "\n");
    return append(tracefs, "dynamic_events", line);
}
