#include "analysis/kinship.h"

#include "base/text.h"

struct Kinship {
    GHashTable *renamed; /* from a Binary to the name of the baseline's build of it */
};

/* All that one recording has under one binary's name. */
typedef struct {
    const char *name;
    GHashTable *functions; /* the names of those that were hit */
    GHashTable *binaries;
} Family;

static size_t suffix_length(const char *text)
{
    static const char *const words[] = {"constprop",  "isra",     "part",
                                        "cold",       "lto_priv", "llvm",
                                        "localalias", "__uniq",   "specialized"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_has_prefix(text + 1, words[i]) && strchr(".", text[1 + strlen(words[i])]))
            return 1 + strlen(words[i]);
    const size_t digits = strspn(text + 1, "0123456789");
    return digits ? 1 + digits : 0;
}

/* Whether all the rest is like ".isra.0.cold". */
static bool is_all_suffixes(const char *text)
{
    if (g_ascii_isdigit(text[1]))
        return false;
    for (size_t length; *text == '.' && (length = suffix_length(text));)
        text += length;
    return !*text;
}

void kinship_write_function(const char *name, GString *out)
{
    const char *end = strchrnul(name, '.');
    while (*end && (end == name || !is_all_suffixes(end)))
        end = strchrnul(end + 1, '.');
    text_bytes(out, name, (size_t)(end - name));
}

/* A JIT's files are named after its process. */
static const char *plain_name(const Binary *binary)
{
    return binary_is_jit(binary) ? "[JIT]" : binary->short_name;
}

static void family_free(Family *family)
{
    g_hash_table_unref(family->functions);
    g_hash_table_unref(family->binaries);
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
        Family *family = g_hash_table_lookup(families, binary->short_name);
        if (!family) {
            family = g_new(Family, 1);
            *family = (Family){binary->short_name,
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               g_hash_table_new(NULL, NULL)};
            g_hash_table_insert(families, (char *)family->name, family);
        }
        g_hash_table_add(family->binaries, (void *)binary);
        const Symbol *function = location_function(place->location);
        /* Programs that have nothing else in common have these. */
        if (!function || function->is_plt_stub || str_equal(function->name, "_start"))
            continue;
        GString *name = g_string_new(NULL);
        kinship_write_function(function->name, name);
        g_hash_table_add(family->functions, g_string_free(name, false));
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

static void match_renamed(Kinship *kinship, GHashTable *baseline, GHashTable *later)
{
    GHashTableIter families, binaries;
    g_hash_table_iter_init(&families, later);
    for (Family *family; g_hash_table_iter_next(&families, NULL, (void **)&family);) {
        const Family *earlier = g_hash_table_contains(baseline, family->name)
                                    ? NULL
                                    : earlier_build(family, baseline, later);
        g_hash_table_iter_init(&binaries, family->binaries);
        for (void *binary; earlier && g_hash_table_iter_next(&binaries, &binary, NULL);)
            g_hash_table_insert(kinship->renamed, binary, (char *)earlier->name);
    }
}

Kinship *kinship_new(const Profile *const *profiles, size_t count)
{
    Kinship *kinship = g_new(Kinship, 1);
    kinship->renamed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) baseline = families_of(profiles[0]);
    for (size_t i = 1; i < count; i++) {
        g_autoptr(GHashTable) later = families_of(profiles[i]);
        match_renamed(kinship, baseline, later);
    }
    return kinship;
}

void kinship_free(Kinship *kinship)
{
    g_hash_table_unref(kinship->renamed);
    g_free(kinship);
}

const char *kinship_binary(const Kinship *kinship, const Binary *binary)
{
    return g_hash_table_lookup(kinship->renamed, binary) ?: plain_name(binary);
}
