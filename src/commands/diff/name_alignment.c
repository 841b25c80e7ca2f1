#include "commands/diff/name_alignment.h"

#include "fields/unique_names.h"
#include "symbols/function_identity.h"

/* All that one recording has under one binary's name. */
typedef struct {
    const char *name;
    GHashTable *functions;    /* the names of those that were hit */
    const char *earlier_name; /* of the baseline's build of it, if that differs */
} Family;

static void family_free(Family *family)
{
    g_hash_table_unref(family->functions);
    g_free(family);
}

static GHashTable *families_of(const Profile *profile)
{
    GHashTable *families =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)family_free);
    FOR_EACH(Place, place, profile->places) {
        const Binary *binary = place->location->binary;
        if (binary->identity.kind != BINARY_FILE)
            continue;
        Family *family = g_hash_table_lookup(families, place_binary_name(place));
        if (!family) {
            family = g_new(Family, 1);
            *family = (Family){place_binary_name(place),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
            g_hash_table_insert(families, (char *)family->name, family);
        }
        const Symbol *function = location_function(place->location);
        /* Programs that have nothing else in common have these. */
        if (!function || function->is_plt_stub || str_equal(function->name, "_start"))
            continue;
        g_hash_table_add(family->functions,
                         g_strndup(function->name, function_stem_length(function->name)));
    }
    return families;
}

/* The share of the smaller one's functions that the other has too. */
static double likeness(const Family *a, const Family *b)
{
    if (g_hash_table_size(a->functions) > g_hash_table_size(b->functions))
        return likeness(b, a);
    unsigned shared = 0;
    GHashTableIter names;
    g_hash_table_iter_init(&names, a->functions);
    for (void *name; g_hash_table_iter_next(&names, &name, NULL);)
        shared += g_hash_table_contains(b->functions, name);
    return (double)shared / MAX(g_hash_table_size(a->functions), 1);
}

/* Of the baseline's binaries that the later recording lacks, the one most like `family`. */
static const Family *earlier_build(const Family *family, GHashTable *baseline, GHashTable *later)
{
    const Family *best = NULL;
    double best_likeness = 0.5;
    GHashTableIter candidates;
    g_hash_table_iter_init(&candidates, baseline);
    for (Family *candidate; g_hash_table_iter_next(&candidates, NULL, (void **)&candidate);) {
        const double found =
            g_hash_table_contains(later, candidate->name) ? 0 : likeness(family, candidate);
        if (found > best_likeness) {
            best = candidate;
            best_likeness = found;
        }
    }
    return best;
}

static void match_renamed(Profile *profile, GHashTable *baseline)
{
    g_autoptr(GHashTable) later = families_of(profile);
    GHashTableIter families;
    g_hash_table_iter_init(&families, later);
    for (Family *family; g_hash_table_iter_next(&families, NULL, (void **)&family);) {
        const Family *earlier = g_hash_table_contains(baseline, family->name)
                                    ? NULL
                                    : earlier_build(family, baseline, later);
        family->earlier_name = earlier ? earlier->name : NULL;
    }
    FOR_EACH(Place, place, profile->places) {
        const Family *family = g_hash_table_lookup(later, place_binary_name(place));
        if (family && family->earlier_name)
            place->names.binary = family->earlier_name;
    }
}

void align_names(Profile *const *profiles, size_t count)
{
    g_autofree GArray **places = g_new(GArray *, count);
    for (size_t i = 0; i < count; i++)
        places[i] = profiles[i]->places;
    const PlaceSets sets = {places, count, &profiles[0]->arena};
    unique_names_for_binaries(&sets);
    g_autoptr(GHashTable) baseline = families_of(profiles[0]);
    for (size_t i = 0; i < count; i++) {
        if (i)
            match_renamed(profiles[i], baseline);
        /* A JIT's files are named after its process. */
        FOR_EACH(Place, place, places[i])
            if (binary_is_jit(place->location->binary))
                place->names.binary = "[JIT]";
    }
    unique_names_for_files(&sets);
    unique_names_for_functions(&sets);
}
