/* The table of `kvm stat`. */
#pragma once

#include "commands/kvm/vm_exits.h"

/* `pids` is as the user gave it, or NULL. */
void vm_exit_text_write(const VmExits *exits, const char *pids, GString *out);
void vm_exit_json_write(const VmExits *exits, GString *out);
