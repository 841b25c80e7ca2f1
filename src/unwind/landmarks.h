/* Recognises the few pieces of the kernel's and the C library's code that CFI does not describe. */
#pragma once

#include "arch/arch.h"
#include "process/frame.h"

size_t landmark_size(const CodePattern *pattern);
bool landmark_matches(const CodePattern *pattern, Bytes code);
/* Whether one of the patterns starts at the offset. The list may be NULL. */
bool landmark_is_at(const CodePattern *patterns, Bytes file, u64 offset);

/* The code for returning from a signal handler that the frame is in; or NULL. A thread that is in
 * its system call is just after it, where other code may start, so that counts only on request. */
const Sigreturn *landmark_sigreturn(const Arch *arch, Bytes file, Frame frame, bool may_be_after);

bool landmark_starts_context(const Arch *arch, Bytes file, u64 offset);
