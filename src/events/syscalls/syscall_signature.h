/* What each system call takes. */
#pragma once

#include "base/types.h"

/* A call's parameters, as in " fd:fd buf count:size"; NULL if they are unknown. */
const char *syscall_signature_text(const char *name);

/* The names of all calls that have a signature, then NULL. */
GStrv syscall_signature_names(void);
