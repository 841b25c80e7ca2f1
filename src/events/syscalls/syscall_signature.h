/* What each system call takes. */
#pragma once

#include "base/types.h"

/* Its parameters, as in " fd:fd buf count:size"; NULL if they are unknown. */
const char *syscall_signature_text(const char *name);

/* The name of each, then NULL. */
GStrv syscall_signature_names(void);
