#include "base/path_tails.h"

#include "base/intern.h"

/* The paths that end in one file name. */
typedef struct {
    GArray *paths; /* SetPath */
    u32 parts;     /* how many trailing components to show; 0 until computed */
} SameName;

typedef struct {
    size_t set;
    const char *path;
} SetPath;

struct PathTails {
    InternTable *by_name, *canonical_paths;
    Arena arena;
};

PathTails *path_tails_new(void)
{
    PathTails *tails = g_new(PathTails, 1);
    *tails = (PathTails){.by_name = intern_table_new(sizeof(SameName)),
                         .canonical_paths = intern_table_new(sizeof(char *))};
    return tails;
}

void path_tails_free(PathTails *tails)
{
    FOR_EACH_POINTER(SameName, same, intern_values(tails->by_name))
        g_array_unref(same->paths);
    intern_table_free(tails->by_name);
    intern_table_free(tails->canonical_paths);
    arena_clear(&tails->arena);
    g_free(tails);
}

/* Compilers reach one header as "a/../x.h" and as "b/../x.h". */
static const char *canonical_path(PathTails *tails, const char *path)
{
    const char **canonical = intern(tails->canonical_paths, path, strlen(path));
    if (!*canonical) {
        g_autofree char *whole = g_canonicalize_filename(path, "/");
        *canonical = arena_strdup(&tails->arena, whole + (*path != '/'));
    }
    return *canonical;
}

static const char *last_parts(const char *path, u32 count)
{
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || --count))
        at--;
    return at;
}

static SameName *paths_named_like(PathTails *tails, const char *path)
{
    const char *name = last_parts(path, 1);
    SameName *same = intern(tails->by_name, name, strlen(name));
    same->paths = same->paths ?: ARRAY_OF(SetPath);
    return same;
}

void path_tails_add(PathTails *tails, size_t set, const char *path)
{
    const char *canonical = canonical_path(tails, path);
    SameName *same = paths_named_like(tails, canonical);
    ARRAY_ADD(SetPath, same->paths, .set = set, .path = canonical);
    same->parts = 0;
}

static bool parts_are_enough(const SameName *same)
{
    g_autoptr(InternTable) firsts = intern_table_new(sizeof(char *));
    g_autoptr(GString) key = g_string_new(NULL);
    FOR_EACH(SetPath, each, same->paths) {
        g_string_printf(key, "%zu %s", each->set, last_parts(each->path, same->parts));
        const char **first = intern(firsts, key->str, key->len);
        *first = *first ?: each->path;
        if (!str_equal(*first, each->path))
            return false;
    }
    return true;
}

const char *path_tails_find(PathTails *tails, const char *path)
{
    const char *canonical = canonical_path(tails, path);
    SameName *same = paths_named_like(tails, canonical);
    if (!same->parts)
        for (same->parts = 1; same->paths->len > 1 && !parts_are_enough(same);)
            same->parts++;
    return same->parts > 1 ? last_parts(canonical, same->parts) : NULL;
}
