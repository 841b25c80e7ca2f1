/* The table of `kvm stat`. */
#pragma once

#include "commands/kvm/vm_exits.h"
#include "ui/table/table_output.h"

void slow_exit_write(const SlowExit *slow, GString *out);
/* `rows` is from vm_exits_sorted. `pids` is as the user gave it, or NULL. */
void vm_exits_write(const VmExits *exits, const GPtrArray *rows, const char *pids,
                    TableOutput *output);
