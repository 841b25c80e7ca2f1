#include "ui/export/ctf/ctf_streams.h"

#include "ui/export/ctf/ctf_events.h"

#define PACKET_MAGIC 0xc1fc1fc1

enum { USUAL_PACKET_SIZE = 64 << 10 };

typedef struct {
    const OutputFile *file;
    i32 cpu;
    GString *events; /* of the packet that is being filled */
    u64 first_time, last_time;
} CpuStream;

static void stream_free(CpuStream *stream)
{
    if (stream)
        g_string_free(stream->events, true);
    g_free(stream);
}

void ctf_streams_init(CtfStreams *streams, ExportFolder *folder, bool has_cpus)
{
    *streams = (CtfStreams){
        .folder = folder, .by_cpu = POINTERS_FREED_BY(stream_free), .has_cpus = has_cpus};
}

void ctf_streams_declare(const CtfStreams *streams, GString *out)
{
    g_string_append_printf(
        out,
        "\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = le;\n"
        "\tpacket.header := struct { x32 magic; };\n};\n\n"
        "typealias integer { size = 64; align = 8; map = clock.perf_clock.value; } := ns;\n\n"
        "stream {\n\tpacket.context := struct {\n"
        "\t\tns timestamp_begin;\n\t\tns timestamp_end;\n"
        "\t\tu64 content_size;\n\t\tu64 packet_size;\n%s\t};\n"
        "\tevent.header := struct { u32 id; ns timestamp; };\n};\n",
        streams->has_cpus ? "\t\tu32 cpu_id;\n" : "");
}

static bool write_packet(const CtfStreams *streams, CpuStream *stream, GError **error)
{
    const size_t cpu_size = streams->has_cpus ? sizeof(u32) : 0;
    const u64 bits = 8 * (sizeof(u32) + 4 * sizeof(u64) + cpu_size + stream->events->len);
    g_autoptr(GString) head = g_string_new(NULL);
    ctf_put(head, PACKET_MAGIC, sizeof(u32));
    ctf_put(head, stream->first_time, sizeof(u64));
    ctf_put(head, stream->last_time, sizeof(u64));
    ctf_put(head, bits, sizeof(u64));
    ctf_put(head, bits, sizeof(u64));
    ctf_put(head, (u32)stream->cpu, cpu_size);
    const bool is_written = export_folder_write(stream->file, head, error) &&
                            export_folder_write(stream->file, stream->events, error);
    g_string_truncate(stream->events, 0);
    return is_written;
}

static CpuStream *stream_of(CtfStreams *streams, i32 cpu, GError **error)
{
    if ((guint)(cpu + 1) >= streams->by_cpu->len)
        g_ptr_array_set_size(streams->by_cpu, cpu + 2);
    if (streams->by_cpu->pdata[cpu + 1])
        return streams->by_cpu->pdata[cpu + 1];
    g_autofree char *suffix =
        cpu < 0 && streams->has_cpus ? g_strdup("unknown") : g_strdup_printf("%d", MAX(cpu, 0));
    const OutputFile *file = export_folder_add_part(streams->folder, suffix, error);
    if (!file)
        return NULL;
    const CpuStream stream = {.file = file, .cpu = cpu, .events = g_string_new(NULL)};
    return streams->by_cpu->pdata[cpu + 1] = g_memdup2(&stream, sizeof stream);
}

bool ctf_streams_add(CtfStreams *streams, const CtfEvent *event, const char *fields, GError **error)
{
    CpuStream *stream = stream_of(streams, streams->has_cpus ? event->cpu : -1, error);
    if (!stream)
        return false;
    /* Readers give up on a stream whose time goes back. A synthesized record has none to lose. */
    streams->moved += event->time && event->time < stream->last_time;
    stream->last_time = MAX(stream->last_time, event->time);
    if (!stream->events->len)
        stream->first_time = stream->last_time;
    ctf_put(stream->events, event->id, sizeof(u32));
    ctf_put(stream->events, stream->last_time, sizeof(u64));
    text_bytes(stream->events, fields, event->size);
    return stream->events->len < USUAL_PACKET_SIZE || write_packet(streams, stream, error);
}

bool ctf_streams_finish(CtfStreams *streams, GError **error)
{
    for (guint i = 0; i < streams->by_cpu->len; i++) {
        CpuStream *stream = streams->by_cpu->pdata[i];
        if (stream && stream->events->len && !write_packet(streams, stream, error))
            return false;
    }
    return true;
}

void ctf_streams_clear(CtfStreams *streams)
{
    g_clear_pointer(&streams->by_cpu, g_ptr_array_unref);
}
