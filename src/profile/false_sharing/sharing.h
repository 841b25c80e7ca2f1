/* Contended cache lines, and the threads and code on each side of them. */
#pragma once

#include "base/key_list.h"
#include "profile/query.h"

/* Which loads count as contended, where hardware measured them. */
typedef enum { SNOOP_MODIFIED, SNOOP_LOCAL, SNOOP_REMOTE, SNOOP_PEER, SNOOP_KINDS } SnoopKind;
extern const char *const snoop_kind_names[];

/* The keys that group a line's accesses into sides, besides the offset. */
enum { SIDE_BY_PID, SIDE_BY_TID, SIDE_BY_INSTRUCTION, SIDE_BY_LINE, SIDE_BY_BINARY };
extern const char *const side_key_names[];

/* Zeroed, these are the defaults. */
typedef struct {
    KeyList snoop, side_keys;
    bool pairs_lines; /* treat adjacent lines as one, as a prefetcher may */
    bool shows_all;   /* every line that two threads touched */
} SharingOptions;

/* All but the last two members are numbers of samples. */
typedef struct {
    u64 samples, loads, stores, locked;
    u64 snoops[SNOOP_KINDS];
    u64 contended, contended_writes;
    u64 on_same_bytes, on_other_bytes; /* contended samples, by the other thread's bytes */
    u64 weight; /* of contended samples: their time if estimated, or else their number */
    u64 load_cycles;
} AccessCounts;

typedef enum {
    SHARING_UNKNOWN,
    SHARING_FALSE,
    SHARING_TRUE,
    SHARING_BOTH,
    SHARING_NONE
} SharingKind;

/* The part of a side that ran on one NUMA node. */
typedef struct {
    int number;   /* -1 if it is not known */
    GArray *cpus; /* ascending ints */
    AccessCounts traffic;
} SideNode;

typedef struct {
    const Tally *tally; /* the first of `tallies` */
    GPtrArray *tallies;
    GArray *nodes;    /* in order */
    Place place;      /* at its innermost line that is not in a library's header */
    u32 offset, size; /* the size is 0 if unknown */
    u32 cpu_count;
    AccessCounts traffic;
} SharingSide;

typedef struct {
    u64 address;
    u32 thread_count;
    SharingKind kind;
    AccessCounts traffic;
    GArray *sides; /* by offset, and then the most contended first */
} SharedLine;

typedef struct {
    const Profile *profile;
    SharingOptions options; /* with defaults filled in */
    bool is_estimate;
    u32 line_size;
    GArray *node_of_cpu;
    bool has_several_nodes;
    AccessCounts traffic; /* of all lines, shown or not */
    u64 whole;            /* the weight that is 100% */
    u64 period_by_certainty[CERTAINTY_COUNT];
    u64 shared_count; /* lines that two threads touched */
    GArray *lines;    /* the most contended first */
} Sharing;

static inline bool sharing_splits_by(const Sharing *sharing, unsigned key)
{
    return key_list_has(&sharing->options.side_keys, key);
}

static inline bool sharing_splits_by_code(const Sharing *sharing)
{
    return sharing_splits_by(sharing, SIDE_BY_INSTRUCTION) ||
           sharing_splits_by(sharing, SIDE_BY_LINE);
}
