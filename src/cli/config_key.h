/* A key of ~/.perfconfig that stands for one of a command's options. */
#pragma once

typedef struct ConfigKey {
    const char *name;
    const char *option;   /* the key's value is appended to it, as to "--sort=" */
    const char *on, *off; /* for a boolean key, in place of `option`; either may be NULL */
    const struct ConfigKey *include; /* in place of all the others: a shared table to splice in */
} ConfigKey;
