/* Follows each run of the kernel's interrupt handlers, softirqs and workqueue functions. */
#pragma once

#include "engine/tracepoint_pass.h"
#include "ui/caller_names.h"

/* The classes of --kwork. The last is for tasks, which only `top` shows. */
typedef enum { WORK_IRQ, WORK_SOFTIRQ, WORK_QUEUED, WORK_SCHED, WORK_CLASSES } WorkClass;

extern const char *const work_class_names[WORK_CLASSES + 1];

/* A handler, a softirq or a function. Its strings are safe to print. */
typedef struct {
    u32 index; /* in order of appearance */
    WorkClass class;
    i32 number; /* of the IRQ or the softirq; or -1 */
    const char *name;
    const char *label; /* "eth0:10", "(s)RCU:9" or "(w)vmstat_update" */
} Work;

typedef struct {
    const Work *work;
    u32 cpu;
    u64 raised_at; /* or queued; 0 if unknown, as it is for any IRQ */
    u64 start, end;
    u64 in_irqs;        /* the part of a softirq's time that IRQs took */
    const char *stack;  /* where it was raised, or else began; or NULL */
    const TraceHit *by; /* its last event */
} WorkRun;

typedef struct {
    Session *session;
    const Filter *filter; /* a run is admitted by its start */
    u64 classes;          /* a bit for each WorkClass */
    const char *name;     /* if set, only the works of this name or label */
    CallerNames *callers; /* NULL: no stacks */
    const Visitor *also_visit;
    void (*on_run)(void *context, const WorkRun *run);
    void *context;
} WorkQuery;

typedef struct {
    u64 first, last; /* the times of events, admitted or not */
    u64 unmatched;   /* runs of which only one end was recorded */

    InternTable *works;
    Arena arena;
} Works;

/* The Works of the runs last until works_clear. */
Works works_read(const WorkQuery *query);
void works_clear(Works *works);

/* As "irq,softirq". */
char *work_class_list(u64 classes);
/* The tracepoints to record for some classes, as measuring_find_tracepoints takes them. */
GPtrArray *work_tracepoints(u64 classes);
/* The classes that a recording has. */
u64 work_classes_recorded(const Session *session);

/* How much of a span is inside the ranges of --time. */
u64 admitted_length(const Filter *filter, u64 start, u64 end);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Works, works_clear)
