#include "capture/switches.h"

#include "format/packing.h"
#include "system/process.h"

enum { SLEEPER_COPY = 64 << 10 };

static void pack_note(GByteArray *out, u32 type, pid_t pid, pid_t tid, u64 time)
{
    const size_t start = pack_record_start(out, type, 0);
    pack_u32(out, (u32)pid);
    pack_u32(out, (u32)tid);
    pack_u64(out, time);
    pack_record_end(out, start, NULL);
}

void switches_note_thread(GByteArray *out, pid_t pid, pid_t tid, u64 time)
{
    pack_note(out, NOTE_OF_THREAD, pid, tid, time);
}

void switches_note_pause(GByteArray *out, u64 time)
{
    pack_note(out, NOTE_OF_PAUSE, 0, 0, time);
}

bool switches_read_note(const Record *note, const Arch *arch, Sample *sample, u64 registers[2],
                        GBytes **copy)
{
    Cursor body = record_body(note);
    *sample = (Sample){.misc = PERF_RECORD_MISC_USER, .cpu = -1};
    sample->pid = (i32)cursor_u32(&body);
    sample->tid = (i32)cursor_u32(&body);
    sample->time = cursor_u64(&body);
    ThreadStatus status;
    u64 sp, ip, later_sp, later_ip;
    if (note->type == NOTE_OF_PAUSE || !thread_status(sample->tid, &status) || !status.is_asleep)
        return note->type == NOTE_OF_PAUSE;
    if (!arch || !thread_blocked_at(sample->tid, &sp, &ip))
        return true;
    *copy = process_read_memory(sample->tid, sp, SLEEPER_COPY);
    /* If it has moved, the copy may be torn, and the kernel has told of it anyway. */
    if (!ip || !thread_blocked_at(sample->tid, &later_sp, &later_ip) || later_sp != sp ||
        later_ip != ip)
        return false;

    /* On every processor that perch knows, the stack pointer is the lower-numbered. */
    registers[0] = sp;
    registers[1] = sample->ip = ip;
    sample->stack = bytes_view(*copy);
    sample->user_registers =
        (SampleRegisters){sp > G_MAXUINT32 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
                          BIT(arch->sampled_as[arch->sp]) | BIT(arch->sampled_ip),
                          {(const u8 *)registers, 2}};
    return true;
}

TurnKind switches_kind(const Record *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return TURN_RUNNING;
    return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TURN_PREEMPTED : TURN_ASLEEP;
}
