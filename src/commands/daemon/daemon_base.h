/*
 * The daemon's folder: its lock, its log, and the socket on which it is commanded.
 *
 * A client sends "list", "stop", "signal" or "signal NAME", and ends its side. The daemon replies
 * with a GVariant, and closes the connection; after "stop", only once it has stopped.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#define DAEMON_LOCK "lock"
#define DAEMON_OUTPUT "output"   /* a session's folder has one too */
#define DAEMON_CONTROL "control" /* the socket; in a session's folder, a FIFO */
#define SESSION_ACK "ack"
#define SESSION_FOLDER "session-%s"

/* The daemon's pid and seconds of life, and the sessions that the request was for: the same two,
 * a name, and record's arguments. */
#define DAEMON_REPLY "(ixa(ixayay))"
#define SESSION_REPLY "(ix^ay^ay)"

/* Each descriptor is -1 until it is open. */
typedef struct {
    const char *path;
    int folder, lock, listener;
} DaemonBase;

/* Makes the folder if need be, locks it and listens. If another daemon has it, sets `*owner` to
 * that one's pid. Close the base even if this fails. */
bool daemon_base_claim(DaemonBase *base, const char *path, pid_t *owner, GError **error);
void daemon_base_set_pid(const DaemonBase *base, pid_t pid);
/* Only closes descriptors, so that a process that has forked the daemon can call it. */
void daemon_base_close(DaemonBase *base);

/* Opens a folder within another, after making it if need be. Files in it will be written by name,
 * so it fails with EPERM if another user could put a link there. */
int daemon_open_folder(int parent, const char *path, int flags);
/* Opens a folder's log for appending. */
int daemon_open_output(int folder);

/* These return a connection, or -1. The first is also -1 if the client is another user. */
int daemon_accept(const DaemonBase *base);
int daemon_connect(const char *path, GError **error);
/* Reads to the end. A NUL follows the bytes. */
GBytes *daemon_receive(int connection);

/* Adds a line to the log, which is standard output. */
MessageFunction daemon_log;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DaemonBase, daemon_base_close)
