/*
 * libperch: read a recording, count events, or receive their records live.
 *
 * A function that can fail returns NULL, or -1. Unless `error` is NULL, it sets *error to a message
 * that the caller frees with free(). It sets errno to the kind of failure, and later versions may
 * add kinds:
 *
 *   EINVAL   an argument is wrong
 *   ENOENT   no such file, process or event
 *   EACCES   refused by the kernel, or the file belongs to another user
 *   EBADMSG  the file is cut short, is corrupt, or is not a recording
 *   ENOTSUP  the machine, the recording or this library lacks what is needed
 *   ENOSPC   out of descriptors or lockable memory, or past another limit
 *   EIO      any other failure of a system call
 *
 * A handle is for one thread at a time. Closing NULL is allowed.
 *
 * The library makes every structure that it returns. They are only to be read, through the pointer,
 * and later versions may add members at their ends.
 */
#ifndef PERCH_H
#define PERCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Records. A record and its fields are valid until the next is taken from the same handle. */

/* What was not recorded is 0, or for pid, tid and cpu, -1. Names are safe to print. */
typedef struct perch_record {
    uint32_t type;     /* PERF_RECORD_SAMPLE and so on, of <linux/perf_event.h> */
    uint32_t misc;     /* its PERF_RECORD_MISC_ bits */
    const char *event; /* `event` and `comm` are valid until the handle is closed */
    const char *comm;  /* the thread's name; NULL if unknown, as it is in a stream */
    int32_t pid, tid, cpu;
    uint64_t time; /* in nanoseconds */
    uint64_t ip, address, period, weight, id;
} perch_record;

enum perch_field_kind { PERCH_SIGNED, PERCH_UNSIGNED, PERCH_TEXT, PERCH_BYTES };

typedef struct perch_field {
    const char *name;
    enum perch_field_kind kind;
    uint64_t number;  /* for PERCH_SIGNED, cast it to int64_t */
    const char *data; /* text or bytes, as the program gave them: not safe to print, and no NUL */
    size_t size;
} perch_field;

/* The fields of a tracepoint, or of a record that is not a sample; NULL after the last. */
const perch_field *perch_record_field(const perch_record *record, size_t index);

/* A number of a sample, by its name in `perch script -F`, such as "phys_addr". NULL if the name is
 * unknown or the number was not recorded. The result is valid until the next call. */
const perch_field *perch_record_number(const perch_record *record, const char *name);
/* The names that perch_record_number knows; NULL after the last. */
const char *perch_number_name(size_t index);

/* Frames and stacks last until the recording is closed. Equal ones have one address. */
typedef struct perch_frame {
    const char *function; /* NULL if unknown */
    const char *binary;
    uint64_t offset;  /* in the binary's file; for code in no file, the address */
    const char *file; /* NULL if unknown, or without PERCH_LINES */
    uint32_t line;
    bool is_inlined; /* into the next frame */
} perch_frame;

typedef struct perch_stack {
    const perch_frame *const *frames; /* innermost first */
    size_t depth;
    bool is_cut; /* it is known to stop short of the thread's first function */
} perch_stack;

/* The frame that a report counts the sample in, and the sample's stack. NULL in a stream. */
const perch_frame *perch_record_frame(const perch_record *record);
const perch_stack *perch_record_stack(const perch_record *record);

/* Recordings. */

typedef struct perch_recording perch_recording;

enum {
    PERCH_FORCE = 1 << 0, /* read a file that belongs to another user */
    PERCH_LINES = 1 << 1, /* find each frame's source line */
};

/* Takes whatever `perch report -i` does. */
perch_recording *perch_recording_open(const char *path, unsigned flags, char **error);
/* The next sample in time order; NULL after the last. */
const perch_record *perch_recording_next(perch_recording *recording);
/* After the last sample: how many samples were lost while recording, and what is wrong with the
 * file, or NULL. Every intact sample has been read by then. */
uint64_t perch_recording_lost(const perch_recording *recording);
const char *perch_recording_damage(const perch_recording *recording);
void perch_recording_close(perch_recording *recording);

/* Counters, of the calling thread and of the threads and processes that it starts afterwards. */

typedef struct perch_counters perch_counters;

typedef struct perch_count {
    const char *event;
    uint64_t value;            /* scaled up to the whole time, if it was multiplexed */
    uint64_t enabled, running; /* nanoseconds; if they differ, the value is an estimate */
    bool is_user_only;         /* the kernel's part was refused to this user */
} perch_count;

/* `events` is as for `perch stat -e`. They start stopped, and add up over every run. A forked child
 * cannot start or stop them. */
perch_counters *perch_counters_open(const char *events, char **error);
void perch_counters_start(perch_counters *counters);
void perch_counters_stop(perch_counters *counters);
/* Each event's count so far; NULL after the last. It is valid until the next call. */
const perch_count *perch_counters_read(perch_counters *counters, size_t index);
void perch_counters_close(perch_counters *counters);

/* Streams of live records. The thread that opens one must outlive it. */

typedef struct perch_stream perch_stream;
struct perf_event_attr;

/* Samples `events`, as for `perch record -e`, in a process and all that it starts. A `pid` of 0 is
 * this process, and -1 the whole system. */
perch_stream *perch_stream_open(const char *events, int pid, char **error);
/* Opens exactly that event for each thread on each CPU, where -1 is any. It starts at once, or at
 * exec if `disabled` and `enable_on_exec` are set. Its records always have a thread, a time and a
 * CPU. */
perch_stream *perch_stream_open_attr(const struct perf_event_attr *attr, const int *tids,
                                     size_t tid_count, const int *cpus, size_t cpu_count,
                                     char **error);
/* Waits at most `timeout` milliseconds, or with -1 until there is a record. NULL if none came, or
 * if a signal did. A PERF_RECORD_LOST counts records that were not taken in time. */
const perch_record *perch_stream_next(perch_stream *stream, int timeout);
/* Whether every thread has exited and every record has been taken. No call blocks after that. */
bool perch_stream_has_ended(const perch_stream *stream);
/* For poll(). Once it is readable, take records until there are none. */
int perch_stream_descriptor(const perch_stream *stream);
void perch_stream_close(perch_stream *stream);

/* The `config` of a tracepoint such as "sched:sched_switch". */
int64_t perch_tracepoint_id(const char *name, char **error);

#ifdef __cplusplus
}
#endif

#endif
