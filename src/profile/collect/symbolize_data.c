#include "profile/collect/symbolize_data.h"

#include "base/text.h"
#include "symbols/globals.h"

enum { SEVERAL_THREADS = -1 };
enum { LARGEST_ELEMENT = 256, SMALLEST_ARRAY = 4096 };

typedef struct {
    Profile *profile;
    InternTable *stack_owners; /* from a pid and a stack's start to a tid */
    InternTable *names;
    GString *name, *exact_name;
} Naming;

static const Access *access_of(const Tally *tally)
{
    return (const Access *)tally_raw(tally).data;
}

/* A new thread may be given the stack of one that has ended. */
static void find_stack_owners(const Naming *naming)
{
    FOR_EACH_POINTER(Tally, tally, naming->profile->tallies) {
        const u64 key[] = {(u64)tally->context->pid, access_of(tally)->sampled_stack};
        i32 *owner = key[1] ? intern(naming->stack_owners, key, sizeof key) : NULL;
        if (owner)
            *owner =
                !*owner || *owner == tally->context->tid ? tally->context->tid : SEVERAL_THREADS;
    }
}

/* The thread whose stack the address is on, or 0 if it is on none. */
static i32 stack_owner(const Naming *naming, const Tally *tally, const Binary *object)
{
    const Access *access = access_of(tally);
    if (str_equal(object->identity.path, "[stack]"))
        return tally->context->pid;
    if (access->stack && access->stack == access->sampled_stack)
        return tally->context->tid;
    const u64 key[] = {(u64)tally->context->pid, access->stack};
    const i32 *owner = intern_find(naming->stack_owners, key, sizeof key);
    return owner ? *owner : 0;
}

static void write_region(const Naming *naming, const Tally *tally, const Binary *object,
                         GString *out)
{
    const BinaryIdentity *identity = &object->identity;
    const i32 owner = stack_owner(naming, tally, object);
    if (owner == SEVERAL_THREADS)
        text_add(out, "[stack]");
    else if (owner)
        g_string_append_printf(out, "[stack of %d]", owner);
    else if (identity->path[0] == '[')
        text_add(out, object->short_name);
    else if (identity->kind == BINARY_MEMORY)
        text_add(out, access_of(tally)->is_shared ? "[shared memory]" : "[heap]");
    else if (binary_is_jit(object))
        text_add(out, "[JIT code]");
    else
        g_string_append_printf(out, "[file %s]", object->short_name);
}

static const char *intern_name(const Naming *naming, const GString *name)
{
    const char **kept = intern(naming->names, name->str, name->len);
    return *kept = *kept ?: arena_string(&naming->profile->arena, name->str, name->len);
}

/* For `a[i - 1]`, the compiler's base address is in whatever comes before `a`, so a base alone
 * names only the start of a large array reliably. */
static bool is_start_of_array(Global global)
{
    return global.symbol && global.offset < LARGEST_ELEMENT &&
           global.symbol->size >= SMALLEST_ARRAY;
}

static NamedAccess name_access(const Naming *naming, const Tally *tally)
{
    const Catalog *catalog = naming->profile->session->catalog;
    const Access *access = access_of(tally);
    const Binary *mapped = catalog_binary(catalog, access->binary),
                 *code = catalog_binary(catalog, access->code);
    GString *name = g_string_truncate(naming->name, 0),
            *exact_name = g_string_truncate(naming->exact_name, 0);
    const Global global = access->code ? global_in_file(code, access->code_offset, name, exact_name)
                          : mapped->identity.kind == BINARY_KERNEL
                              ? global_in_kernel(mapped, access->address, name, exact_name)
                              : (Global){0};
    if (!access_has_address(access) && global.is_inside && !is_start_of_array(global))
        return (NamedAccess){.access = access,
                             .object = catalog_binary(catalog, 0),
                             .name = "[unknown]",
                             .exact_name = "[unknown]"};
    const Binary *object = global.is_inside && access->code ? code : mapped;
    if (!global.symbol)
        write_region(naming, tally, object, name);
    return (NamedAccess){.access = access,
                         .object = object,
                         .variable = global.symbol,
                         .variable_offset = global.offset,
                         .name = intern_name(naming, name),
                         .exact_name = intern_name(naming, global.symbol ? exact_name : name)};
}

void profile_name_data(Profile *profile)
{
    g_autoptr(InternTable) stack_owners = intern_table_new(sizeof(i32));
    g_autoptr(InternTable) names = intern_table_new(sizeof(char *));
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) exact_name = g_string_new(NULL);
    const Naming naming = {.profile = profile,
                           .stack_owners = stack_owners,
                           .names = names,
                           .name = name,
                           .exact_name = exact_name};
    find_stack_owners(&naming);
    NamedAccess *named_access = arena_new(&profile->arena, NamedAccess, profile->tallies->len);
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        *named_access = name_access(&naming, tally);
        tally->named_access = named_access++;
    }
}
