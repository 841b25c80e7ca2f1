#include "base/path_tails.h"

#include "base/intern.h"
#include "base/text.h"

/* The paths that end in one file name. */
typedef struct {
    GArray *paths; /* SetPath */
    u32 parts;     /* how many of each to show; 0 until that is worked out */
} Alike;

typedef struct {
    size_t set;
    const char *path;
} SetPath;

struct PathTails {
    InternTable *by_name, *plain_paths;
    Arena arena;
};

PathTails *path_tails_new(void)
{
    PathTails *tails = g_new(PathTails, 1);
    *tails = (PathTails){intern_table_new(sizeof(Alike)), intern_table_new(sizeof(char *))};
    return tails;
}

void path_tails_free(PathTails *tails)
{
    FOR_EACH_POINTER(Alike, alike, intern_values(tails->by_name))
        g_array_unref(alike->paths);
    intern_table_free(tails->by_name);
    intern_table_free(tails->plain_paths);
    arena_clear(&tails->arena);
    g_free(tails);
}

/* Compilers reach one header as "a/../x.h" and as "b/../x.h". */
static const char *plain_path(PathTails *tails, const char *path)
{
    const char **plain = intern(tails->plain_paths, path, strlen(path));
    if (!*plain) {
        g_autofree char *whole = g_canonicalize_filename(path, "/");
        const char *start = whole + (*path != '/');
        *plain = arena_string(&tails->arena, start, strlen(start));
    }
    return *plain;
}

static const char *last_parts(const char *path, u32 count)
{
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || --count))
        at--;
    return at;
}

static Alike *alike_of(PathTails *tails, const char *path)
{
    const char *name = last_parts(path, 1);
    Alike *alike = intern(tails->by_name, name, strlen(name));
    alike->paths = alike->paths ?: ARRAY_OF(SetPath);
    return alike;
}

void path_tails_add(PathTails *tails, size_t set, const char *path)
{
    const SetPath added = {set, plain_path(tails, path)};
    Alike *alike = alike_of(tails, added.path);
    g_array_append_val(alike->paths, added);
    alike->parts = 0;
}

static bool are_enough(const Alike *alike)
{
    g_autoptr(InternTable) firsts = intern_table_new(sizeof(char *));
    g_autoptr(GString) key = g_string_new(NULL);
    FOR_EACH(SetPath, each, alike->paths) {
        g_string_printf(key, "%zu %s", each->set, last_parts(each->path, alike->parts));
        const char **first = intern(firsts, key->str, key->len);
        *first = *first ?: each->path;
        if (!str_equal(*first, each->path))
            return false;
    }
    return true;
}

const char *path_tails_find(PathTails *tails, const char *path)
{
    const char *plain = plain_path(tails, path);
    Alike *alike = alike_of(tails, plain);
    if (!alike->parts)
        for (alike->parts = 1; alike->paths->len > 1 && !are_enough(alike);)
            alike->parts++;
    return alike->parts > 1 ? last_parts(plain, alike->parts) : NULL;
}
