/* Which binaries and functions of several recordings are builds of the same code. */
#pragma once

#include "engine/profile.h"

typedef struct Kinship Kinship;

/* The first profile is the baseline. They must outlive it. */
Kinship *kinship_new(const Profile *const *profiles, size_t count);
void kinship_free(Kinship *kinship);

/* The name that a binary shares with its other builds. */
const char *kinship_binary(const Kinship *kinship, const Binary *binary);

/* A function's name, without what a compiler adds to it and may add otherwise next time. */
void kinship_write_function(const char *name, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kinship, kinship_free)
