#include "symbols/types/type_layout.h"

#include "base/text.h"

enum { MOST_ALTERNATIVES = 3, MOST_PATHS = 64 };

Fit type_member_fit(const TypeMember *member, u64 offset, u32 size)
{
    /* Code may load a whole word for any of the bit-fields in it. */
    if (member->bit_count && size <= sizeof(u64) && member->offset - offset < size)
        return FIT_PARTLY;
    if (!type_member_covers(member, offset))
        return FIT_NONE;
    return member->bit_count || member->type->kind == TYPE_INCOMPLETE
               ? FIT_PARTLY
               : layout_fit(member->type, offset - member->offset, size);
}

Fit layout_fit(const TypeLayout *type, u64 offset, u32 size)
{
    if (type->kind == TYPE_ARRAY)
        return layout_fit(type->element, offset % type->element->size, size);
    if (layout_is_scalar(type) && offset < type->size)
        return !offset && size == type->size ? FIT_EXACTLY : FIT_PARTLY;
    Fit best = FIT_NONE;
    FOR_EACH_MEMBER(member, type)
    {
        const Fit fit = type_member_fit(member, offset, size);
        best = MAX(best, fit);
    }
    return best;
}

bool layout_holds(const TypeLayout *type, u64 offset, const TypeLayout *inner)
{
    if (!offset && layout_equal(type, inner))
        return true;
    if (type->kind == TYPE_ARRAY)
        return (offset < type->size || type->is_open_ended) &&
               layout_holds(type->element, offset % type->element->size, inner);
    FOR_EACH_MEMBER(member, type)
    if (type_member_covers(member, offset) &&
        layout_holds(member->type, offset - member->offset, inner))
        return true;
    return false;
}

bool layout_find_array(const TypeLayout *type, u64 offset, u64 stride, InnerArray *array)
{
    if (type->kind == TYPE_ARRAY) {
        const u64 size = type->element->size;
        *array = (InnerArray){.element_size = size};
        if (stride % size == 0)
            return stride < type->size || type->is_open_ended;
        if (!layout_find_array(type->element, offset % size, stride, array))
            return false;
        array->start += offset - offset % size;
        return true;
    }
    FOR_EACH_MEMBER(member, type)
    {
        if (type_member_covers(member, offset) &&
            layout_find_array(member->type, offset - member->offset, stride, array)) {
            array->start += member->offset;
            return true;
        }
    }
    return false;
}

/* The kernel gives a run of members a second name, with a union of them and a structure of them. */
static bool is_longer_name(const GPtrArray *paths, const char *path)
{
    FOR_EACH_POINTER(char, other, paths)
        if (g_str_has_suffix(path, other))
            return true;
    return false;
}

/* Adds the path of each field that the access suits best. Each name in a path follows a dot. */
static void find_paths(const TypeLayout *type, u64 offset, u32 size, GString *path,
                       GPtrArray *paths)
{
    const size_t length = path->len;
    if (type->kind == TYPE_ARRAY) {
        find_paths(type->element, offset % type->element->size, size, g_string_append(path, "[]"),
                   paths);
        g_string_truncate(path, length);
        return;
    }
    const Fit best = type->member_count ? layout_fit(type, offset, size) : FIT_NONE;
    if (!best && length && paths->len <= MOST_PATHS && !is_longer_name(paths, path->str))
        g_ptr_array_add(paths, g_strdup(path->str));
    FOR_EACH_MEMBER(member, type)
    {
        if (!best || type_member_fit(member, offset, size) != best)
            continue;
        if (member->name)
            g_string_append_printf(path, ".%s", member->name);
        find_paths(member->type, offset - member->offset, size, path, paths);
        g_string_truncate(path, length);
    }
}

/* The length of the whole names that all the paths start with. */
static size_t shared_length(const GPtrArray *paths)
{
    const char *first = paths->pdata[0];
    size_t length = strlen(first);
    FOR_EACH_POINTER(char, path, paths)
        while (length &&
               (strncmp(path, first, length) != 0 || path[length] != '.' || first[length] != '.'))
            length--;
    return length;
}

void layout_write_field(const TypeLayout *type, u64 offset, u32 size, GString *out)
{
    g_autoptr(GPtrArray) paths = POINTERS_FREED_BY(g_free);
    g_autoptr(GString) path = g_string_new(NULL);
    find_paths(type, offset, size, path, paths);
    if (paths->len <= 1)
        return text_add(out, paths->len ? (char *)paths->pdata[0] + 1 : "");
    const size_t shared = shared_length(paths);
    text_bytes(out, (char *)paths->pdata[0] + 1, shared);
    for (guint i = 0; i < MIN(paths->len, MOST_ALTERNATIVES + 1); i++)
        g_string_append_printf(out, "%c%s", i ? '|' : '{',
                               i < MOST_ALTERNATIVES ? (char *)paths->pdata[i] + shared + 1
                                                     : "...");
    text_char(out, '}');
}

static bool is_name_at(const char *name, const char *typed)
{
    const size_t length = strlen(typed);
    return strncmp(name, typed, length) == 0 &&
           (!name[length] || (name[length] == '<' && g_str_has_suffix(name, ">")));
}

bool layout_is_called(const TypeLayout *type, const char *typed)
{
    if (is_name_at(type->name, typed))
        return true;
    for (const char *at = type->name; type->kind == TYPE_RECORD && *at && *at != '<'; at++)
        if ((*at == ' ' || *at == ':') && is_name_at(at + 1, typed))
            return true;
    return false;
}
