#include "fields/unique_names.h"

#include "base/intern.h"
#include "base/path_tails.h"
#include "base/text.h"
#include "symbols/function_identity.h"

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
} PathEntry;

/* Gives places the names that have been worked out. */
typedef struct {
    GArray *places; /* set by rename_places */
    const InternTable *known;
    bool are_binaries; /* only for give_tails */
} Renaming;

static void rename_places(const PlaceSets *sets, PoolRangeTask *task, Renaming renaming)
{
    enum { PLACES_PER_TASK = 2048 };
    for (size_t set = 0; set < sets->count; set++) {
        renaming.places = sets->places[set];
        pool_run_ranges(sets->pool, task, &renaming, renaming.places->len, PLACES_PER_TASK);
    }
}

static void give_tails(void *context, size_t first, size_t end, G_GNUC_UNUSED unsigned worker)
{
    const Renaming *job = context;
    for (size_t i = first; i < end; i++) {
        Place *place = &g_array_index(job->places, Place, i);
        const uintptr_t key =
            job->are_binaries ? (uintptr_t)place->location->binary : (uintptr_t)place->scope.file;
        const PathEntry *entry = intern_find(job->known, &key, sizeof key);
        *(job->are_binaries ? &place->names.binary : &place->names.file) =
            entry ? entry->tail : NULL;
    }
}

/* Names each place's binary, or its source file, by the shortest end of its path that is unique. */
static void name_by_tails(const PlaceSets *sets, bool are_binaries)
{
    g_autoptr(PathTails) tails = path_tails_new();
    g_autoptr(InternTable) known = intern_table_new(sizeof(PathEntry));
    g_autoptr(InternTable) builds = intern_table_new(sizeof(char *));
    FOR_EACH_PLACE(place, set, sets) {
        const Binary *binary = are_binaries ? place->location->binary : NULL;
        const void *key = are_binaries ? (const void *)binary : place->scope.file;
        if (are_binaries ? binary->identity.kind != BINARY_FILE : !key)
            continue;
        PathEntry *entry = intern(known, (const void *)&key, sizeof key);
        if (!entry->path)
            path_tails_add(tails, set,
                           entry->path = are_binaries ? path_of_build(builds, set, binary) : key);
    }
    FOR_EACH_POINTER(PathEntry, entry, intern_values(known)) {
        const char *tail = path_tails_find(tails, entry->path);
        entry->tail = tail ? arena_strdup(sets->arena, tail) : NULL;
    }
    rename_places(sets, give_tails, (Renaming){.known = known, .are_binaries = are_binaries});
}

void unique_names_for_binaries(const PlaceSets *sets)
{
    name_by_tails(sets, true);
}

/* A symbol that was hit, and that may share its name with others. */
typedef struct Candidate {
    const Symbol *symbol;
    const Location *location;
    size_t set;
    struct Candidate *next;         /* the next with the same name */
    const char *signature, *source; /* NULL: not known, or of no use */
    const char *file;               /* only for an inlined function, in a comparison */
    bool is_unmatched;              /* the other build has no such function */
    const char *name;
} Candidate;

static const char *move_to_arena(Arena *arena, char *text)
{
    g_autofree char *taken = text;
    return taken ? arena_strdup(arena, taken) : NULL;
}

