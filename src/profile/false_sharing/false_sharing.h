/* Finds the cache lines that threads contend for, and whether they use the same bytes (true
 * sharing) or not (false sharing). */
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

typedef struct {
    const Tally *tally; /* one of the side's tallies */
    Place place;        /* at its innermost line that is not in a library's header */
    u32 offset, size;   /* the size is 0 if unknown */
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
    AccessCounts traffic; /* of all lines, shown or not */
    u64 whole;            /* the weight that is 100% */
    u64 period_by_certainty[CERTAINTY_COUNT];
    u64 shared_count; /* lines that two threads touched */
    GArray *lines;    /* the most contended first */
} Sharing;

/* What the profile must have been collected with. */
#define SHARING_NEEDS                                                            \
    ((ExtraNeeds){.needs = NEEDS_ACCESS | NEEDS_COMM | NEEDS_CPU | NEEDS_WEIGHT, \
                  .detail = DETAIL_SYMBOLS | DETAIL_INLINES | DETAIL_LINES,      \
                  .hits = true})

/* Whether the recording's addresses are estimated from registers, and not measured by hardware. */
bool sharing_is_estimated(const Header *header);
/* False, with the reason, if the recording cannot show contention. */
bool sharing_check_recording(const Session *session, GError **error);

Sharing *sharing_new(const Profile *profile, const Query *query, const SharingOptions *options);
void sharing_free(Sharing *sharing);

/* The share of an estimate's time whose addresses are not known. */
double sharing_unknown_percent(const Sharing *sharing);

static inline bool sharing_splits_by(const Sharing *sharing, unsigned key)
{
    return key_list_has(&sharing->options.side_keys, key);
}

static inline bool sharing_splits_by_code(const Sharing *sharing)
{
    return sharing_splits_by(sharing, SIDE_BY_INSTRUCTION) ||
           sharing_splits_by(sharing, SIDE_BY_LINE);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sharing, sharing_free)
