/* Tells the user's own code from that of libraries, runtimes and the kernel. */
#pragma once

#include "fields/place.h"

typedef enum {
    OWNER_LIBRARY,
    OWNER_STARTUP, /* what calls main, or a thread's first function */
    OWNER_PROGRAM, /* in the user's binary, but without a source line to tell whose it is */
    OWNER_USER,
} CodeOwner;

CodeOwner place_owner(const Place *place);
