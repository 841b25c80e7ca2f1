/* The libarchive wrapper that reading and writing an archive share. For this folder only. */
#pragma once

#include "base/library.h"
#include "perfdata/archive/perf_archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#define RECORDING_NAME "perf.data"
/* A member with a line of "HASH KEY" for each other member, as neither libarchive's zstd nor tar
 * checksums the contents. */
#define SUMS_NAME "perch.sums"
enum { TAR_PIECE_SIZE = 1 << 20 };

typedef struct {
    void *library;
    struct archive *archive;
    GString *sums; /* while writing */
} Tar;

#define CALL(tar, function, ...) FIND((tar)->library, function)((tar)->archive, ##__VA_ARGS__)

static inline void tar_clear(Tar *tar)
{
    if (tar->archive)
        CALL(tar, archive_free);
    if (tar->sums)
        g_string_free(tar->sums, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tar, tar_clear)

static inline bool tar_load(Tar *tar, GError **error)
{
    tar->library = library_load(ARCHIVE_LIBRARY);
    return tar->library ||
           fail(error, ERROR_UNSUPPORTED, "archives need libarchive (install " ARCHIVE_LIBRARY ")");
}

static inline bool tar_fail(const Tar *tar, GError **error)
{
    const int cause = CALL(tar, archive_errno);
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return fail(error, ERROR_EXHAUSTED, "%s", g_strerror(cause));
    return fail(error, tar->sums ? error_kind(cause) : ERROR_DAMAGED, "%s",
                CALL(tar, archive_error_string) ?: "it is damaged");
}

/* The last two parts of a member's path. */
static inline const char *tar_key_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *before = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;
    return before ? before + 1 : path;
}

static inline BuildIdText tar_sum_of(Bytes content)
{
    const BuildId sum = build_id_stand_in(content);
    return build_id_text(&sum);
}
