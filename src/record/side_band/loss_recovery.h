/* After side-band records are lost, what is known of any process may be stale. So the recording
 * marks the gap, and then every process is synthesized again. */
#pragma once

#include "perfdata/header.h"
#include "record/side_band/target_processes.h"

typedef struct LossRecovery LossRecovery;

/* `first` gives the layout of side-band records. */
LossRecovery *loss_recovery_new(const Header *header, const Event *first, TargetProcesses *targets);
void loss_recovery_free(LossRecovery *recovery);

/* Opens a gap, given the records drained from a side-band ring buffer that was full. */
void loss_recovery_handle_full_ring(LossRecovery *recovery, Bytes records);

/* If a gap is open, appends a record that ends it now, and synthesizes the processes. Reading /proc
 * is slow, so `drain` is called between processes. */
typedef void SideBandDrainer(void *context, GByteArray *out);
void loss_recovery_close_gap(LossRecovery *recovery, SideBandDrainer *drain, void *context,
                             GByteArray *out);

/*
 * A process that was forked in a gap and whose parent has exited is revealed only by its samples.
 * The first function finds such processes. The second, called once the side-band ring buffers are
 * drained, synthesizes them.
 */
void loss_recovery_find_unknown(LossRecovery *recovery, Bytes records);
void loss_recovery_synthesize_unknown(LossRecovery *recovery, GByteArray *out);
