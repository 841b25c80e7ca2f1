#include "symbols/types/type_names.h"

#include "base/intern.h"

enum { DEEPEST_SCOPE = 64, LANGUAGE_C17 = 0x2c };

typedef struct {
    Dwarf_Die entry;
    bool is_ambiguous;
} TaggedType;

struct TypeNames {
    DebugInfo *info;
    GHashTable *walked;       /* the addresses of units' root DIEs */
    GHashTable *qualified;    /* by the address of a DIE */
    InternTable *definitions; /* Dwarf_Die, by qualified name; it owns all the names */
    guint searched_units;
    InternTable *tags; /* TaggedType, by name, from units in C; NULL until one is wanted */
};

TypeNames *type_names_new(DebugInfo *info)
{
    TypeNames *names = g_new(TypeNames, 1);
    *names = (TypeNames){.info = info,
                         .walked = g_hash_table_new(NULL, NULL),
                         .qualified = g_hash_table_new(NULL, NULL),
                         .definitions = intern_table_new(sizeof(Dwarf_Die))};
    return names;
}

void type_names_free(TypeNames *names)
{
    g_hash_table_unref(names->walked);
    g_hash_table_unref(names->qualified);
    intern_table_free(names->definitions);
    g_clear_pointer(&names->tags, intern_table_free);
    g_free(names);
}

bool die_is_in_c(Dwarf_Die *entry)
{
    Dwarf_Die root;
    const u32 language =
        dwarf_diecu(entry, &root, NULL, NULL) ? die_number(&root, DW_AT_language) : 0;
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C17;
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static const char *add_name(TypeNames *names, Dwarf_Die *entry, const char *outer)
{
    Dwarf_Die declaration;
    const char *own = die_string(entry, DW_AT_name);
    if (!own)
        return NULL;
    /* A nested class may be defined outside the class that declares it. */
    const char *declared = die_follow(entry, DW_AT_specification, &declaration)
                               ? g_hash_table_lookup(names->qualified, declaration.addr)
                               : NULL;
    g_autofree char *name =
        declared || !outer ? g_strdup(declared ?: own) : g_strconcat(outer, "::", own, NULL);
    Dwarf_Die *definition = intern(names->definitions, name, strlen(name));
    if (!definition->addr && dwarf_hasattr(entry, DW_AT_byte_size) &&
        !dwarf_hasattr(entry, DW_AT_declaration))
        *definition = *entry;
    return (const char *)intern_key(names->definitions, definition).data;
}

/* Without `keeps_names` it notes only definitions, which takes far less memory. */
static void walk(TypeNames *names, Dwarf_Die *scope, const char *outer, bool keeps_names,
                 unsigned depth)
{
    FOR_EACH_CHILD(entry, scope) {
        const int tag = dwarf_tag(entry);
        if (!is_scope(tag))
            continue;
        const char *name = add_name(names, entry, outer);
        if (name && (keeps_names || dwarf_hasattr(entry, DW_AT_declaration)))
            g_hash_table_insert(names->qualified, entry->addr, (char *)name);
        if (depth < DEEPEST_SCOPE && tag != DW_TAG_enumeration_type)
            walk(names, entry, name ?: outer, keeps_names, depth + 1);
    }
}

const char *type_names_qualify(TypeNames *names, Dwarf_Die *type)
{
    Dwarf_Die root;
    if (is_scope(dwarf_tag(type)) && !die_is_in_c(type) && dwarf_diecu(type, &root, NULL, NULL) &&
        g_hash_table_add(names->walked, root.addr))
        walk(names, &root, NULL, true, 0);
    return g_hash_table_lookup(names->qualified, type->addr) ?: die_string(type, DW_AT_name);
}

Dwarf_Die *type_names_find_definition(TypeNames *names, Dwarf_Die *declaration)
{
    const char *name = die_is_in_c(declaration) ? NULL : type_names_qualify(names, declaration);
    Dwarf_Die *definition = name ? intern(names->definitions, name, strlen(name)) : NULL;
    while (definition && !definition->addr) {
        const GPtrArray *units = debug_info_units(names->info);
        if (names->searched_units == units->len)
            return NULL;
        Dwarf_Die *root = debug_info_body(names->info, units->pdata[names->searched_units++]);
        if (!die_is_in_c(root))
            walk(names, root, NULL, false, 0);
    }
    return definition;
}

static void add_tag(InternTable *tags, Dwarf_Die *entry)
{
    const char *name = die_string(entry, DW_AT_name);
    if (!name || !dwarf_hasattr(entry, DW_AT_byte_size))
        return;
    TaggedType *known = intern(tags, name, strlen(name));
    if (!known->entry.addr)
        known->entry = *entry;
    known->is_ambiguous |=
        die_number(entry, DW_AT_byte_size) != die_number(&known->entry, DW_AT_byte_size) ||
        die_number(entry, DW_AT_decl_line) != die_number(&known->entry, DW_AT_decl_line);
}

Dwarf_Die *type_names_find_tag(TypeNames *names, Dwarf_Die *declaration)
{
    const char *name = die_is_in_c(declaration) ? die_string(declaration, DW_AT_name) : NULL;
    if (name && !names->tags) {
        names->tags = intern_table_new(sizeof(TaggedType));
        const GPtrArray *units = debug_info_units(names->info);
        FOR_EACH_POINTER(DebugUnit, unit, units)
            FOR_EACH_CHILD(entry, debug_info_body(names->info, unit))
                if (dwarf_tag(entry) == DW_TAG_structure_type)
                    add_tag(names->tags, entry);
    }
    TaggedType *found = name ? intern_find(names->tags, name, strlen(name)) : NULL;
    return found && !found->is_ambiguous ? &found->entry : NULL;
}
