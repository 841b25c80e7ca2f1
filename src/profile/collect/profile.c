#include "profile/collect/profile.h"

void profile_free(Profile *profile)
{
    intern_table_free(profile->table);
    g_array_unref(profile->places);
    g_clear_pointer(&profile->hits, g_array_unref);
    arena_clear(&profile->arena);
    g_free(profile);
}
