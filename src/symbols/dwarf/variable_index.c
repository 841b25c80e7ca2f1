#include "symbols/dwarf/variable_index.h"

#include "base/intern.h"
#include "base/text.h"

typedef enum { REACH_NONE, REACH_OUTSIDE_FUNCTIONS, REACH_ALL } Reach;

struct VariableIndex {
    DebugInfo *info;
    InternTable *defined;  /* Dwarf_Die, by address */
    InternTable *declared; /* Dwarf_Die, by name: the external ones of the units in `users` */
    GHashTable *users;
    Reach reach; /* how far all units have been read */
};

VariableIndex *variable_index_new(DebugInfo *info)
{
    VariableIndex *index = g_new(VariableIndex, 1);
    *index = (VariableIndex){.info = info,
                             .defined = intern_table_new(sizeof(Dwarf_Die)),
                             .declared = intern_table_new(sizeof(Dwarf_Die)),
                             .users = g_hash_table_new(NULL, NULL)};
    return index;
}

void variable_index_free(VariableIndex *index)
{
    intern_table_free(index->defined);
    intern_table_free(index->declared);
    g_hash_table_unref(index->users);
    g_free(index);
}

enum { DEEPEST_SCOPE = 64 };

static bool fixed_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operation;
    size_t count;
    /* dwarf_getlocation rejects a local variable's location list without reading it. */
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operation, &count) != 0 || count != 1)
        return false;
    *address = operation->number;
    return operation->atom == DW_OP_addr ||
           ((operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index) &&
            dwarf_getlocation_attr(&location, operation, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

/* A declaration is kept for each unit, as units may complete its type differently. */
static GString *declaration_key(const DebugUnit *user, Bytes name)
{
    GString *key = g_string_new_len((const char *)&user->offset, sizeof user->offset);
    text_bytes(key, name.data, strnlen((const char *)name.data, name.size));
    return key;
}

static void add_variable(VariableIndex *index, Dwarf_Die *entry, const DebugUnit *user)
{
    Dwarf_Addr address;
    if (fixed_address(entry, &address)) {
        *(Dwarf_Die *)intern(index->defined, &address, sizeof address) = *entry;
    } else if (user && dwarf_hasattr(entry, DW_AT_external)) {
        const char *name = die_string(entry, DW_AT_linkage_name) ?: die_string(entry, DW_AT_name);
        g_autoptr(GString) key = declaration_key(user, bytes_of_string(name ?: ""));
        *(Dwarf_Die *)intern(index->declared, key->str, key->len) = *entry;
    }
}

static void add_scope(VariableIndex *index, Dwarf_Die *scope, const DebugUnit *user, unsigned depth)
{
    const bool enters_functions = user || index->reach == REACH_ALL;
    FOR_EACH_CHILD(entry, scope) {
        const int tag = dwarf_tag(entry);
        if (tag == DW_TAG_variable)
            add_variable(index, entry, user);
        else if (depth < DEEPEST_SCOPE &&
                 (tag == DW_TAG_namespace ||
                  (enters_functions && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block))))
            add_scope(index, entry, user, depth + 1);
    }
}

static Dwarf_Die *find_defined(const VariableIndex *index, const Symbol *symbol)
{
    return intern_find(index->defined, &symbol->start, sizeof symbol->start);
}

static Dwarf_Die *find_in_user(VariableIndex *index, const Symbol *symbol, DebugUnit *user)
{
    if (g_hash_table_add(index->users, user))
        add_scope(index, debug_unit_body(user), user, 0);
    g_autoptr(GString) key = declaration_key(user, symbol->raw_name);
    return intern_find(index->declared, key->str, key->len) ?: find_defined(index, symbol);
}

/* Another unit's code cannot name a function's static variable, nor a table that the compiler made.
 * Both have a dot in their names, as does what link-time optimisation moves. */
static Reach reach_from_user(const Symbol *symbol)
{
    return !strchr(symbol->name, '.') || text_matches_any(symbol->name, "*.lto_priv.* *.llvm.*")
               ? REACH_OUTSIDE_FUNCTIONS
               : REACH_NONE;
}

/* Functions are most of the DWARF, so their static variables are indexed only if the address is not
 * found among the others. */
Dwarf_Die *variable_index_find(VariableIndex *index, const Symbol *symbol, DebugUnit *user)
{
    Dwarf_Die *entry = user ? find_in_user(index, symbol, user) : find_defined(index, symbol);
    while (!entry && index->reach < (user ? reach_from_user(symbol) : REACH_ALL)) {
        index->reach++;
        FOR_EACH_POINTER(DebugUnit, unit, debug_info_units(index->info))
            add_scope(index, debug_info_body(index->info, unit), NULL, 0);
        entry = find_defined(index, symbol);
    }
    return entry;
}
