/* GNU build ids. */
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
/* Finds the build id in a series of ELF notes. */
BuildId build_id_from_notes(Bytes notes, bool swap);
/* Sizes are not compared: old recordings pad every build id to 20 bytes. */
bool build_id_equal(const BuildId *a, const BuildId *b);
BuildIdText build_id_text(const BuildId *id);

/* A stand-in id for a file that has no build id: a marker, then a hash of the content. */
BuildId build_id_stand_in(Bytes content);
bool build_id_is_stand_in(const BuildId *id);

/* The stand-in id for a file that is known to be lost, or never to have existed. No file matches
 * it. */
BuildId build_id_of_lost_file(void);
bool build_id_is_of_lost_file(const BuildId *id);
