/* An event that was, or is to be, recorded. */
#pragma once

#include "perfdata/attr.h"

typedef struct Event {
    Attr attr;
    char *name;  /* NULL until the recording, or events/, gives it one */
    GArray *ids; /* u64: one for each descriptor that it was opened on */
    u32 index;
    u32 leader;          /* its own index, unless it is a member of a group */
    char *group_name;    /* on the leader of a group */
    bool is_synthesized; /* from an instruction trace, and so not in the file */
    bool is_traced;      /* its samples are packets in AUX data: see perfdata/spe/packets.h */
} Event;

/* What a thread that is not running is waiting for. */
typedef enum { WAIT_NONE, WAIT_ASLEEP, WAIT_FOR_CPU, WAIT_KINDS } WaitKind;

/* How well the wake-up time of a wait is known. Its sample has this in two bits of `misc`. */
typedef enum {
    WAKEUP_KNOWN,
    WAKEUP_ESTIMATED, /* on a run queue: only the total of the thread's recent waits is known */
    WAKEUP_UNKNOWN,   /* the wait is split into sleep and run queue as other threads' waits were */
    WAKEUP_AT_BIRTH,  /* a new thread's first wait on a run queue, which has no stack */
} Wakeup;
enum { MISC_WAKEUP_SHIFT = 12, MISC_WAKEUP_MASK = 3 << MISC_WAKEUP_SHIFT };

Event *event_new(const Attr *attr);
void event_free(Event *event);
/* Frees what an event holds, and not the event. */
void event_clear(Event *event);
void event_set_name(Event *event, const char *name, size_t most);

/* For an off-CPU event, the kind of wait that its periods measure; otherwise WAIT_NONE. */
WaitKind event_wait_kind(const Event *event);

/* The nanoseconds of running time between an event's samples; 0 if it is not sampled by time. */
u64 event_interval(const Event *event);

/* The index after the last member of the group that `leader` leads. */
u32 event_group_end(const GPtrArray *events, u32 leader);

/* The event whose overflows sample this one: itself, or the member of its group that reads it. */
const Event *event_sampler(const GPtrArray *events, const Event *event);
