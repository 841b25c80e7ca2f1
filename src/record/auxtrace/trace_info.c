#include "record/auxtrace/trace_info.h"

#include "perfdata/pack.h"
#include "symbols/elf/elf_file.h"
#include "system/cpu_list.h"
#include "system/host.h"

enum { MOST_INDEXED_IDS = 2000 };

/* The fields that convert the hardware's ticks to the records' times; zeroed if there are none. */
static struct perf_event_mmap_page read_clock(const struct perf_event_mmap_page *page)
{
    struct perf_event_mmap_page seen = {0};
    for (u32 version = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE), earlier = ~version;
         version != earlier;) {
        seen = *page;
        earlier = version;
        version = __atomic_load_n(&page->lock, __ATOMIC_SEQ_CST);
    }
    return seen.cap_user_time_zero ? seen : (struct perf_event_mmap_page){0};
}

static void pack_time_conv(const struct perf_event_mmap_page *clock, GByteArray *out)
{
    const size_t start = pack_record_start(out, RECORD_TIME_CONV, 0);
    const u64 words[] = {clock->time_shift, clock->time_mult, clock->time_zero, clock->time_cycles,
                         clock->time_mask};
    pack_bytes(out, words, sizeof words);
    pack_bytes(out, (const u8[]){true, clock->cap_user_time_short}, 2);
    pack_record_end(out, start, NULL);
}

static void pack_id_index(const GArray *descriptors, GByteArray *out)
{
    for (guint first = 0; first < descriptors->len; first += MOST_INDEXED_IDS) {
        const guint count = MIN(descriptors->len - first, MOST_INDEXED_IDS);
        const size_t start = pack_record_start(out, RECORD_ID_INDEX, 0);
        pack_u64(out, count);
        for (guint i = first; i < first + count; i++) {
            const EventDescriptor *each = &g_array_index(descriptors, EventDescriptor, i);
            const IdIndexEntry entry = {.id = each->id,
                                        .index = descriptor_aux_index(each),
                                        .cpu = each->site.cpu,
                                        .tid = each->site.is_cgroup ? -1 : each->site.tid};
            pack_bytes(out, &entry, sizeof entry);
        }
        pack_record_end(out, start, NULL);
    }
}

/* The kernel's records have the build ids of all other code, and a pipe has no list at its end. */
static void pack_vdso_id(GByteArray *out)
{
    const Bytes image = host_vdso();
    g_autoptr(ElfFile) vdso = elf_file_from_bytes(g_bytes_new(image.data, image.size));
    if (vdso && vdso->build_id.size)
        pack_build_id(out, RECORD_BUILD_ID,
                      &(BuildIdRecord){.id = vdso->build_id,
                                       .cpu_mode = PERF_RECORD_MISC_USER,
                                       .path = VDSO_NAME});
}

bool trace_info_add(const AuxReader *reader, const GArray *rings, Writer *writer,
                    GByteArray *records, GError **error)
{
    const Ring *ring = NULL;
    FOR_EACH(Ring, other, rings)
        ring = other->aux ? other : ring;
    if (!ring)
        return true;
    const Target *target = &reader->measurement->target;
    const struct perf_event_mmap_page clock = read_clock(ring->control);
    g_autoptr(GArray) cpus = cpu_list_common(target->cpus, reader->spec->cpus);
    g_autoptr(GByteArray) info = g_byte_array_new();
    pack_bytes(info, (const u32[]){reader->kind->type, 0}, sizeof(u64));
    reader->kind->pack_info(&(TraceSetup){.spec = reader->spec,
                                          .cpus = cpus,
                                          .clock = &clock,
                                          .is_per_cpu = ring->site.cpu >= 0,
                                          .is_system_wide = target->kind == TARGET_CPUS,
                                          .takes_snapshots = reader->options->takes_snapshots},
                            info);
    if (info->len > RECORD_MAX_SIZE - RECORD_HEADER_SIZE)
        return fail(error, ERROR_EXHAUSTED,
                    "a recording cannot describe the traces of %u CPUs (choose fewer, with -C)",
                    cpus->len);
    /* The writer fills in this index at the end. */
    writer_set_feature(writer, FEATURE_AUXTRACE, g_bytes_new(&(u64){0}, sizeof(u64)));
    if (clock.cap_user_time_zero)
        pack_time_conv(&clock, records);
    else if (reader->kind->type == AUXTRACE_INTEL_PT && ring->site.cpu >= 0)
        reader->measurement->options->warn(
            "warning: the kernel's clock is not the TSC, so a CPU's trace cannot be divided among "
            "its threads (add --per-thread)");
    pack_id_index(reader->measurement->counters.descriptors, records);
    const size_t start = pack_record_start(records, RECORD_AUXTRACE_INFO, 0);
    pack_bytes(records, info->data, info->len);
    pack_record_end(records, start, NULL);
    pack_bytes(records, reader->trace_ids->data, reader->trace_ids->len);
    if (reader->measurement->counters.tracking_event->event.attr.flags & ATTR_BUILD_ID)
        pack_vdso_id(records);
    return true;
}
