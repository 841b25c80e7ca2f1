/* A JIT map that is written late lists only the code that exists at that time. So the code that
 * samples hit is polled, to find out when it was overwritten. */
#pragma once

#include "record/jit/jit_copy.h"

/* A JIT puts new code near old, so this much is watched around a hit. */
enum { CODE_WATCH_BLOCK = 64 << 10 };

typedef struct CodeWatch CodeWatch;

CodeWatch *code_watch_new(pid_t pid);
void code_watch_free(CodeWatch *watch);

void code_watch_add(CodeWatch *watch, u64 address);
/* Rereads the next few blocks. However often it is called, it reads at a bounded rate. */
void code_watch_poll(CodeWatch *watch);
/* Logs the overwrites found since the last call in the copy of the JIT map. */
void code_watch_log_changes(CodeWatch *watch, JitCopy *map);
