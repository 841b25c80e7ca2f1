#include "field/namesakes.h"

#include "base/intern.h"
#include "base/path_tails.h"
#include "base/text.h"
#include "binary/definitions.h"

#define FOR_EACH_PLACE(place, set, sets)             \
    for (size_t set = 0; set < (sets)->count; set++) \
        FOR_EACH(Place, place, (sets)->places[set])

/* The same build in two folders is one binary, under the first of its paths. */
static const char *path_of_build(InternTable *builds, size_t set, const Binary *binary)
{
    const BuildId *id = &binary->identity.build_id;
    if (!id->size)
        return binary->long_name;
    g_autofree char *key =
        g_strdup_printf("%zu %s %s", set, build_id_text(id).hex, binary->short_name);
    const char **path = intern(builds, key, strlen(key));
    return *path = *path ?: binary->long_name;
}

typedef struct {
    const char *path, *tail;
} Pathed;

/* Of the place's file, or of its binary. There is an entry for each pointer to one. */
static void name_by_tails(const PlaceSets *sets, bool are_binaries)
{
    g_autoptr(PathTails) tails = path_tails_new();
    g_autoptr(InternTable) known = intern_table_new(sizeof(Pathed));
    g_autoptr(InternTable) builds = intern_table_new(sizeof(char *));
    FOR_EACH_PLACE(place, set, sets) {
        const Binary *binary = place->location->binary;
        const void *key = are_binaries ? (const void *)binary : place->scope.file;
        if (are_binaries ? binary->identity.kind != BINARY_FILE : !key)
            continue;
        Pathed *entry = intern(known, (const void *)&key, sizeof key);
        if (!entry->path)
            path_tails_add(tails, set,
                           entry->path = are_binaries ? path_of_build(builds, set, binary) : key);
    }
    FOR_EACH_POINTER(Pathed, entry, intern_values(known)) {
        const char *tail = path_tails_find(tails, entry->path);
        entry->tail = tail ? arena_string(sets->arena, tail, strlen(tail)) : NULL;
    }
    FOR_EACH_PLACE(place, set, sets) {
        const void *key = are_binaries ? (const void *)place->location->binary : place->scope.file;
        const Pathed *entry = intern_find(known, (const void *)&key, sizeof key);
        *(are_binaries ? &place->names.binary : &place->names.file) = entry ? entry->tail : NULL;
    }
}

void namesakes_name_binaries(const PlaceSets *sets)
{
    name_by_tails(sets, true);
}

void namesakes_name_files(const PlaceSets *sets)
{
    name_by_tails(sets, false);
}

/* A symbol that was hit. */
typedef struct Namesake {
    const Symbol *symbol;
    const Location *location;
    size_t set;
    struct Namesake *next;          /* of the same name */
    const char *signature, *source; /* NULL: not known, or of no use */
    bool is_unmatched;
    const char *name;
} Namesake;

#define FOR_EACH_NAMESAKE(each, first) for (Namesake *each = (first); each; each = each->next)

static const char *keep(Arena *arena, char *text)
{
    g_autofree char *taken = text;
    return taken ? arena_string(arena, taken, strlen(taken)) : NULL;
}

