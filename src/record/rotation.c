#include "record/rotation.h"

#include "base/file/output_file.h"
#include "base/quantity.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { STAMPS_PER_SECOND = 100 };

bool rotation_parse(const char *text, RotationOptions *options, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text && *text ? text : "signal", ",", -1);
    for (char **word = words; *word; word++) {
        /* "5m" is minutes and "5M" megabytes, and a bare number is neither. */
        const bool has_unit = **word && g_ascii_isalpha((*word)[strlen(*word) - 1]);
        if (str_equal(*word, "signal"))
            options->on_signal = true;
        else if (!has_unit || !(duration_parse(*word, &options->interval, NULL) ||
                                size_parse(*word, 1, &options->size, NULL)))
            return fail(error, ERROR_INVALID,
                        "'%s' is not 'signal', a size such as 100M, or a time such as 30s", *word);
    }
    return true;
}

/* The names are perf's: stamped to a hundredth of a second, so that they sort by age. */
static char *stamped_name(Rotation *rotation, const char *path)
{
    const i64 now = g_get_real_time() / (G_USEC_PER_SEC / STAMPS_PER_SECOND);
    const i64 stamp = rotation->last_stamp = MAX(now, rotation->last_stamp + 1);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(stamp / STAMPS_PER_SECOND);
    g_autofree char *seconds = g_date_time_format(time, "%Y%m%d%H%M%S");
    return g_strdup_printf("%s.%s%02d", path, seconds, (int)(stamp % STAMPS_PER_SECOND));
}

const char *rotation_retire(Rotation *rotation, const char *path, u64 most_files, GError **error)
{
    char *name = stamped_name(rotation, path);
    while (access(name, F_OK) == 0) { /* the clocks have gone back */
        g_free(name);
        name = stamped_name(rotation, path);
    }
    g_queue_push_tail(&rotation->kept, name);
    if (rename(path, name) != 0)
        return fail_null(error, error_kind(errno), "cannot rename %s to %s: %s", path, name,
                         g_strerror(errno));
    if (rotation->kept.length > (most_files ?: 1)) {
        g_autofree char *oldest = g_queue_pop_head(&rotation->kept);
        if (most_files)
            output_file_remove(oldest);
    }
    return name;
}

void rotation_clear(Rotation *rotation)
{
    g_queue_clear_full(&rotation->kept, g_free);
}
