#include "ui/terminal.h"

#include "base/file/file.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

enum { WORTH_WRITING = 1 << 16, PROGRESS_DELAY_US = 500000, PROGRESS_INTERVAL_US = 100000 };

static void clear_progress(Terminal *terminal)
{
    if (terminal->shows_progress)
        fputs("\r\033[K", stderr);
    terminal->shows_progress = false;
}

void terminal_progress(void *context, const char *task, double done)
{
    Terminal *terminal = context;
    LOCK_SCOPE(&terminal->lock);
    i64 now = g_get_monotonic_time();
    if (!task) {
        clear_progress(terminal);
    } else if (!terminal->progress_due) {
        terminal->progress_due = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY_US : G_MAXINT64;
    } else if (now >= terminal->progress_due) {
        terminal->progress_due = now + PROGRESS_INTERVAL_US;
        terminal->shows_progress = true;
        if (done < 0)
            fprintf(stderr, "\r%s...\033[K", task);
        else
            fprintf(stderr, "\r%s: %.0f%%\033[K", task, 100 * done);
    }
}

int terminal_width(const Terminal *terminal)
{
    enum { NARROWEST = 80, OF_FILES = 100, WIDEST = 160 };
    struct winsize size = {0};
    ioctl(terminal->fd == STDERR_FILENO ? STDERR_FILENO : STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col ? CLAMP(size.ws_col, NARROWEST, WIDEST) : OF_FILES;
}

static void start_pager(Terminal *terminal)
{
    g_autofree char *less = g_find_program_in_path("less");
    const char *command = g_getenv("PERF_PAGER") ?: g_getenv("PAGER") ?: less;
    if (!command || !*command || str_equal(command, "cat"))
        return;
    /* less's flags: quit if it all fits, keep colours, do not wrap, and do not clear the screen. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRSX", false);
    const char *words[] = {"/bin/sh", "-c", command, NULL};
    if (!g_spawn_async_with_pipes(NULL, (char **)words, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                  NULL, NULL, &terminal->pager, &terminal->fd, NULL, NULL, NULL))
        return;
    /* Ctrl-C is for the pager. If perch ended first, the terminal would be left in a mess. */
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

static void start_writing(Terminal *terminal)
{
    struct stat status;
    terminal->has_written = true;
    terminal->fd = STDOUT_FILENO;
    /* Progress would be interleaved with output that goes to a terminal, directly or through a
     * pipe. */
    if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode)) {
        LOCK_SCOPE(&terminal->lock);
        clear_progress(terminal);
        terminal->progress_due = G_MAXINT64;
    }
    if (isatty(STDOUT_FILENO) && !terminal->avoids_pager)
        start_pager(terminal);
}

bool terminal_redirect(Terminal *terminal, const char *path, const OutputKind *kind,
                       OutputFlags flags, GError **error)
{
    if (path && !output_file_open(&terminal->file, path, kind, flags, error))
        return false;
    terminal->fd = path ? terminal->file.fd : STDERR_FILENO;
    terminal->has_written = true;
    terminal->progress_due = G_MAXINT64;
    return true;
}

/* An earlier file stays until there is something to put in its place. */
static bool should_publish(const OutputFile *file, const GString *text)
{
    return file->flags & OUTPUT_GROWS && !file->is_published &&
           (text->len || access(file->path, F_OK) != 0);
}

static void publish(Terminal *terminal)
{
    g_autoptr(GError) error = NULL;
    if (output_file_publish(&terminal->file, &error))
        return;
    terminal_say_error(error, "");
    terminal->write_error = EIO;
    terminal->has_failed = true;
}

static void crop(Terminal *terminal, GString *text)
{
    const char *end = text->str;
    for (; terminal->lines_left && *(end = strchrnul(end, '\n')); end++)
        terminal->lines_left--;
    g_string_truncate(text, (size_t)(end - text->str));
}

bool terminal_write(Terminal *terminal, GString *text)
{
    if (terminal->changed_input && !terminal->is_live)
        terminal->write_error = terminal->write_error ?: EPIPE;
    if (terminal->crops)
        crop(terminal, text);
    if (text->len && !terminal->has_written && !terminal->write_error)
        start_writing(terminal);
    if (should_publish(&terminal->file, text) && !terminal->write_error)
        publish(terminal);
    if (!terminal->write_error && !file_write_all(terminal->fd, text->str, text->len))
        terminal->write_error = errno;
    g_string_truncate(text, 0);
    return !terminal->write_error;
}

bool terminal_write_if_full(Terminal *terminal, GString *text)
{
    return text->len < WORTH_WRITING ? !terminal->write_error : terminal_write(terminal, text);
}

bool terminal_close(Terminal *terminal)
{
    clear_progress(terminal);
    int pager_status = 0;
    if (terminal->pager) {
        fd_close(&terminal->fd);
        waitpid(terminal->pager, &pager_status, 0);
        terminal->pager = 0;
    }
    if (WIFEXITED(pager_status) && WEXITSTATUS(pager_status) >= 126) {
        terminal_say("cannot run the pager (set PAGER to another, or to cat)");
        terminal->has_failed = true;
    } else if (terminal->write_error && terminal->write_error != EPIPE && !terminal->has_failed) {
        terminal_say("cannot write the output: %s", g_strerror(terminal->write_error));
        terminal->has_failed = true;
    }
    return !terminal->has_failed;
}

G_GNUC_PRINTF(1, 2) void terminal_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_dup_printable(message);
    fprintf(stderr, "perch: %s\n", safe);
}

void terminal_say_error(const GError *error, const char *suffix)
{
    const char *end = strchrnul(error->message, error_has_caret(error) ? '\n' : '\0');
    terminal_say("%.*s%s", (int)(end - error->message), error->message, suffix);
    if (*end)
        fprintf(stderr, "%s\n", end + 1);
}
