#include "symbols/debuginfod.h"

#include "base/library.h"
#include "base/lock.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_LIMIT_SECONDS = 30 };

struct Fetcher {
    Teller *tell;
    ProgressFunction *progress;
    void *progress_context;
    pthread_mutex_t lock;
    debuginfod_client *client;
    i64 limit_seconds, spent; /* `spent` and `started_at` are in microseconds */
    bool has_given_up;
    /* The file on its way. */
    char *task;
    i64 started_at;
    bool is_announced;
};

Fetcher *fetcher_new(Teller *tell, ProgressFunction *progress, void *progress_context)
{
    const char *urls = g_getenv("DEBUGINFOD_URLS") ?: "";
    if (!urls[strspn(urls, " ")])
        return NULL;
    Fetcher *fetcher = g_new(Fetcher, 1);
    *fetcher = (Fetcher){tell, progress, progress_context, PTHREAD_MUTEX_INITIALIZER,
                         .limit_seconds = USUAL_LIMIT_SECONDS};
    const char *limit = g_getenv("DEBUGINFOD_MAXTIME");
    if (limit && *limit &&
        !g_ascii_string_to_signed(limit, 10, 0, G_MAXINT, &fetcher->limit_seconds, NULL))
        tell("warning: DEBUGINFOD_MAXTIME is not a number of seconds: '%s'", limit);
    return fetcher;
}

void fetcher_free(Fetcher *fetcher)
{
    if (fetcher->client)
        FIND(library_load(DEBUGINFOD_LIBRARY), debuginfod_end)(fetcher->client);
    g_free(fetcher);
}

static bool is_out_of_time(const Fetcher *fetcher)
{
    const i64 spent = fetcher->spent + g_get_monotonic_time() - fetcher->started_at;
    return fetcher->limit_seconds && spent >= fetcher->limit_seconds * G_USEC_PER_SEC;
}

/* A prompt "not found" is worth no line. */
static int follow(debuginfod_client *client, long received, long size)
{
    Fetcher *fetcher = FIND(library_load(DEBUGINFOD_LIBRARY), debuginfod_get_user_data)(client);
    const bool is_under_way =
        size > 0 || g_get_monotonic_time() - fetcher->started_at > G_USEC_PER_SEC / 2;
    if (is_under_way && !fetcher->is_announced) {
        fetcher->is_announced = true;
        fetcher->progress(fetcher->progress_context, NULL, 1);
        fetcher->tell("fetching %s from debuginfod", fetcher->task);
    }
    fetcher->progress(fetcher->progress_context, "Fetching",
                      size > 0 ? (double)received / (double)size : -1);
    return is_out_of_time(fetcher);
}

static bool connect_client(Fetcher *fetcher, void *library)
{
    if (!fetcher->client && library && (fetcher->client = FIND(library, debuginfod_begin)())) {
        FIND(library, debuginfod_set_user_data)(fetcher->client, fetcher);
        FIND(library, debuginfod_set_progressfn)(fetcher->client, follow);
    }
    if (!fetcher->client) {
        fetcher->has_given_up = true;
        fetcher->tell("warning: DEBUGINFOD_URLS needs libdebuginfod (install " DEBUGINFOD_LIBRARY
                      ")");
    }
    return fetcher->client;
}

/* Where debuginfod-client-config(7) says that it is. The library has no call that tells. */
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

/* The library says ENOENT of much else. It has a URL only once a server has begun to send. */
static int cause_of_failure(const Fetcher *fetcher, void *library, int reported)
{
    if (is_out_of_time(fetcher))
        return ETIME;
    return reported == ENOENT && FIND(library, debuginfod_get_url)(fetcher->client) ? ECONNRESET
                                                                                    : reported;
}

static void judge_failure(Fetcher *fetcher, int cause)
{
    fetcher->has_given_up =
        is_out_of_time(fetcher) || cause == ECONNREFUSED || cause == EHOSTUNREACH;
    if (is_out_of_time(fetcher))
        fetcher->tell("warning: gave up on debuginfod after %" PRIi64 " s, so names may be missing "
                      "(raise DEBUGINFOD_MAXTIME, or unset DEBUGINFOD_URLS)",
                      fetcher->limit_seconds);
    else if (cause != ENOENT)
        fetcher->tell("warning: cannot fetch %s: %s (check DEBUGINFOD_URLS)", fetcher->task,
                      g_strerror(cause));
}

char *fetcher_get(Fetcher *fetcher, FetchKind kind, const BuildId *id, const char *name)
{
    if (!fetcher || !id->size || build_id_is_stand_in(id))
        return NULL;
    LOCK_SCOPE(&fetcher->lock);
    void *library = library_load(DEBUGINFOD_LIBRARY);
    if (fetcher->has_given_up || !connect_client(fetcher, library))
        return NULL;
    g_autofree char *task =
        g_strconcat(kind == FETCH_DEBUG_FILE ? "the debug file of " : "", name, NULL);
    fetcher->task = task;
    fetcher->started_at = g_get_monotonic_time();
    fetcher->is_announced = false;

    char *path = NULL;
    const int fd = (kind == FETCH_BINARY ? FIND(library, debuginfod_find_executable)
                                         : FIND(library, debuginfod_find_debuginfo))(
        fetcher->client, id->bytes, id->size, &path);
    fetcher->progress(fetcher->progress_context, NULL, 1);
    if (fd >= 0) {
        close(fd);
    } else {
        const int cause = cause_of_failure(fetcher, library, -fd);
        if (cause != ENOENT)
            forget_miss(kind, id);
        judge_failure(fetcher, cause);
    }
    fetcher->spent += g_get_monotonic_time() - fetcher->started_at;
    return fd >= 0 ? path : NULL;
}
