/* A map that is written late lists only the code of that moment. So the code that has been hit is
 * read again and again, to find when it was written over. */
#pragma once

#include "record/jit/jit_copy.h"

/* A JIT puts new code near old, so this much is watched around a hit. */
enum { CODE_WATCH_BLOCK = 64 << 10 };

typedef struct CodeWatch CodeWatch;

CodeWatch *code_watch_new(pid_t pid);
void code_watch_free(CodeWatch *watch);

void code_watch_add(CodeWatch *watch, u64 address);
/* Reads the blocks whose turn it is. However often it is called, it reads only so much a second. */
void code_watch_poll(CodeWatch *watch);
/* Adds what has been found since the last time to the copy of a map. */
void code_watch_log_changes(CodeWatch *watch, JitCopy *map);
