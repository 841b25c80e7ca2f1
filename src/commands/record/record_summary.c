#include "commands/record/record_summary.h"

#include "system/host.h"
#include "ui/loss_text.h"
#include "ui/terminal.h"
#include "ui/warnings.h"

#include <stdio.h>

static void warn_of_unrecorded_children(const Recorder *recorder)
{
    const Event *first = recorder->stored->pdata[0];
    const u64 recorded = record_stats_of(&recorder->stats, first)->samples * event_interval(first);
    g_autofree char *warning = unrecorded_children_warning(recorder->unrecorded_time, recorded);
    if (warning)
        terminal_say("warning: %s", warning);
}

static void warn_of_missing_trace(const RecordOptions *record, const Recorder *recorder)
{
    if (record->sampling.trace.takes_snapshots && !recorder->source.reader.aux.snapshots)
        terminal_say("warning: no snapshot was taken, so there is no trace (send SIGUSR2, or use "
                     "--snapshot=e)");
}

void record_summary_print(const RecordOptions *record, const Recorder *recorder)
{
    const RecordStats *stats = &recorder->stats;
    g_autoptr(GArray) throttled = record_stats_throttled(stats, recorder->stored, host_release());
    warnings_print_losses(stats, throttled);
    warn_of_unrecorded_children(recorder);
    warn_of_missing_trace(record, recorder);
    const AuxReader *aux = &recorder->source.reader.aux;
    const bool is_series = rotation_is_on(&record->rotation);
    fprintf(stderr, "[ perch record: Captured and wrote %.3f MB %s%s (%" PRIu64 " samples",
            (double)recorder->size / (1 << 20), is_series ? record->path : recorder->final_path,
            is_series ? ".<timestamp>" : "", stats->records[PERF_RECORD_SAMPLE] + aux->samples);
    if (aux->kind && aux->kind->is_of_instructions)
        fprintf(stderr, ", %.3f MB of trace", (double)stats->aux_bytes / (1 << 20));
    if (stats->filtered_samples)
        fprintf(stderr, ", %" PRIu64 " more filtered out", stats->filtered_samples);
    fputc(')', stderr);
    if (record->compression_level)
        fprintf(stderr, ", compressed (ratio is %.3f)", writer_compression_ratio(recorder->writer));
    fputs(" ]\n", stderr);
}
