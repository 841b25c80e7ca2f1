/* For --smi-cost, which needs the cores' counters to stop during system management interrupts. */
#pragma once

#include "base/types.h"

typedef struct {
    bool was_changed;
} SmiFreeze;

/* The setting is the whole machine's, and smi_freeze_clear puts it back. */
bool smi_freeze_begin(SmiFreeze *freeze, GError **error);
void smi_freeze_clear(SmiFreeze *freeze);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmiFreeze, smi_freeze_clear)
