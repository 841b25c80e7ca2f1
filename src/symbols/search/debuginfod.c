#include "symbols/search/debuginfod.h"

#include "base/library.h"
#include "base/lock.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_LIMIT_SECONDS = 30 };

struct Debuginfod {
    MessageFunction *notify;
    ProgressFunction *progress;
    void *progress_context;
    pthread_mutex_t lock;
    debuginfod_client *client;
    i64 limit_seconds, spent; /* `spent` and `started_at` are in microseconds */
    bool has_given_up;
    /* The request in progress. */
    char *task;
    i64 started_at;
    bool is_announced;
};

Debuginfod *debuginfod_client_new(MessageFunction *notify, ProgressFunction *progress,
                                  void *progress_context)
{
    const char *urls = g_getenv("DEBUGINFOD_URLS") ?: "";
    if (!urls[strspn(urls, " ")])
        return NULL;
    Debuginfod *debuginfod = g_new(Debuginfod, 1);
    *debuginfod = (Debuginfod){.notify = notify,
                               .progress = progress,
                               .progress_context = progress_context,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .limit_seconds = USUAL_LIMIT_SECONDS};
    const char *limit = g_getenv("DEBUGINFOD_MAXTIME");
    if (limit && *limit &&
        !g_ascii_string_to_signed(limit, 10, 0, G_MAXINT, &debuginfod->limit_seconds, NULL))
        notify("warning: DEBUGINFOD_MAXTIME is not a number of seconds: '%s'", limit);
    return debuginfod;
}

void debuginfod_client_free(Debuginfod *debuginfod)
{
    if (debuginfod->client)
        FIND(library_load(DEBUGINFOD_LIBRARY), debuginfod_end)(debuginfod->client);
    g_free(debuginfod);
}

static bool is_out_of_time(const Debuginfod *debuginfod)
{
    const i64 spent = debuginfod->spent + g_get_monotonic_time() - debuginfod->started_at;
    return debuginfod->limit_seconds && spent >= debuginfod->limit_seconds * G_USEC_PER_SEC;
}

/* Prints nothing for a request that quickly ends in "not found". A nonzero result cancels it. */
static int on_progress(debuginfod_client *client, long received, long size)
{
    Debuginfod *debuginfod =
        FIND(library_load(DEBUGINFOD_LIBRARY), debuginfod_get_user_data)(client);
    const bool is_worth_announcing =
        size > 0 || g_get_monotonic_time() - debuginfod->started_at > G_USEC_PER_SEC / 2;
    if (is_worth_announcing && !debuginfod->is_announced) {
        debuginfod->is_announced = true;
        debuginfod->progress(debuginfod->progress_context, NULL, 1);
        debuginfod->notify("fetching %s from debuginfod", debuginfod->task);
    }
    debuginfod->progress(debuginfod->progress_context, "Fetching",
                         size > 0 ? (double)received / (double)size : -1);
    return is_out_of_time(debuginfod);
}

static bool connect_client(Debuginfod *debuginfod, void *library)
{
    if (!debuginfod->client && library &&
        (debuginfod->client = FIND(library, debuginfod_begin)())) {
        FIND(library, debuginfod_set_user_data)(debuginfod->client, debuginfod);
        FIND(library, debuginfod_set_progressfn)(debuginfod->client, on_progress);
    }
    if (!debuginfod->client) {
        debuginfod->has_given_up = true;
        debuginfod->notify(
            "warning: DEBUGINFOD_URLS needs libdebuginfod (install " DEBUGINFOD_LIBRARY ")");
    }
    return debuginfod->client;
}

/* The library's cache, by debuginfod-client-config(7). It has no call that returns the path. */
static char *cache_folder(void)
{
    const char *given = g_getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *base = g_getenv("XDG_CACHE_HOME"),
               *home = g_getenv("HOME") ?: "/";
    if (given && *given)
        return g_strdup(given);
    g_autofree char *older = g_build_filename(home, ".debuginfod_client_cache", NULL);
    if (g_file_test(older, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&older);
    return base && *base ? g_build_filename(base, "debuginfod_client", NULL)
                         : g_build_filename(home, ".cache", "debuginfod_client", NULL);
}

/*
 * An empty file in the cache stands for "no server has it", for ten minutes. libdebuginfod also
 * leaves one when a transfer breaks off, and before 0.194 when it is cancelled.
 */
static void forget_miss(FetchKind kind, const BuildId *id)
{
    g_autofree char *folder = cache_folder();
    g_autofree char *path = g_build_filename(
        folder, build_id_text(id).hex, kind == FETCH_BINARY ? "executable" : "debuginfo", NULL);
    struct stat status;
    if (lstat(path, &status) == 0 && !status.st_size)
        unlink(path);
}

static void handle_failure(Debuginfod *debuginfod, FetchKind kind, const BuildId *id, int cause)
{
    /* The library also returns ENOENT for a broken transfer. It has a URL only once a server has
     * begun to send, which tells the two apart. */
    void *library = library_load(DEBUGINFOD_LIBRARY);
    if (cause == ENOENT && FIND(library, debuginfod_get_url)(debuginfod->client))
        cause = ECONNRESET;
    const bool is_late = is_out_of_time(debuginfod);
    if (cause == ENOENT && !is_late)
        return;
    forget_miss(kind, id);
    debuginfod->has_given_up = is_late || cause == ECONNREFUSED || cause == EHOSTUNREACH;
    if (is_late)
        debuginfod->notify("warning: gave up on debuginfod after %" PRIi64 " s, so names may be "
                           "missing (raise DEBUGINFOD_MAXTIME, or unset DEBUGINFOD_URLS)",
                           debuginfod->limit_seconds);
    else
        debuginfod->notify("warning: cannot fetch %s: %s (check DEBUGINFOD_URLS)", debuginfod->task,
                           g_strerror(cause));
}

char *debuginfod_client_get(Debuginfod *debuginfod, FetchKind kind, const BuildId *id,
                            const char *name)
{
    if (!debuginfod || !id->size || build_id_is_stand_in(id))
        return NULL;
    LOCK_SCOPE(&debuginfod->lock);
    void *library = library_load(DEBUGINFOD_LIBRARY);
    if (debuginfod->has_given_up || !connect_client(debuginfod, library))
        return NULL;
    g_autofree char *task =
        g_strconcat(kind == FETCH_DEBUG_FILE ? "the debug file of " : "", name, NULL);
    debuginfod->task = task;
    debuginfod->started_at = g_get_monotonic_time();
    debuginfod->is_announced = false;

    char *path = NULL;
    const int fd = (kind == FETCH_BINARY ? FIND(library, debuginfod_find_executable)
                                         : FIND(library, debuginfod_find_debuginfo))(
        debuginfod->client, id->bytes, id->size, &path);
    debuginfod->progress(debuginfod->progress_context, NULL, 1);
    if (fd >= 0)
        close(fd);
    else
        handle_failure(debuginfod, kind, id, -fd);
    debuginfod->spent += g_get_monotonic_time() - debuginfod->started_at;
    return fd >= 0 ? path : NULL;
}
