#include "commands/daemon/daemon_server.h"

#include "base/file/file.h"
#include "commands/daemon/daemon_session.h"
#include "kernel/target/signals.h"

#include <poll.h>

typedef struct {
    const ServerRequest *request;
    const char *program;
    Signals signals;
    GArray *sessions; /* DaemonSession */
    GArray *waiting;  /* int: the connections of those who said "stop" */
    u64 started_at;
    bool is_stopping;
} Server;

static DaemonSession take_session(GArray *sessions, const char *name)
{
    for (guint i = 0; i < sessions->len; i++) {
        const DaemonSession session = g_array_index(sessions, DaemonSession, i);
        if (str_equal(session.name, name)) {
            g_array_remove_index(sessions, i);
            return session;
        }
    }
    return (DaemonSession){.name = g_strdup(name)};
}

/* The sessions take the configuration's order. Those that it lacks come last, until they exit. */
static void apply(Server *server, const GArray *wanted)
{
    g_autoptr(GArray) old = server->sessions;
    server->sessions = ARRAY_OF(DaemonSession);
    FOR_EACH(SessionConfig, config, wanted) {
        DaemonSession session = take_session(old, config->name);
        daemon_session_configure(&session, config->run);
        g_array_append_val(server->sessions, session);
    }
    FOR_EACH(DaemonSession, session, old) {
        daemon_session_configure(session, NULL);
        if (session->pid)
            g_array_append_val(server->sessions, *session);
        else
            daemon_session_clear(session);
    }
}

static void reload(Server *server)
{
    const ServerRequest *request = server->request;
    g_auto(DaemonConfig) config = {0};
    g_autoptr(GError) error = NULL;
    if (!daemon_config_read(&config, request->config_paths, true, &error)) {
        daemon_log("the sessions stay as they are: %s", error->message);
        return;
    }
    daemon_log("read the configuration again");
    if (g_strcmp0(config.base, request->config->base) != 0)
        daemon_log("the base stays %s until the daemon is started again", request->base->path);
    apply(server, config.sessions);
}

static void stop(Server *server)
{
    server->is_stopping = true;
    FOR_EACH(DaemonSession, session, server->sessions)
        daemon_session_configure(session, NULL);
}

static gint64 seconds_since(u64 time)
{
    return (gint64)((daemon_now() - time) / NS_PER_SECOND);
}

/* `name` is NULL for every session. */
static GVariant *act_on_sessions(const Server *server, const char *name, bool signals)
{
    GVariantBuilder sessions = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ixayay)"));
    FOR_EACH(DaemonSession, session, server->sessions) {
        if (!daemon_session_is_active(session) || (name && !str_equal(name, session->name)))
            continue;
        if (signals)
            kill(session->pid, SIGUSR2);
        g_variant_builder_add(&sessions, SESSION_REPLY, session->pid,
                              seconds_since(session->started_at), session->name, session->run);
    }
    return g_variant_ref_sink(
        g_variant_new(DAEMON_REPLY, getpid(), seconds_since(server->started_at), &sessions));
}

static void answer(Server *server)
{
    auto_fd connection = daemon_accept(server->request->base);
    if (connection < 0)
        return;
    g_autoptr(GBytes) received = daemon_receive(connection);
    g_auto(GStrv) words = g_strsplit((const char *)bytes_view(received).data ?: "", " ", 2);
    const char *verb = words[0] ?: "";
    if (!str_equal(verb, "list") && !str_equal(verb, "signal") && !str_equal(verb, "stop"))
        return;
    g_autoptr(GVariant) reply = act_on_sessions(server, words[1], str_equal(verb, "signal"));
    file_write_all(connection, g_variant_get_data(reply), g_variant_get_size(reply));
    if (str_equal(verb, "stop")) {
        ARRAY_ADD(int, server->waiting, fd_steal(&connection));
        stop(server);
    }
}

/* False once the daemon has nothing left to do. */
static bool advance(Server *server)
{
    bool has_recorders = false;
    FOR_EACH(DaemonSession, session, server->sessions) {
        daemon_session_advance(session, server->request->base, server->program);
        has_recorders |= session->pid != 0;
    }
    return has_recorders || !server->is_stopping;
}

static void wait_and_act(Server *server)
{
    enum { SIGNALS, WATCH, LISTENER, OVERDUE_CHECK_MS = 1000 };
    const ServerRequest *request = server->request;
    struct pollfd waits[] = {[SIGNALS] = {.fd = server->signals.fd, .events = POLLIN},
                             [WATCH] = {.fd = request->watch, .events = POLLIN},
                             [LISTENER] = {.fd = request->base->listener, .events = POLLIN}};
    int timeout = -1;
    FOR_EACH(DaemonSession, session, server->sessions)
        timeout = session->kill_at ? OVERDUE_CHECK_MS : timeout;
    poll(waits, G_N_ELEMENTS(waits), timeout);
    if (signals_take(&server->signals).to_stop)
        stop(server);
    if (waits[WATCH].revents && daemon_config_has_changed(request->watch, request->config_paths) &&
        !server->is_stopping)
        reload(server);
    /* A client sees the sessions as they are after those events. */
    if (waits[LISTENER].revents && advance(server))
        answer(server);
}

bool daemon_serve(const ServerRequest *request, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    if (!program)
        return error_from_glib(error);
    Server server = {.request = request, .program = program, .started_at = daemon_now()};
    if (!signals_hold(&server.signals, error))
        return false;
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    server.sessions = ARRAY_OF(DaemonSession);
    server.waiting = ARRAY_OF(int);
    daemon_log("daemon started (pid %d)", getpid());
    apply(&server, request->config->sessions);
    while (advance(&server))
        wait_and_act(&server);
    daemon_log("daemon exited");

    /* Whoever waits may start another daemon at once. */
    unlinkat(request->base->folder, DAEMON_CONTROL, 0);
    daemon_base_close(request->base);
    FOR_EACH(int, connection, server.waiting)
        close(*connection);
    FOR_EACH(DaemonSession, session, server.sessions)
        daemon_session_clear(session);
    g_array_unref(server.waiting);
    g_array_unref(server.sessions);
    signals_release(&server.signals);
    return true;
}
