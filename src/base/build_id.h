/* The fingerprint that a linker gives a binary. */
#pragma once

#include "base/types.h"

/* perf.data holds this much of a build id, so no more is ever compared. */
enum { BUILD_ID_MAX = 20 };

typedef struct {
    u8 bytes[BUILD_ID_MAX]; /* zeros after `size` */
    u8 size;                /* 0: unknown */
} BuildId;

typedef struct {
    char hex[2 * BUILD_ID_MAX + 1];
} BuildIdText;

BuildId build_id_from(Bytes bytes);
/* Searches a series of ELF notes. */
BuildId build_id_from_notes(Bytes notes, bool swap);
/* Sizes are not compared: old recordings pad every build id to 20 bytes. */
bool build_id_equal(const BuildId *a, const BuildId *b);
BuildIdText build_id_text(const BuildId *id);

/* What stands in for the build id of a file that has none: a hash, with a mark that says so. */
BuildId build_id_stand_in(Bytes content);
bool build_id_is_stand_in(const BuildId *id);

/* The stand-in of a file that is known to be lost, or never to have been, so that none fits it. */
BuildId build_id_of_nothing(void);
bool build_id_is_of_nothing(const BuildId *id);
