/* A session: one `perch record`, in a folder of its own. */
#pragma once

#include "commands/daemon/daemon_base.h"

typedef struct {
    char *name;
    char *run;  /* what it runs, or last ran */
    char *next; /* what it is to run once there is no recorder; or NULL */
    pid_t pid;  /* 0 if there is none */
    u64 started_at;
    u64 kill_at; /* 0 unless it has been told to stop */
} DaemonSession;

void daemon_session_clear(void *context);

/* With NULL, it is to stop. A recorder that already runs those arguments is left alone. */
void daemon_session_configure(DaemonSession *session, const char *run);
/* Notes an exit, starts what is next, and kills what is overdue. `program` is perch. */
void daemon_session_advance(DaemonSession *session, const DaemonBase *base, const char *program);

static inline bool daemon_session_is_active(const DaemonSession *session)
{
    return session->pid && !session->kill_at;
}

/* On CLOCK_BOOTTIME, as the times above are. */
u64 daemon_now(void);
