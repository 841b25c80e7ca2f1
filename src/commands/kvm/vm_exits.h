/* Why virtual CPUs left their guests, and for how long. */
#pragma once

#include "base/key_list.h"
#include "base/stats.h"
#include "engine/session.h"
#include "fields/filter.h"

typedef enum { EXITS_BY_REASON, EXITS_BY_ADDRESS, EXITS_BY_PORT } ExitGrouping;

typedef enum { EXIT_COUNT, EXIT_MEAN, EXIT_TOTAL, EXIT_MAX, EXIT_MIN, EXIT_KEYS } ExitKey;

extern const char *const exit_grouping_names[], *const exit_key_names[];

typedef struct {
    char name[64];
    u64 count;
    Stats time; /* of the exits whose re-entry was recorded */
} ExitRow;

/* An exit that took longer than the options allow. */
typedef struct {
    const ExitRow *row;
    u64 ended_at, duration;
    i32 pid;
    i64 vcpu; /* -1 if it is unknown */
} SlowExit;

typedef struct VmExits VmExits;

typedef struct {
    ExitGrouping grouping;
    KeyList order;
    i64 vcpu; /* -1: all */
    /* If set, it is called every `refresh_ns` of a live recording, and the rows are then reset.
     * Returning false stops the pass. */
    bool (*refresh)(void *context, const VmExits *exits);
    /* If set, it is called for each exit that takes over `slow_us`, unless the guest was idle. */
    void (*on_slow_exit)(void *context, const SlowExit *slow);
    u64 slow_us;
    void *context;
    u64 refresh_ns;
} ExitOptions;

struct VmExits {
    const Session *session;
    const ExitOptions *options;
    InternTable *rows, *vcpus;
    u64 refresh_at;
};

/* Call vm_exits_clear afterwards, even on failure. */
bool vm_exits_read(VmExits *exits, Session *session, const Filter *filter,
                   const ExitOptions *options, GError **error);
void vm_exits_clear(VmExits *exits);

/* The ExitRows that have anything, in order. */
GPtrArray *vm_exits_sorted(const VmExits *exits);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VmExits, vm_exits_clear)
