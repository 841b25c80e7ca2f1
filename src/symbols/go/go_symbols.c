#include "symbols/go/go_symbols.h"

#include "base/text.h"

/* The Symbol made for a name in the table, or the printable form of a path in it. */
typedef struct {
    Symbol symbol;
    const char *path;
} GoName;

static GoName *name_entry(BinaryContents *contents, const char *string, u64 function_address)
{
    const u64 key[] = {(uintptr_t)string, function_address};
    if (!contents->go_names)
        contents->go_names = intern_table_new(sizeof(GoName));
    return intern(contents->go_names, key, sizeof key);
}

static bool function_at(BinaryContents *contents, u64 address, u64 *offset, GoFunction *function)
{
    const GoTable *table = contents_go_table(contents);
    return table && elf_file_offset_of(contents->file, address, offset) &&
           go_table_function(table, *offset, function);
}

Symbol *go_symbol_at(BinaryContents *contents, u64 address)
{
    GoFunction function;
    if (!function_at(contents, address, &(u64){0}, &function))
        return NULL;
    Symbol *symbol = &name_entry(contents, function.name, function.address)->symbol;
    if (!symbol->name)
        *symbol = (Symbol){.name = text_printable(&contents->arena, function.name),
                           .raw_name = bytes_of_string(function.name),
                           .start = function.address,
                           .size = function.size,
                           .line = function.start_line,
                           .rank = RANK_SIZED | RANK_GLOBAL};
    return symbol;
}

static const Symbol *inlined_symbol(BinaryContents *contents, const GoScope *scope)
{
    Symbol *symbol = &name_entry(contents, scope->name, 0)->symbol;
    if (!symbol->name)
        *symbol = (Symbol){.name = text_printable(&contents->arena, scope->name),
                           .raw_name = bytes_of_string(scope->name),
                           .line = scope->start_line,
                           .is_inlined = true};
    return symbol;
}

static const char *path_of(BinaryContents *contents, const char *file)
{
    const char **path = &name_entry(contents, file, 0)->path;
    return *path ?: (*path = text_printable(&contents->arena, file));
}

u32 go_locate(BinaryContents *contents, u64 address, Detail detail, Scope scopes[DEEPEST_INLINING])
{
    GoFunction function;
    u64 offset;
    if (!function_at(contents, address, &offset, &function))
        return 0;
    GoScope found[DEEPEST_INLINING];
    const u32 depth = go_scopes(contents->go_table, &function, offset, found,
                                detail & DETAIL_INLINES ? DEEPEST_INLINING : 1);
    for (u32 i = 0; i < depth; i++) {
        scopes[i] = (Scope){.symbol = i + 1 < depth ? inlined_symbol(contents, &found[i]) : NULL};
        if (detail & DETAIL_LINES && found[i].file) {
            scopes[i].file = path_of(contents, found[i].file);
            scopes[i].line = found[i].line;
        }
    }
    return depth;
}
