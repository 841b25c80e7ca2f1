/* A recording's events and features. A file has them in sections around the records, and a pipe has
 * them as records. */
#pragma once

#include "base/intern.h"
#include "perfdata/event.h"
#include "perfdata/record.h"

enum { MOST_EVENTS = 1 << 16 };

typedef struct {
    bool swap;
    bool is_pipe;
    bool has_old_magic;
    bool ignores_times; /* the user wants the records in the file's order */
    u64 modified;       /* the file's time stamp, in nanoseconds since 1970; 0 on a real pipe */
    u64 attrs_end, data_offset, data_size;
    GPtrArray *events;
    InternTable *events_by_id;
    GPtrArray *events_by_near_id; /* a faster way to those whose ids closely follow the first */
    u64 first_id;
    GBytes *features[FEATURE_COUNT]; /* NULL where absent */
} Header;

void header_init(Header *header);
void header_clear(Header *header);

/* `ids` is a series of 64-bit ids. False if there are too many events. */
bool header_add_event(Header *header, const Attr *attr, Cursor ids);
/* Takes ownership of `payload`. Returns false if it does not parse. */
bool header_set_feature(Header *header, Feature feature, GBytes *payload);

/* Some records, mostly in pipes, add to the header. The first function recognises them, and the
 * second applies one. */
bool header_is_extended_by(const Header *header, const Record *record);
bool header_extend(Header *header, const Record *record, GBytes *payload);

static inline Event *header_event_by_id(const Header *header, u64 id)
{
    if (G_LIKELY(id - header->first_id < header->events_by_near_id->len))
        return header->events_by_near_id->pdata[id - header->first_id];
    Event **found = intern_find(header->events_by_id, &id, sizeof id);
    return found ? *found : NULL;
}

/* The id in the trailer of a record that is not a sample; 0 if it has none. */
u64 trailer_id(Record record, const Attr *attr);

static inline u64 sample_id(const Record *sample, u64 type)
{
    if (type & PERF_SAMPLE_IDENTIFIER)
        return record_word(sample, 0);
    const size_t index = !!(type & PERF_SAMPLE_IP) + !!(type & PERF_SAMPLE_TID) +
                         !!(type & PERF_SAMPLE_TIME) + !!(type & PERF_SAMPLE_ADDR);
    return type & PERF_SAMPLE_ID ? record_word(sample, index) : 0;
}

/* The event that wrote a record; NULL if it carries an id that no event has. */
ALWAYS_INLINE const Event *header_event_of(const Header *header, const Record *record)
{
    const Event *first = header->events->len ? header->events->pdata[0] : NULL;
    if (header->events->len <= 1)
        return first;
    /* All events of a recording keep their id in the same place. */
    const u64 id = record->type == PERF_RECORD_SAMPLE ? sample_id(record, first->attr.sample_type)
                                                      : trailer_id(*record, &first->attr);
    return id ? header_event_by_id(header, id) : first;
}

/* As header_event_of, but a record other than a sample falls back to the first event if its id is
 * unknown. */
ALWAYS_INLINE const Event *event_of_record(const Header *header, const Record *record)
{
    const Event *event = header_event_of(header, record);
    return event || record->type == PERF_RECORD_SAMPLE ? event : header->events->pdata[0];
}

/* The union of the events' sample types. */
u64 header_sample_type(const Header *header);

/* Whether it was recorded with --off-cpu. */
bool header_has_waits(const Header *header);

/* Whether records are ordered by their times, which takes that each has one. */
bool header_is_timed(const Header *header);

/* An absent feature reads as an overrun cursor, a NULL string, or no entries. */
Cursor header_feature(const Header *header, Feature feature);
const char *header_string(const Header *header, Feature feature);
GArray *header_build_ids(const Header *header);       /* of BuildIdRecord */
GPtrArray *header_command_line(const Header *header); /* of words, and then NULL */
u32 header_compression_ratio(const Header *header);
bool header_sample_times(const Header *header, u64 *first, u64 *last);

/* Zeros if they were not recorded. */
typedef struct {
    u32 available, online;
} CpuCounts;
CpuCounts header_cpu_counts(const Header *header);

/* The events' clock and the time of day, read at one moment. This is its layout in a file too. */
typedef struct {
    u32 version;
    i32 clock;
    u64 time_of_day, reading;
} ClockData;
/* False if it was not recorded. */
bool header_clock_data(const Header *header, ClockData *data);

/* The time of day, in nanoseconds, by which every sample had been taken; 0 if unknown. */
u64 header_ended_at(const Header *header);

/* A string inside a feature: a length, then that many bytes with a NUL among them. */
const char *feature_string(Cursor *feature);
