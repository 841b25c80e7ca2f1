/* What `data convert --all` tells of a side-band record, whatever the format. */
#pragma once

#include "engine/worker.h"
#include "fields/filter.h"

typedef enum { MEMBER_ID, MEMBER_NUMBER, MEMBER_ADDRESS, MEMBER_TEXT } MemberKind;

enum { MOST_MEMBERS = 6 };

typedef struct {
    const char *name; /* NULL for the records that are not exported */
    struct RecordMember {
        const char *name;
        MemberKind kind;
    } members[MOST_MEMBERS + 1]; /* until one without a name */
} SideBandLayout;

/* By the record's type. */
extern const SideBandLayout side_band_layouts[PERF_RECORD_MMAP2 + 1];

/* In the order of the members. A record's one text is untrusted. */
typedef struct {
    i64 numbers[MOST_MEMBERS];
    const char *text;
} SideBandValues;

/* Of the worker's current record. NULL if it is not to be exported. */
const SideBandLayout *side_band_members(const Worker *worker, const Filter *filter,
                                        SideBandValues *values);