static bool are_same(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

static bool may_share_source(const Namesake *a, const Namesake *b)
{
    return a != b && a->symbol->is_inlined == b->symbol->is_inlined &&
           are_same(a->signature, b->signature);
}

/* Within one build, a line tells apart inlined functions at no cost. Only a file outlasts edits. */
static const char *find_source(const PlaceSets *sets, Namesake *first, const Namesake *namesake)
{
    const Symbol *symbol = namesake->symbol;
    const bool is_compared = sets->count > 1;
    bool has_like = is_compared && !symbol->is_inlined;
    for (Namesake *a = first; a && !has_like; a = a->next)
        has_like = may_share_source(a, namesake);
    if (!has_like)
        return NULL;
    if (!symbol->is_inlined)
        return binary_function_source(namesake->location->binary, symbol);
    if (!is_compared)
        return namesake->signature ? NULL
                                   : keep(sets->arena, g_strdup_printf("line %u", symbol->line));
    const char *file = location_inlined_file(namesake->location, symbol);
    return file ? keep(sets->arena, g_path_get_basename(file)) : NULL;
}

/* Whether some recording has two inlined functions of the name. If none has, one that differs in
 * its file has only been moved. */
static bool has_inlined_pair(Namesake *first)
{
    const Namesake *previous = NULL;
    FOR_EACH_NAMESAKE(each, first) {
        if (!each->symbol->is_inlined)
            continue;
        if (previous && previous->set == each->set)
            return true;
        previous = each;
    }
    return false;
}

static void mark_unmatched(Namesake *first, size_t later)
{
    const Binary *builds[2] = {0};
    FOR_EACH_NAMESAKE(each, first)
        if (!each->set || each->set == later)
            builds[each->set == later] = each->location->binary;
    FOR_EACH_NAMESAKE(each, first)
        each->is_unmatched =
            builds[0] && builds[1] && (!each->set || each->set == later) &&
            !each->symbol->is_inlined &&
            !binary_defines(builds[each->set != later], each->symbol, each->source);
}

/* One of a set's unmatched symbols, if they are all of one function. With `like`, only those that
 * have its signature count. */
static Namesake *sole_unmatched(Namesake *first, size_t set, const Namesake *like)
{
    Namesake *found = NULL;
    FOR_EACH_NAMESAKE(each, first) {
        if (!each->is_unmatched || each->set != set ||
            (like && !are_same(each->signature, like->signature)))
            continue;
        if (found &&
            !(are_same(found->signature, each->signature) && are_same(found->source, each->source)))
            return NULL;
        found = each;
    }
    return found;
}

static void match_sole(Namesake *first, size_t later, const Namesake *like)
{
    const Namesake *old = sole_unmatched(first, 0, like), *new = sole_unmatched(first, later, like);
    const char *signature = like ? like->signature : NULL;
    FOR_EACH_NAMESAKE(each, old && new ? first : NULL) {
        if (!each->is_unmatched || (like && !are_same(each->signature, signature)))
            continue;
        each->is_unmatched = false;
        each->signature = old->signature;
        each->source = old->source;
    }
}

/* Where each build has just one function of the name that the other lacks, that has moved to
 * another file, or has changed its parameters. */
static void match_changed(Namesake *first, size_t later)
{
    mark_unmatched(first, later);
    FOR_EACH_NAMESAKE(each, first)
        if (each->is_unmatched)
            match_sole(first, later, each);
    match_sole(first, later, NULL);
}

static void tell_apart(const PlaceSets *sets, Namesake *first)
{
    const char *some_signature = NULL;
    bool are_overloaded = false;
    FOR_EACH_NAMESAKE(each, first)
        each->signature = keep(sets->arena, function_signature(each->symbol));
    const bool tells_inlined = has_inlined_pair(first);
    FOR_EACH_NAMESAKE(each, first)
        if (tells_inlined || !each->symbol->is_inlined)
            each->source = find_source(sets, first, each);
    for (size_t later = 1; later < sets->count; later++)
        match_changed(first, later);
    FOR_EACH_NAMESAKE(each, first) {
        some_signature = some_signature ?: each->signature;
        are_overloaded |= each->signature && !str_equal(each->signature, some_signature);
    }
    FOR_EACH_NAMESAKE(each, first) {
        bool needs_source = false;
        FOR_EACH_NAMESAKE(other, each->source && *each->source ? first : NULL)
            needs_source = needs_source || (other->source && may_share_source(each, other) &&
                                            !str_equal(each->source, other->source));
        if (are_overloaded && each->signature)
            each->name = each->signature;
        if (needs_source)
            each->name = keep(sets->arena, g_strdup_printf("%s (%s)", each->name, each->source));
    }
}

static void enlist(const PlaceSets *sets, InternTable *by_name, Namesake *namesake,
                   const Place *place, GString *key)
{
    const char *name = namesake->name = namesake->symbol->name;
    const size_t length = sets->count > 1 ? function_stem_length(name) : strlen(name);
    if (name[length])
        namesake->name = arena_string(sets->arena, name, length);
    if (!function_can_have_namesakes(place->location->binary, namesake->symbol))
        return;
    g_string_assign(key, place_binary_name(place));
    text_char(key, '\0');
    text_bytes(key, name, length);
    Namesake *head = intern(by_name, key->str, key->len);
    namesake->next = head->next;
    head->next = namesake;
}

void namesakes_name_functions(const PlaceSets *sets)
{
    g_autoptr(InternTable) by_symbol = intern_table_new(sizeof(Namesake));
    g_autoptr(InternTable) by_name = intern_table_new(sizeof(Namesake)); /* only heads of lists */
    g_autoptr(GString) key = g_string_new(NULL);
    FOR_EACH_PLACE(place, set, sets) {
        const Symbol *symbol = place->scope.symbol;
        Namesake *namesake =
            symbol ? intern(by_symbol, (const void *)&symbol, sizeof(Symbol *)) : NULL;
        if (namesake && !namesake->symbol) {
            *namesake = (Namesake){symbol, place->location, set};
            enlist(sets, by_name, namesake, place, key);
        }
    }
    FOR_EACH_POINTER(Namesake, head, intern_values(by_name))
        if (head->next->next)
            tell_apart(sets, head->next);
    FOR_EACH_PLACE(place, set, sets) {
        const Namesake *namesake =
            intern_find(by_symbol, (const void *)&place->scope.symbol, sizeof(Symbol *));
        place->names.function = namesake ? namesake->name : NULL;
    }
}
