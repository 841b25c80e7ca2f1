#include "symbols/symbol.h"

#include "base/text.h"
#include "symbols/demangle.h"

void symbol_set_name(Symbol *symbol, Arena *arena, bool demangles)
{
    const char *raw = (const char *)symbol->raw_name.data;
    size_t length = strnlen(raw, symbol->raw_name.size);
    const char *version = memchr(raw, '@', length) ?: raw + length;
    g_autofree char *bare = g_strndup(raw, (size_t)(version - raw));
    /* Parameter lists are rarely what tells two hot functions apart. */
    g_autofree char *readable = demangles ? demangle(bare, false) : NULL;

    g_autoptr(GString) name = g_string_new(NULL);
    text_untrusted(name, readable ?: bare);
    if (symbol->is_plt_stub)
        text_add(name, "@plt");
    else
        text_untrusted_bytes(name, version, length - (size_t)(version - raw));
    symbol->name = arena_string(arena, name->str, name->len);
}
