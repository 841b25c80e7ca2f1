#include "perfdata/archive/tar.h"

#include <errno.h>

void tar_clear(Tar *tar)
{
    if (tar->archive)
        CALL(tar, archive_free);
    if (tar->sums)
        g_string_free(tar->sums, true);
}

bool tar_load(Tar *tar, GError **error)
{
    tar->library = library_load(ARCHIVE_LIBRARY);
    return tar->library ||
           fail(error, ERROR_UNSUPPORTED, "archives need libarchive (install " ARCHIVE_LIBRARY ")");
}

bool tar_fail(const Tar *tar, GError **error)
{
    const int cause = CALL(tar, archive_errno);
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return fail(error, ERROR_EXHAUSTED, "%s", g_strerror(cause));
    return fail(error, tar->sums ? error_kind(cause) : ERROR_DAMAGED, "%s",
                CALL(tar, archive_error_string) ?: "it is damaged");
}

const char *tar_key_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *before = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;
    return before ? before + 1 : path;
}

BuildIdText tar_sum_of(Bytes content)
{
    const BuildId sum = build_id_stand_in(content);
    return build_id_text(&sum);
}
