#include "base/file/file.h"
#include "base/text.h"
#include "commands/daemon/daemon_client.h"
#include "commands/daemon/daemon_server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

typedef struct {
    const char *config, *base, *session, *separator;
    bool stays_in_foreground;
} Settings;

static bool parse_separator(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
    *(const char **)target = value && *value ? value : ",";
    return true;
}

static const Option place_options[] = {
    {0, "config", "FILE", "read this, and not /etc/perfconfig and ~/.perfconfig",
     offsetof(Settings, config), option_text},
    {0, "base", "FOLDER", "the daemon's folder, in place of daemon.base", offsetof(Settings, base),
     option_text},
    REFUSED('x', "field-separator", "[=SEP]", "it is for the list: see 'perch daemon -x'"),
    OPTIONS_END,
};

static const Option list_options[] = {
    {'x', "field-separator", "[=SEP]", "list for scripts, with this between fields (default: ,)",
     offsetof(Settings, separator), parse_separator},
    {.include = place_options},
    OPTIONS_END,
};

static const Option start_options[] = {
    {'f', "foreground", NULL, "stay in the foreground, and log to standard output",
     offsetof(Settings, stays_in_foreground), option_flag},
    {.include = place_options},
    OPTIONS_END,
};

static const Option session_options[] = {
    {0, "session", "NAME", "only this session", offsetof(Settings, session), option_text},
    {.include = place_options},
    OPTIONS_END,
};

static char *choose_base(const Settings *settings, const DaemonConfig *config, GError **error)
{
    return settings->base ? g_canonicalize_filename(settings->base, NULL)
           : config->base ? g_strdup(config->base)
                          : fail_null(error, ERROR_NOT_FOUND,
                                      "the daemon has no folder (give --base, or run 'perch config "
                                      "daemon.base=FOLDER')");
}

static bool run_client(Invocation *invocation, ClientCommand *command, GError **error)
{
    const Settings *settings = invocation->settings;
    g_autoptr(GPtrArray) paths =
        settings->base ? NULL : daemon_config_paths(settings->config, error);
    g_auto(DaemonConfig) config = {0};
    if (!settings->base && (!paths || !daemon_config_read(&config, paths, false, error)))
        return false;
    g_autofree char *base = choose_base(settings, &config, error);
    /* The configuration's names are read in lower case. */
    g_autofree char *session = settings->session ? g_ascii_strdown(settings->session, -1) : NULL;
    return base && command(&(DaemonClient){.invocation = invocation,
                                           .base = base,
                                           .session = session,
                                           .separator = settings->separator},
                           error);
}

/* Returns as fork does. The daemon's standard output and error become its log. */
static pid_t detach(const DaemonBase *base, GError **error)
{
    auto_fd output = daemon_open_output(base->folder);
    auto_fd nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const pid_t pid = output < 0 || nothing < 0 ? -1 : fork();
    if (pid > 0)
        daemon_base_set_pid(base, pid);
    if (pid > 0 ||
        (pid == 0 && setsid() >= 0 && chdir("/") == 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
         dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0))
        return pid;
    error_set(error, error_kind(errno),
              "cannot start a daemon that logs to %s/" DAEMON_OUTPUT ": %s", base->path,
              g_strerror(errno));
    return -1;
}

/* Scripts written for perf look for this line's first word. */
static bool refuse_second_daemon(Invocation *invocation, const char *path, pid_t owner,
                                 GError **error)
{
    g_autofree char *printable = text_dup_printable(path);
    fprintf(stderr, "failed: another daemon (pid %d) owns %s\n", owner, printable);
    g_clear_error(error);
    invocation->status = STATUS_FAILED;
    return false;
}

/* All that can fail comes before the fork, where the user sees it. */
static bool run_start(Invocation *invocation, GError **error)
{
    const Settings *settings = invocation->settings;
    if (!invocation_parse(invocation, invocation->settings, error))
        return false;
    g_autoptr(GPtrArray) paths = daemon_config_paths(settings->config, error);
    auto_fd watch = paths ? daemon_config_watch(paths, error) : -1;
    g_auto(DaemonConfig) config = {0};
    if (watch < 0 || !daemon_config_read(&config, paths, true, error))
        return false;
    g_autofree char *path = choose_base(settings, &config, error);
    g_auto(DaemonBase) base = {0};
    pid_t owner = 0;
    if (!path || !daemon_base_claim(&base, path, &owner, error))
        return owner && refuse_second_daemon(invocation, path, owner, error);
    const pid_t pid = settings->stays_in_foreground ? 0 : detach(&base, error);
    if (pid)
        return pid > 0;
    return daemon_serve(
        &(ServerRequest){.base = &base, .config_paths = paths, .config = &config, .watch = watch},
        error);
}

static bool run_stop(Invocation *invocation, GError **error)
{
    return invocation_parse(invocation, invocation->settings, error) &&
           run_client(invocation, daemon_stop, error);
}

static bool run_signal(Invocation *invocation, GError **error)
{
    return invocation_parse(invocation, invocation->settings, error) &&
           run_client(invocation, daemon_signal, error);
}

static bool run_ping(Invocation *invocation, GError **error)
{
    return invocation_parse(invocation, invocation->settings, error) &&
           run_client(invocation, daemon_ping, error);
}

static const Command *const subcommands[] = {
    &(const Command){
        .name = "daemon start",
        .summary = "Start the daemon, and the sessions that are configured",
        .options = start_options,
        .run = run_start,
    },
    &(const Command){
        .name = "daemon stop",
        .summary = "Stop the sessions and the daemon, and wait for them",
        .options = place_options,
        .run = run_stop,
    },
    &(const Command){
        .name = "daemon signal",
        .summary = "Send the sessions SIGUSR2, on which --switch-output writes a file",
        .options = session_options,
        .run = run_signal,
    },
    &(const Command){
        .name = "daemon ping",
        .summary = "Check that the sessions' recorders answer",
        .options = session_options,
        .run = run_ping,
    },
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {0};
    invocation->settings = &settings;
    invocation->terminal.avoids_pager = true;
    if (!invocation_parse(invocation, &settings, error))
        return false;
    if (!*invocation->words)
        return run_client(invocation, daemon_list, error);
    const Command *chosen =
        settings.separator
            ? fail_null(error, ERROR_INVALID, "-x is for the list, which has no subcommand")
            : command_find(subcommands, *invocation->words, error);
    if (!chosen)
        return invocation_mark_usage_error(invocation);
    invocation->command = chosen;
    return chosen->run(invocation, error);
}

static const Example examples[] = {
    {"daemon start", "run the sessions of ~/.perfconfig in the background"},
    {"daemon -v", "list them, with their files"},
    {"daemon ping", "check that they answer"},
    {"daemon signal --session cpu", "have one write what it has"},
    {"daemon stop", "end them all"},
    {0},
};

const Command command_daemon = {
    .name = "daemon",
    .operands = "[SUBCOMMAND]",
    .summary = "Keep recordings running in the background",
    .options = list_options,
    .examples = examples,
    .run = run,
    .subcommands = subcommands,
};
