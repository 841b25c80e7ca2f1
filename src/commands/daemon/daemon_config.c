#include "commands/daemon/daemon_config.h"

#include "base/file/file.h"
#include "cli/preferences.h"

#include <errno.h>
#include <sys/inotify.h>

#define SESSION_PREFIX "session-"

GPtrArray *daemon_config_paths(const char *given, GError **error)
{
    if (given && access(given, R_OK) != 0)
        return fail_null(error, error_kind(errno), "cannot read %s: %s", given, g_strerror(errno));
    g_autoptr(GPtrArray) typed =
        given ? g_ptr_array_new() : preferences_paths(SCOPE_SYSTEM | SCOPE_USER);
    if (given)
        g_ptr_array_add(typed, (char *)given);
    GPtrArray *paths = POINTERS_FREED_BY(g_free);
    FOR_EACH_POINTER(char, path, typed)
        g_ptr_array_add(paths, g_canonicalize_filename(path, NULL));
    return paths;
}

static void session_config_clear(void *session)
{
    g_free(((SessionConfig *)session)->name);
    g_free(((SessionConfig *)session)->run);
}

/* A later line replaces an earlier one. */
static bool add_session(GArray *sessions, const ConfigEntry *entry, GError **error)
{
    const char *start = entry->key + strlen(SESSION_PREFIX), *dot = strrchr(entry->key, '.');
    g_autofree char *name = g_strndup(start, (size_t)(dot - start));
    g_autoptr(GError) cause = NULL;
    if (!*name || strchr(name, '/') || !str_equal(dot, ".run"))
        return fail(error, ERROR_INVALID, "%s is not of the form session-NAME.run", entry->key);
    if (!g_shell_parse_argv(entry->value, NULL, NULL, &cause))
        return fail(error, ERROR_INVALID, "%s is empty, or has an unclosed quotation", entry->key);
    FOR_EACH(SessionConfig, session, sessions) {
        if (str_equal(session->name, name)) {
            g_free(session->run);
            session->run = g_strdup(entry->value);
            return true;
        }
    }
    ARRAY_ADD(SessionConfig, sessions, .name = g_steal_pointer(&name),
              .run = g_strdup(entry->value));
    return true;
}

static bool add_sessions(GArray *sessions, const ConfigFile *file, GError **error)
{
    struct stat status;
    if (file->bad_line)
        return fail(error, ERROR_INVALID,
                    "%s:%u is neither a [section] nor a 'name = value' in one", file->path,
                    file->bad_line);
    if (file->entries->len && stat(file->path, &status) == 0 && status.st_mode & S_IWOTH)
        return fail(error, ERROR_PERMISSION,
                    "anyone may write to %s, and so have the daemon run commands (chmod o-w it)",
                    file->path);
    FOR_EACH(ConfigEntry, entry, file->entries) {
        if (entry->value && g_str_has_prefix(entry->key, SESSION_PREFIX) &&
            !add_session(sessions, entry, error)) {
            g_prefix_error(error, "%s:%u: ", file->path, entry->line);
            return false;
        }
    }
    return true;
}

/* A relative base is beside its file, so that it means one folder wherever a command is typed. */
static char *absolute_base(const char *value, const char *file)
{
    const bool is_at_home = g_str_has_prefix(value, "~/");
    g_autofree char *folder = is_at_home ? g_strdup(g_get_home_dir()) : g_path_get_dirname(file);
    return g_canonicalize_filename(value + (is_at_home ? strlen("~/") : 0), folder);
}

bool daemon_config_read(DaemonConfig *config, const GPtrArray *paths, bool wants_sessions,
                        GError **error)
{
    *config = (DaemonConfig){.sessions = ARRAY_OF(SessionConfig)};
    g_array_set_clear_func(config->sessions, session_config_clear);
    FOR_EACH_POINTER(char, path, paths) {
        g_autoptr(ConfigFile) file = config_file_read(path, error);
        if (!file || (wants_sessions && !add_sessions(config->sessions, file, error)))
            return false;
        const ConfigEntry *base = config_file_find(file, "daemon.base");
        if (base) {
            g_free(config->base);
            config->base = absolute_base(base->value, path);
        }
    }
    return true;
}

void daemon_config_clear(DaemonConfig *config)
{
    g_clear_pointer(&config->base, g_free);
    g_clear_pointer(&config->sessions, g_array_unref);
}

/* The paths, and what those that are links lead to. */
static GPtrArray *with_targets(const GPtrArray *paths)
{
    GPtrArray *all = POINTERS_FREED_BY(g_free);
    FOR_EACH_POINTER(char, path, paths) {
        char target[PATH_MAX];
        g_ptr_array_add(all, g_strdup(path));
        if (realpath(path, target) && !str_equal(path, target))
            g_ptr_array_add(all, g_strdup(target));
    }
    return all;
}

/* A file counts as changed only once it is closed, so that half of one is not read. */
int daemon_config_watch(const GPtrArray *paths, GError **error)
{
    auto_fd watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    g_autoptr(GPtrArray) all = with_targets(paths);
    FOR_EACH_POINTER(char, path, all) {
        g_autofree char *folder = g_path_get_dirname(path);
        if (watch >= 0 && (inotify_add_watch(watch, folder, IN_CLOSE_WRITE | IN_MOVED_TO) >= 0 ||
                           errno == ENOENT))
            continue;
        error_set(error, error_kind(errno), "cannot watch %s for changes: %s", folder,
                  g_strerror(errno));
        return -1;
    }
    return fd_steal(&watch);
}

bool daemon_config_has_changed(int watch, const GPtrArray *paths)
{
    _Alignas(struct inotify_event) char events[1 << 12];
    g_autoptr(GPtrArray) all = with_targets(paths);
    bool has_changed = false;
    const ssize_t size = read(watch, events, sizeof events);
    for (const char *at = events; at < events + MAX(size, 0);) {
        const struct inotify_event *event = (const void *)at;
        has_changed |= event->mask & IN_Q_OVERFLOW;
        FOR_EACH_POINTER(char, path, all)
            has_changed |= event->len && str_equal(strrchr(path, '/') + 1, event->name);
        at += sizeof *event + event->len;
    }
    return has_changed;
}
