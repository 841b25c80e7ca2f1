/* What the views of `sched` have in common. */
#pragma once

#include "profile/sched/schedule.h"
#include "ui/json_text.h"

/* "comm[tid]", "comm[tid/pid]" or "<idle>". */
void task_write(const Task *task, GString *out);
json_t *task_json(const Task *task);

/* An UNKNOWN_LENGTH is "-", or null. */
void length_write(u64 ns, int width, GString *out);
json_t *length_json(u64 ns);

/* The members that end every document. */
json_t *schedule_losses_json(const Schedule *schedule);
