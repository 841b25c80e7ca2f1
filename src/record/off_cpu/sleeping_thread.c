#include "record/off_cpu/sleeping_thread.h"

#include "perfdata/abi.h"
#include "system/process.h"

bool sleeping_thread_sample(SleepingThread *sleeping, const Arch *arch, Sample *sample)
{
    ThreadStatus status;
    u64 sp, ip, later_sp, later_ip;
    if (!thread_status(sample->tid, &status) || !status.is_asleep)
        return false;
    if (!arch || !thread_blocked_at(sample->tid, &sp, &ip))
        return true;
    /* Registers are stored in order of number, and sp is below ip on every supported
     * architecture. */
    *sleeping = (SleepingThread){.registers = {sp, ip},
                                 .stack = process_read_memory(sample->tid, sp, LARGEST_STACK_COPY)};
    sample->ip = ip;
    sample->stack = bytes_view(sleeping->stack);
    sample->user_registers = (SampleRegisters){
        .abi = sp > G_MAXUINT32 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
        .mask = BIT(arch->sampled_as[arch->sp]) | BIT(arch->sampled_ip),
        .values = {.data = (const u8 *)sleeping->registers, .count = 2}};
    /* If the thread has run meanwhile the copy may be torn, and the kernel has recorded its switch
     * anyway. */
    return ip && thread_blocked_at(sample->tid, &later_sp, &later_ip) && later_sp == sp &&
           later_ip == ip;
}
