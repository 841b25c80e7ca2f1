#include "profile/collect/stack_patterns.h"

typedef enum { INNERMOST, OUTERMOST } Preference;

/* Each function is tested once, however many places it has. */
static bool matches(const GRegex *regex, InternTable *known, const Place *place)
{
    if (!place->scope.symbol)
        return false;
    const char *name = place_function_name(place);
    Choice *choice = intern(known, (const void *)&name, sizeof name);
    if (!*choice)
        *choice = g_regex_match(regex, place->scope.symbol->name, 0, NULL) ||
                          (place->names.function && g_regex_match(regex, name, 0, NULL))
                      ? CHOICE_YES
                      : CHOICE_NO;
    return *choice == CHOICE_YES;
}

/* By node, the one that matches among it and its callers; or NO_STACK. */
static u32 *find_matches(const Profile *profile, const char *pattern, Preference preference)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(InternTable) known = intern_table_new(sizeof(u64));
    u32 *found = g_new0(u32, profile->nodes->len);
    for (u32 number = 1; number < profile->nodes->len; number++) {
        const PlaceNode *node = profile_node(profile, number);
        found[number] = found[node->caller];
        if ((preference == INNERMOST || !found[number]) &&
            matches(regex, known, profile_place(profile, node->place)))
            found[number] = number;
    }
    return found;
}

void profile_find_parents(Profile *profile, const char *pattern)
{
    g_autofree u32 *found = find_matches(profile, pattern, INNERMOST);
    g_autoptr(InternTable) copies = intern_table_new(sizeof(SampleContext *));
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        if (!found[tally->stack])
            continue;
        const char *parent = place_function_name(
            profile_place(profile, profile_node(profile, found[tally->stack])->place));
        const void *key[] = {tally->context, parent};
        SampleContext **copy = intern(copies, (const void *)key, sizeof key);
        if (!*copy) {
            *copy = arena_copy(&profile->arena, tally->context,
                               sample_context_size(tally->context) + tally->context->raw_size);
            (*copy)->parent = parent;
        }
        tally->context = *copy;
    }
}

/* The places of a frame's inlined calls follow the one that it has as a sample's own. */
static u32 own_place_of(const Profile *profile, u32 place)
{
    const Frame frame = profile_place(profile, place)->frame;
    while (place && frame_equal(profile_place(profile, place - 1)->frame, frame))
        place--;
    return place;
}

void profile_ignore_callees(const Profile *profile, const char *pattern)
{
    g_autofree u32 *found = find_matches(profile, pattern, OUTERMOST);
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        if (!found[tally->stack])
            continue;
        tally->stack = found[tally->stack];
        tally->place = own_place_of(profile, profile_node(profile, tally->stack)->place);
    }
}
