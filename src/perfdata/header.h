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
    u64 modified; /* the file's time stamp, in nanoseconds since 1970; 0 on a real pipe */
    u64 attrs_end, data_offset, data_size;
    GPtrArray *events;
    InternTable *events_by_id;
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

Event *header_event_by_id(const Header *header, u64 id);
const Event *header_event_among_many(const Header *header, const Record *record);

/* The event that wrote a record; NULL if it carries an id that no event has. */
static inline const Event *header_event_of(const Header *header, const Record *record)
{
    return header->events->len == 1 ? header->events->pdata[0]
                                    : header_event_among_many(header, record);
}

/* As header_event_of, but a record other than a sample falls back to the first event if its id is
 * unknown. */
static inline const Event *event_of_record(const Header *header, const Record *record)
{
    const Event *event = header_event_of(header, record);
    return event || record->type == PERF_RECORD_SAMPLE ? event : header->events->pdata[0];
}

/* The union of the events' sample types. */
u64 header_sample_type(const Header *header);

/* Whether every record has a time. */
bool header_is_timed(const Header *header);

/* An absent feature reads as an overrun cursor, a NULL string, or no entries. */
Cursor header_feature(const Header *header, Feature feature);
const char *header_string(const Header *header, Feature feature);
GArray *header_build_ids(const Header *header);       /* of BuildIdRecord */
GPtrArray *header_command_line(const Header *header); /* of words, and then NULL */
bool header_sample_times(const Header *header, u64 *first, u64 *last);

/* The time of day, in nanoseconds, by which every sample had been taken; 0 if unknown. */
u64 header_ended_at(const Header *header);

/* A string inside a feature: a length, then that many bytes with a NUL among them. */
const char *feature_string(Cursor *feature);