static bool are_same(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

static bool may_share_source(const Candidate *a, const Candidate *b)
{
    return a != b && a->symbol->is_inlined == b->symbol->is_inlined &&
           are_same(a->signature, b->signature);
}

static char *line_of(const Symbol *symbol, bool with_column)
{
    return with_column ? g_strdup_printf("line %u:%u", symbol->line, symbol->column)
                       : g_strdup_printf("line %u", symbol->line);
}

static bool shares_line(Candidate *first, const Candidate *candidate)
{
    for (Candidate *each = first; each; each = each->next)
        if (may_share_source(each, candidate) && each->symbol->line == candidate->symbol->line)
            return true;
    return false;
}

static char *inlined_source(const Candidate *candidate, PathTails *tails)
{
    if (!candidate->file)
        return NULL;
    const char *tail = path_tails_find(tails, candidate->file);
    g_autofree char *file = tail ? g_strdup(tail) : g_path_get_basename(candidate->file);
    g_autofree char *place = candidate->signature
                                 ? NULL
                                 : location_inlined_place(candidate->location, candidate->symbol);
    return g_strconcat(file, place && *place ? " " : NULL, place, NULL);
}

/* Within one build, line numbers tell inlined functions apart at no cost. A comparison cannot use
 * them, since edits move lines. */
static const char *find_source(const PlaceSets *sets, Candidate *first, const Candidate *candidate,
                               PathTails *tails)
{
    const Symbol *symbol = candidate->symbol;
    const bool is_compared = sets->count > 1;
    bool is_ambiguous = is_compared && !symbol->is_inlined;
    for (Candidate *a = first; a && !is_ambiguous; a = a->next)
        is_ambiguous = may_share_source(a, candidate);
    if (!is_ambiguous)
        return NULL;
    if (!symbol->is_inlined)
        return binary_function_source(candidate->location->binary, symbol);
    if (is_compared)
        return move_to_arena(sets->arena, inlined_source(candidate, tails));
    return candidate->signature
               ? NULL
               : move_to_arena(sets->arena, line_of(symbol, shares_line(first, candidate)));
}

/* Whether some recording has two inlined functions of the name. If none has, a function whose file
 * differs between the builds has only been moved. */
static bool has_inlined_pair(Candidate *first)
{
    const Candidate *previous = NULL;
    for (Candidate *each = first; each; each = each->next) {
        if (!each->symbol->is_inlined)
            continue;
        if (previous && previous->set == each->set)
            return true;
        previous = each;
    }
    return false;
}

static void find_sources(const PlaceSets *sets, Candidate *first)
{
    const bool needs_inlined = has_inlined_pair(first);
    g_autoptr(PathTails) tails = path_tails_new();
    for (Candidate *each = first; each && needs_inlined && sets->count > 1; each = each->next) {
        const char *file =
            each->symbol->is_inlined ? location_inlined_file(each->location, each->symbol) : NULL;
        each->file = file ? move_to_arena(sets->arena, g_canonicalize_filename(file, "/")) : NULL;
        if (file)
            path_tails_add(tails, each->set, each->file);
    }
    for (Candidate *each = first; each; each = each->next)
        if (needs_inlined || !each->symbol->is_inlined)
            each->source = find_source(sets, first, each, tails);
}

/* A build without debug information takes the fuller source names of a build that has it. */
static void match_linked(Candidate *first)
{
    for (Candidate *each = first; each; each = each->next) {
        if (each->symbol->is_inlined || !each->source)
            continue;
        const char *linked = binary_function_linked_source(each->location->binary, each->symbol);
        if (str_equal(linked, each->source))
            continue;
        for (Candidate *other = first; other; other = other->next)
            if (other->set != each->set && may_share_source(each, other) &&
                are_same(other->source, linked))
                other->source = each->source;
    }
}

static void mark_unmatched(Candidate *first, size_t later)
{
    const Binary *builds[2] = {0};
    for (Candidate *each = first; each; each = each->next)
        if (!each->set || each->set == later)
            builds[each->set == later] = each->location->binary;
    for (Candidate *each = first; each; each = each->next)
        each->is_unmatched =
            builds[0] && builds[1] && (!each->set || each->set == later) &&
            !each->symbol->is_inlined &&
            !binary_defines(builds[each->set != later], each->symbol, each->source);
}

/* One of the set's unmatched symbols, if they all belong to one function; otherwise NULL. With
 * `like`, only symbols with the same signature count. */
static Candidate *sole_unmatched(Candidate *first, size_t set, const Candidate *like)
{
    Candidate *found = NULL;
    for (Candidate *each = first; each; each = each->next) {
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

static void match_sole(Candidate *first, size_t later, const Candidate *like)
{
    const Candidate *old = sole_unmatched(first, 0, like),
                    *new = sole_unmatched(first, later, like);
    if (!old || !new)
        return;
    const char *signature = like ? like->signature : NULL;
    for (Candidate *each = first; each; each = each->next) {
        if (!each->is_unmatched || (like && !are_same(each->signature, signature)))
            continue;
        each->is_unmatched = false;
        each->signature = old->signature;
        each->source = old->source;
    }
}

/* If each build has exactly one function of the name that the other lacks, the two are taken for
 * the same function, moved to another file or with changed parameters. */
static void match_changed(Candidate *first, size_t later)
{
    mark_unmatched(first, later);
    for (Candidate *each = first; each; each = each->next)
        if (each->is_unmatched)
            match_sole(first, later, each);
    match_sole(first, later, NULL);
}

/* A Rust function's signature is unique. If any candidate lacks debug information, all are named by
 * their hashes instead. A hash that the other build lacks is dropped, as it would match nothing. */
static void distinguish_rust(const PlaceSets *sets, Candidate *first)
{
    bool needs_hashes = false;
    for (Candidate *each = first; each; each = each->next)
        needs_hashes |= !each->signature;
    for (Candidate *each = first; each && needs_hashes; each = each->next)
        each->signature = move_to_arena(sets->arena, function_hashed_name(each->symbol));
    for (size_t later = 1; later < sets->count; later++) {
        match_changed(first, later);
        for (Candidate *each = first; each && needs_hashes; each = each->next)
            each->signature = each->is_unmatched ? NULL : each->signature;
    }
}

static void distinguish_others(const PlaceSets *sets, Candidate *first)
{
    bool lacks_go_types = false;
    for (Candidate *each = first; each; each = each->next)
        lacks_go_types |= !each->signature && !each->symbol->is_inlined &&
                          strstr(each->symbol->name, GO_ELIDED_TYPES);
    /* If one build lacks Go's type arguments, all builds name the instances by their order. */
    for (Candidate *each = first; each && lacks_go_types; each = each->next)
        each->signature = NULL;
    find_sources(sets, first);
    if (sets->count > 1)
        match_linked(first);
    for (size_t later = 1; later < sets->count; later++)
        match_changed(first, later);
}

/* Whether the source file is needed to tell it from another function of that name. */
static bool needs_source(const Candidate *first, const Candidate *candidate)
{
    for (const Candidate *other = first; other; other = other->next)
        if (other->source && may_share_source(candidate, other) &&
            !str_equal(candidate->source, other->source))
            return true;
    return false;
}

static void distinguish(const PlaceSets *sets, Candidate *first)
{
    const char *some_signature = NULL;
    bool are_overloaded = false;
    g_autofree char *hashed = function_hashed_name(first->symbol);
    for (Candidate *each = first; each; each = each->next)
        each->signature =
            move_to_arena(sets->arena, function_signature(each->location, each->symbol));
    (hashed ? distinguish_rust : distinguish_others)(sets, first);
    for (Candidate *each = first; each; each = each->next) {
        some_signature = some_signature ?: each->signature;
        are_overloaded |= each->signature && !str_equal(each->signature, some_signature);
    }
    for (Candidate *each = first; each; each = each->next) {
        if (are_overloaded && each->signature)
            each->name = each->signature;
        if (each->source && *each->source && needs_source(first, each))
            each->name =
                move_to_arena(sets->arena, g_strdup_printf("%s (%s)", each->name, each->source));
    }
}

static void add_candidate(const PlaceSets *sets, InternTable *by_name, Candidate *candidate,
                          const Place *place, GString *key)
{
    const char *name = candidate->name = candidate->symbol->name;
    const size_t length = sets->count > 1 ? function_stem_length(name) : strlen(name);
    if (name[length])
        candidate->name = arena_string(sets->arena, name, length);
    if (!function_can_share_name(place->location->binary, candidate->symbol))
        return;
    g_string_assign(key, place_binary_name(place));
    text_char(key, '\0');
    text_bytes(key, name, length);
    Candidate *head = intern(by_name, key->str, key->len);
    candidate->next = head->next;
    head->next = candidate;
}

typedef struct {
    const PlaceSets *sets;
    GPtrArray *groups; /* the first Candidate of each name that several have */
} Distinction;

static void distinguish_groups(void *context, size_t first, size_t end, Arena *arena)
{
    const Distinction *job = context;
    PlaceSets sets = *job->sets;
    sets.arena = arena;
    for (size_t i = first; i < end; i++)
        distinguish(&sets, job->groups->pdata[i]);
}

static void give_function_names(void *context, size_t first, size_t end,
                                G_GNUC_UNUSED unsigned worker)
{
    const Renaming *job = context;
    for (size_t i = first; i < end; i++) {
        Place *place = &g_array_index(job->places, Place, i);
        const Candidate *candidate =
            intern_find(job->known, (const void *)&place->scope.symbol, sizeof(Symbol *));
        place->names.function = candidate ? candidate->name : NULL;
    }
}

void unique_names_for_code(const PlaceSets *sets)
{
    name_by_tails(sets, false);
    g_autoptr(InternTable) by_symbol = intern_table_new(sizeof(Candidate));
    g_autoptr(InternTable) by_name = intern_table_new(sizeof(Candidate)); /* only heads of lists */
    g_autoptr(GString) key = g_string_new(NULL);
    FOR_EACH_PLACE(place, set, sets) {
        const Symbol *symbol = place->scope.symbol;
        Candidate *candidate =
            symbol ? intern(by_symbol, (const void *)&symbol, sizeof(Symbol *)) : NULL;
        if (candidate && !candidate->symbol) {
            *candidate = (Candidate){.symbol = symbol, .location = place->location, .set = set};
            add_candidate(sets, by_name, candidate, place, key);
        }
    }
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    FOR_EACH_POINTER(Candidate, head, intern_values(by_name))
        if (head->next->next)
            g_ptr_array_add(groups, head->next);
    pool_run_with_arenas(sets->pool, distinguish_groups,
                         &(Distinction){.sets = sets, .groups = groups}, groups->len, 1,
                         sets->arena);
    rename_places(sets, give_function_names, (Renaming){.known = by_symbol});
}

static bool has_name(GHashTable *names, const char *name, const char *source)
{
    if (!name)
        return false;
    g_autofree char *sourced = g_strdup_printf("%s (%s)", name, source);
    return g_hash_table_contains(names, name) || g_hash_table_contains(names, sourced);
}

bool unique_name_is_among(GHashTable *names, const Location *location, const Symbol *function)
{
    if (!function_can_share_name(location->binary, function))
        return false;
    const char *source = binary_function_source(location->binary, function);
    g_autofree char *signature = function_signature(location, function);
    g_autofree char *hashed = function_hashed_name(function);
    return has_name(names, function->name, source) || has_name(names, signature, source) ||
           has_name(names, hashed, source);
}
