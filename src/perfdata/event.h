/* An event that was, or is to be, recorded. */
#pragma once

#include "perfdata/attr.h"

typedef struct Event {
    Attr attr;
    char *name;  /* NULL until the recording, or event/, gives it one */
    GArray *ids; /* u64: one for each descriptor that it was opened on */
    u32 index;
    u32 leader;       /* its own index, unless it is a member of a group */
    char *group_name; /* on the leader of a group */
    bool is_traced;   /* its samples are packets in AUX data: see perfdata/spe/packets.h */
} Event;

/* What a thread that is not running is waiting for. */
typedef enum { WAIT_NONE, WAIT_ASLEEP, WAIT_FOR_CPU, WAIT_KINDS } WaitKind;

/* How well it is known where a wait's sleep ended. Its sample has this in two bits of `misc`. */
typedef enum {
    WAKEUP_KNOWN,
    WAKEUP_ESTIMATED, /* of a wait for a CPU: only the total of the thread's latest is known */
    WAKEUP_UNKNOWN,   /* of both parts: they are divided as other threads' were */
    WAKEUP_AT_BIRTH,  /* of a new thread's wait for a CPU, which has no stack yet */
} Wakeup;
enum { MISC_WAKEUP_SHIFT = 12, MISC_WAKEUP_MASK = 3 << MISC_WAKEUP_SHIFT };

Event *event_new(const Attr *attr);
void event_free(Event *event);
/* Frees what an event holds, and not the event. */
void event_clear(Event *event);
void event_set_name(Event *event, const char *name, size_t most);

/* The kind of wait that a recorded event's periods are the lengths of, if any. */
WaitKind event_wait_kind(const Event *event);

/* The nanoseconds of running time between an event's samples; 0 if it is not sampled so. */
u64 event_interval(const Event *event);

/* The index after the last member of the group that `leader` leads. */
u32 event_group_end(const GPtrArray *events, u32 leader);

/* The event that takes its samples: itself, unless another member of its group reads it. */
const Event *event_sampler(const GPtrArray *events, const Event *event);
