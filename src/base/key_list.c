#include "base/key_list.h"

#include "base/error.h"
#include "base/text.h"

bool key_list_has(const KeyList *list, unsigned key)
{
    return memchr(list->keys, (int)key, list->count);
}

void key_list_add(KeyList *list, unsigned key)
{
    if (!key_list_has(list, key))
        list->keys[list->count++] = (u8)key;
}

static bool add_named(KeyList *list, const char *word, const char *const *names, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (unsigned key = 0; names[key]; key++) {
        if (text_list_has(names[key], "|", word)) {
            key_list_add(list, key);
            return true;
        }
        if (key)
            text_add(known, names[key + 1] ? ", " : " and ");
        text_bytes(known, names[key], strcspn(names[key], "|"));
    }
    return fail(error, ERROR_INVALID, "'%s' is not one of %s", word, known->str);
}

bool key_list_parse(KeyList *list, const char *text, const char *const *names, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    for (char **word = words; *word; word++)
        if (**word && !add_named(list, *word, names, error))
            return false;
    return true;
}

int key_list_compare(const KeyList *list, const u64 *a, const u64 *b)
{
    int order = 0;
    for (unsigned i = 0; i < list->count && !order; i++)
        order = COMPARE(b[list->keys[i]], a[list->keys[i]]);
    return order;
}
