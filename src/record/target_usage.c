#include "record/target_usage.h"

#include <unistd.h>

TargetUsage target_usage_read(const Measurement *measurement, const GArray *unrecorded_pids)
{
    const struct rusage *command = &measurement->workload.usage;
    if (measurement->target.kind == TARGET_COMMAND)
        return (TargetUsage){.peak_memory = (u64)command->ru_maxrss << 10,
                             .cpu_time =
                                 timeval_ns(command->ru_utime) + timeval_ns(command->ru_stime)};
    TargetUsage usage = {0};
    FOR_EACH(pid_t, pid, measurement->target.pids) {
        usage.peak_memory = MAX(usage.peak_memory, process_peak_memory(*pid));
        usage.cpu_time += process_own_cpu_time(*pid);
    }
    FOR_EACH(pid_t, pid, unrecorded_pids)
        if (*pid != getpid())
            process_add_cpu_times(*pid, &usage.unrecorded_time, &usage.unrecorded_time);
    return usage;
}

TargetUsage target_usage_since(TargetUsage now, const TargetUsage *earlier)
{
    now.cpu_time = time_between(earlier->cpu_time, now.cpu_time);
    now.unrecorded_time = time_between(earlier->unrecorded_time, now.unrecorded_time);
    return now;
}
