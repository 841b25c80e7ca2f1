/*
 * A recording as python/script reads it. Each line is a JSON array of messages, and each message an
 * array that starts with its kind: "syscalls", "event" and "frame" come before what refers to them,
 * "ready" after the first events, and any other but "sample" is a handler's name and its arguments.
 */
#pragma once

#include "engine/session.h"
#include "fields/filter.h"
#include "ui/terminal.h"

/* Sends the messages that come before the first sample. */
void script_messages_open(const Session *session, Terminal *pipe);

/* `inlines` says whether inlined calls are frames. If it is unset, they are for events that copy
 * the stack. */
void script_messages_write(Session *session, const Filter *filter, Choice inlines, Terminal *pipe);
