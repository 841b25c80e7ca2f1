#include "commands/diff/name_alignment.h"

#include "fields/unique_names.h"
#include "symbols/function_identity.h"

/* The functions that one recording sampled in the binaries of one name. */
typedef struct {
    const char *name;
    GHashTable *functions;    /* their names */
    const char *earlier_name; /* the baseline's name for the same program, if that differs */
} SampledBinary;

static void sampled_binary_free(SampledBinary *sampled)
{
    g_hash_table_unref(sampled->functions);
    g_free(sampled);
}

static GHashTable *sampled_binaries(const Profile *profile)
{
    GHashTable *binaries =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)sampled_binary_free);
    FOR_EACH(Place, place, profile->places) {
        const Binary *binary = place->location->binary;
        if (binary->identity.kind != BINARY_FILE)
            continue;
        SampledBinary *sampled = g_hash_table_lookup(binaries, place_binary_name(place));
        if (!sampled) {
            sampled = g_new(SampledBinary, 1);
            *sampled = (SampledBinary){
                .name = place_binary_name(place),
                .functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
            g_hash_table_insert(binaries, (char *)sampled->name, sampled);
        }
        const Symbol *function = location_function(place->location);
        /* Unrelated programs have these in common. */
        if (!function || function->is_plt_stub || str_equal(function->name, "_start"))
            continue;
        g_hash_table_add(sampled->functions,
                         g_strndup(function->name, function_stem_length(function->name)));
    }
    return binaries;
}

/* The fraction of the smaller binary's functions that the other also has. */
static double similarity(const SampledBinary *a, const SampledBinary *b)
{
    if (g_hash_table_size(a->functions) > g_hash_table_size(b->functions))
        return similarity(b, a);
    unsigned shared = 0;
    GHashTableIter names;
    g_hash_table_iter_init(&names, a->functions);
    for (void *name; g_hash_table_iter_next(&names, &name, NULL);)
        shared += g_hash_table_contains(b->functions, name);
    return (double)shared / MAX(g_hash_table_size(a->functions), 1);
}

/* Of the baseline's binaries that `later` lacks, the one most like `sampled`, or NULL. */
static const SampledBinary *earlier_build(const SampledBinary *sampled, GHashTable *baseline,
                                          GHashTable *later)
{
    const SampledBinary *best = NULL;
    double best_similarity = 0.5;
    GHashTableIter candidates;
    g_hash_table_iter_init(&candidates, baseline);
    for (SampledBinary *candidate;
         g_hash_table_iter_next(&candidates, NULL, (void **)&candidate);) {
        const double found =
            g_hash_table_contains(later, candidate->name) ? 0 : similarity(sampled, candidate);
        if (found > best_similarity) {
            best = candidate;
            best_similarity = found;
        }
    }
    return best;
}

static void match_renamed(Profile *profile, GHashTable *baseline)
{
    g_autoptr(GHashTable) later = sampled_binaries(profile);
    GHashTableIter binaries;
    g_hash_table_iter_init(&binaries, later);
    for (SampledBinary *sampled; g_hash_table_iter_next(&binaries, NULL, (void **)&sampled);) {
        const SampledBinary *earlier = g_hash_table_contains(baseline, sampled->name)
                                           ? NULL
                                           : earlier_build(sampled, baseline, later);
        sampled->earlier_name = earlier ? earlier->name : NULL;
    }
    FOR_EACH(Place, place, profile->places) {
        const SampledBinary *sampled = g_hash_table_lookup(later, place_binary_name(place));
        if (sampled && sampled->earlier_name)
            place->names.binary = sampled->earlier_name;
    }
}

void align_names(Profile *const *profiles, size_t count)
{
    g_autofree GArray **places = g_new(GArray *, count);
    for (size_t i = 0; i < count; i++)
        places[i] = profiles[i]->places;
    const PlaceSets sets = {.places = places,
                            .count = count,
                            .arena = &profiles[0]->arena,
                            .pool = profiles[0]->session->pool};
    unique_names_for_binaries(&sets);
    g_autoptr(GHashTable) baseline = sampled_binaries(profiles[0]);
    for (size_t i = 0; i < count; i++) {
        if (i)
            match_renamed(profiles[i], baseline);
        /* A JIT's files are named after its process. */
        FOR_EACH(Place, place, places[i])
            if (binary_is_jit(place->location->binary))
                place->names.binary = "[JIT]";
    }
    unique_names_for_code(&sets);
}
