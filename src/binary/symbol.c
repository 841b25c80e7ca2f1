#include "binary/symbol.h"

#include "base/text.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

char *symbol_demangle(const char *name, bool with_parameters)
{
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return NULL;
    /* Rust first, as its older names are valid C++ too. */
    return rust_demangle(name, DMGL_NO_OPTS)
               ?: cplus_demangle_v3(name, with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP
                                                          : DMGL_NO_OPTS);
}

void symbol_set_name(Symbol *symbol, Arena *arena, bool demangle)
{
    const char *raw = (const char *)symbol->raw_name.data;
    size_t length = strnlen(raw, symbol->raw_name.size);
    const char *version = memchr(raw, '@', length) ?: raw + length;
    g_autofree char *bare = g_strndup(raw, (size_t)(version - raw));
    /* Parameter lists are rarely what tells two hot functions apart. */
    char *readable = demangle ? symbol_demangle(bare, false) : NULL;

    g_autoptr(GString) name = g_string_new(NULL);
    text_untrusted(name, readable ?: bare);
    if (symbol->is_plt_stub)
        text_add(name, "@plt");
    else
        text_untrusted_bytes(name, version, length - (size_t)(version - raw));
    symbol->name = arena_string(arena, name->str, name->len);
    free(readable);
}
