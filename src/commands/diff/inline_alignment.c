#include "commands/diff/inline_alignment.h"

#include "profile/stacks/stack_tree.h"

static bool is_inlined(const Place *place)
{
    return place->scope.symbol && place->scope.symbol->is_inlined;
}

static void set_key(GString *key, const Place *place)
{
    stack_tree_write_key((TreeShape){.spans_builds = true, .joins_inlined = true}, place,
                         g_string_truncate(key, 0));
}

static void add_called(InternTable *called, const Profile *profile)
{
    g_autoptr(GString) key = g_string_new(NULL);
    FOR_EACH(Place, place, profile->places) {
        if (!place->scope.symbol || is_inlined(place))
            continue;
        set_key(key, place);
        intern(called, key->str, key->len);
    }
}

static bool count_copies_as_calls(Profile *profile, InternTable *called)
{
    g_autoptr(GString) key = g_string_new(NULL);
    bool has_copies = false;
    FOR_EACH(Place, place, profile->places) {
        if (!is_inlined(place))
            continue;
        set_key(key, place);
        if (!intern_find(called, key->str, key->len))
            continue;
        Symbol *copy = arena_new(&profile->arena, Symbol, 1);
        *copy = *place->scope.symbol;
        copy->is_inlined = false;
        place->scope.symbol = copy;
        has_copies = true;
    }
    return has_copies;
}

/* The places of a frame's inlined calls follow its own, innermost first. */
static void move_self_time(Profile *profile, u32 number)
{
    Place *own = &g_array_index(profile->places, Place, number);
    /* A JIT's dump has given it to the innermost already. */
    if (location_sampled_function(own->location) != location_function(own->location))
        return;
    for (u32 inner = number + 1; inner < profile_outermost_place(profile, number); inner++) {
        const Place *place = profile_place(profile, inner);
        if (!is_inlined(place)) {
            own->scope.symbol = place->scope.symbol;
            own->names.function = place->names.function;
            return;
        }
    }
}

bool align_inlined(Profile *const *profiles, size_t count)
{
    g_autoptr(InternTable) called = intern_table_new(sizeof(char));
    for (size_t i = 0; i < count; i++)
        add_called(called, profiles[i]);
    bool has_copies = false;
    for (size_t i = 0; i < count; i++) {
        if (!count_copies_as_calls(profiles[i], called))
            continue;
        has_copies = true;
        FOR_EACH_POINTER(Tally, tally, profiles[i]->tallies)
            move_self_time(profiles[i], tally->place);
    }
    return has_copies;
}
