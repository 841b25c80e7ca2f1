#include "kernel/target/control.h"

#include "base/file/untrusted_file.h"

#include <errno.h>
#include <fcntl.h>

/* A FIFO opened for both reading and writing does not wait for its peer, and gives no end of file
 * when the peer closes it. */
static bool open_fifo(const char *path, int *fd, GError **error)
{
    struct stat status;
    auto_fd found = file_find(path);
    if (found >= 0 && fstat(found, &status) == 0 && !S_ISFIFO(status.st_mode))
        return fail(error, ERROR_INVALID, "--control: %s is not a FIFO (make one with mkfifo)",
                    path);
    *fd = found < 0 ? -1 : open(fd_path(found).text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return *fd >= 0 ||
           fail(error, error_kind(errno), "--control: cannot open %s: %s (make a FIFO with mkfifo)",
                path, g_strerror(errno));
}

static bool adopt_descriptor(const char *text, int *fd, GError **error)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL))
        *fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
    return *fd >= 0 ||
           fail(error, ERROR_INVALID, "--control: '%s' is not an open descriptor", text);
}

bool control_open(Control *control, const char *text, GError **error)
{
    const bool are_fifos = g_str_has_prefix(text, "fifo:");
    g_auto(GStrv) names =
        g_strsplit(are_fifos || g_str_has_prefix(text, "fd:") ? strchr(text, ':') + 1 : "", ",", 2);
    bool (*open_end)(const char *, int *, GError **) = are_fifos ? open_fifo : adopt_descriptor;
    if (!names[0])
        return fail(error, ERROR_INVALID,
                    "--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'", text);
    return open_end(names[0], &control->commands, error) &&
           (!names[1] || !*names[1] || open_end(names[1], &control->acks, error));
}

void control_close(Control *control)
{
    fd_close(&control->commands);
    fd_close(&control->acks);
}

/* Some programs end a command with a newline, some with a NUL, and some with nothing. */
void control_read(Control *control, void (*execute)(void *context, char *command), void *context)
{
    char text[PIPE_BUF + 1] = {0};
    const ssize_t size = read(control->commands, text, PIPE_BUF);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        fd_close(&control->commands);
    for (ssize_t start = 0, end; start < size; start = end + 1) {
        end = strchrnul(text + start, '\n') - text;
        text[end] = '\0';
        if (!*g_strstrip(text + start))
            continue;
        execute(context, text + start);
        /* With its NUL, which programs written for perf wait for. */
        if (control->acks >= 0)
            file_write_all(control->acks, "ack\n", sizeof "ack\n");
    }
}
