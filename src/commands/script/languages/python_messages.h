/*
 * A recording as python/script reads it. Each line is a JSON array of messages, and each message an
 * array that starts with its kind: "syscalls", "event", "frame", "comm" and "fork" come before what
 * refers to them, "ready" after the first events, "reply" before that if the script may choose
 * --itrace, and any other but "sample" is a handler's name and its arguments.
 */
#pragma once

#include "commands/script/languages/script_writer.h"

extern const ScriptEncoding python_encoding;
