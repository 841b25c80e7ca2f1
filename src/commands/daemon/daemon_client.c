#include "commands/daemon/daemon_client.h"

#include "base/file/file.h"
#include "commands/daemon/daemon_base.h"
#include "ui/table/printer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/socket.h>

/* The daemon, or a session. */
typedef struct {
    pid_t pid;
    gint64 seconds;
    char *name, *folder;
    char *run; /* NULL for the daemon */
} Listed;

static void listed_clear(void *context)
{
    Listed *listed = context;
    g_free(listed->name);
    g_free(listed->folder);
    g_free(listed->run);
}

/* Returns the daemon, and then its sessions; or only those. */
static GArray *ask(const DaemonClient *client, const char *verb, bool with_daemon, GError **error)
{
    auto_fd connection = daemon_connect(client->base, error);
    if (connection < 0)
        return NULL;
    g_autofree char *request = g_strjoin(" ", verb, client->session, NULL);
    send(connection, request, strlen(request), MSG_NOSIGNAL);
    shutdown(connection, SHUT_WR);
    g_autoptr(GBytes) bytes = daemon_receive(connection);
    g_autoptr(GVariant) reply =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(DAEMON_REPLY), bytes, false));
    g_autoptr(GVariantIter) sessions = NULL;
    Listed each = {0};
    g_variant_get(reply, DAEMON_REPLY, &each.pid, &each.seconds, &sessions);
    if (!each.pid)
        return fail_null(error, ERROR_PERMISSION,
                         "the daemon in %s did not answer (is it another user's, or perf's?)",
                         client->base);
    GArray *all = ARRAY_OF(Listed);
    g_array_set_clear_func(all, listed_clear);
    if (with_daemon)
        ARRAY_ADD(Listed, all, .pid = each.pid, .seconds = each.seconds, .name = g_strdup("daemon"),
                  .folder = g_strdup(client->base));
    while (g_variant_iter_next(sessions, SESSION_REPLY, &each.pid, &each.seconds, &each.name,
                               &each.run)) {
        each.folder = g_strdup_printf("%s/" SESSION_FOLDER, client->base, each.name);
        g_array_append_val(all, each);
    }
    return all;
}

static const char *const daemon_files[] = {DAEMON_OUTPUT, DAEMON_LOCK, NULL};
static const char *const session_files[] = {DAEMON_OUTPUT, DAEMON_CONTROL, SESSION_ACK, NULL};

static void write_separated(const GArray *all, const char *separator, GString *out)
{
    enum { PID, NAME, RUN, FOLDER, FIRST_FILE, MINUTES = FIRST_FILE + 3 };
    TableOutput output = {.out = out, .separator = separator};
    g_autoptr(TablePrinter) printer = printer_new(&output, &(TableStyle){0});
    for (unsigned id = 0; id <= MINUTES; id++)
        printer_add_column(printer, id, &(TableColumn){.heading = "", .is_optional = true});
    FOR_EACH(Listed, each, all) {
        const char *const *files = each->run ? session_files : daemon_files;
        printer_set_signed(printer, PID, each->pid);
        printer_set_text(printer, NAME, each->name);
        if (each->run)
            printer_set_text(printer, RUN, each->run);
        printer_set_text(printer, FOLDER, each->folder);
        for (unsigned i = 0; files[i]; i++)
            g_string_printf(printer_compose(printer, FIRST_FILE + i), "%s/%s", each->folder,
                            files[i]);
        printer_set_signed(printer, MINUTES, each->seconds / 60);
        printer_write_row(printer);
    }
}

G_GNUC_PRINTF(2, 3) static void write_line(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_untrusted(out, line);
    text_char(out, '\n');
}

static void write_details(const Listed *listed, GString *out)
{
    if (listed->run)
        write_line(out, "  base:    %s", listed->folder);
    for (const char *const *file = listed->run ? session_files : daemon_files; *file; file++)
        write_line(out, "  %s:%*s%s/%s", *file, 8 - (int)strlen(*file), "", listed->folder, *file);
    write_line(out, "  up:      %" G_GINT64_FORMAT " minutes", listed->seconds / 60);
}

bool daemon_list(const DaemonClient *client, GError **error)
{
    g_autoptr(GArray) all = ask(client, "list", true, error);
    if (!all)
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    if (client->separator) {
        write_separated(all, client->separator, out);
    } else {
        FOR_EACH(Listed, each, all) {
            write_line(out, "[%d:%s] %s %s", each->pid, each->name,
                       each->run ? "perch record" : "base:", each->run ?: each->folder);
            if (client->invocation->verbosity)
                write_details(each, out);
        }
    }
    return terminal_write(&client->invocation->terminal, out);
}

bool daemon_stop(const DaemonClient *client, GError **error)
{
    g_autoptr(GArray) sessions = ask(client, "stop", false, error);
    return sessions;
}

/* Opened for both reading and writing, a FIFO keeps a command for a recorder that is starting. */
static int open_fifo(const Listed *session, const char *name)
{
    g_autofree char *path = g_build_filename(session->folder, name, NULL);
    struct stat status;
    auto_fd fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) ? fd_steal(&fd) : -1;
}

static bool answers_ping(const Listed *session)
{
    enum { STEPS = 100, STEP_MS = 50 };
    auto_fd control = open_fifo(session, DAEMON_CONTROL);
    auto_fd ack = open_fifo(session, SESSION_ACK);
    if (control < 0 || ack < 0 || flock(ack, LOCK_EX) != 0)
        return false;
    char text[PIPE_BUF];
    while (read(ack, text, sizeof text) > 0) /* what nobody waited for */
        continue;
    if (!file_write_all(control, "ping\n", strlen("ping\n")))
        return false;
    for (int i = 0; i < STEPS && (kill(session->pid, 0) == 0 || errno != ESRCH); i++)
        if (poll(&(struct pollfd){.fd = ack, .events = POLLIN}, 1, STEP_MS) > 0)
            return read(ack, text, sizeof text) > 0;
    return false;
}

bool daemon_ping(const DaemonClient *client, GError **error)
{
    g_autoptr(GArray) sessions = ask(client, "list", false, error);
    if (!sessions)
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    bool is_well = sessions->len || !client->session;
    if (!is_well)
        write_line(out, "FAIL %s (not found)", client->session);
    FOR_EACH(Listed, session, sessions) {
        const bool answers = answers_ping(session);
        write_line(out, "%-4s %s", answers ? "OK" : "FAIL", session->name);
        is_well &= answers;
    }
    client->invocation->status = is_well ? STATUS_OK : STATUS_FAILED;
    return terminal_write(&client->invocation->terminal, out);
}

bool daemon_signal(const DaemonClient *client, GError **error)
{
    g_autoptr(GArray) running = ask(client, "list", false, error);
    if (!running)
        return false;
    /* The signal would kill a recorder that has only just started, so wait for each. */
    FOR_EACH(Listed, session, running)
        answers_ping(session);
    g_autoptr(GArray) sessions = ask(client, "signal", false, error);
    if (!sessions)
        return false;
    if (!sessions->len && client->session)
        return fail(error, ERROR_NOT_FOUND,
                    "no session '%s' is running ('perch daemon' lists them)", client->session);
    g_autoptr(GString) out = g_string_new(NULL);
    FOR_EACH(Listed, session, sessions)
        write_line(out, "signal %d sent to session '%s [%d]'", SIGUSR2, session->name,
                   session->pid);
    return terminal_write(&client->invocation->terminal, out);
}
