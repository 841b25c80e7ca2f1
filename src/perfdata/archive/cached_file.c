#include "perfdata/archive/cached_file.h"

#include <limits.h>

enum { LONGEST_NAME = PATH_MAX / 2 }; /* which leaves room for the cache's own path */

/* A profiled program chooses its own path, which may be too long, or may lead into .build-id. */
static bool can_name_folder(const char *name)
{
    for (const char *part = name; *part; part += strspn(part, "/")) {
        const size_t length = strcspn(part, "/");
        if (length > NAME_MAX)
            return false;
        part += length;
    }
    return strlen(name) <= LONGEST_NAME && !g_str_has_prefix(name, CACHE_LINKS);
}

char *cached_file_folder(const CachedFile *file)
{
    g_autofree char *absolute = g_canonicalize_filename(file->name, "/");
    const char *name = absolute + strspn(absolute, "/");
    return g_build_filename(can_name_folder(name) ? name : "[other]", build_id_text(&file->id).hex,
                            NULL);
}

char *cached_file_link(const BuildId *id)
{
    const BuildIdText text = build_id_text(id);
    return g_strdup_printf(CACHE_LINKS "/%.2s/%s", text.hex, text.hex + 2);
}
