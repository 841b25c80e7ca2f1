#include "perfdata/io/preamble.h"

#include "base/error.h"
#include "perfdata/pack.h"

enum { LARGEST_BODY = RECORD_MAX_SIZE / 8 * 8 - RECORD_HEADER_SIZE };

static void pack_attr(const Preamble *preamble, const Event *event, GByteArray *out)
{
    Attr attr = attr_encode(&event->attr);
    attr.size = preamble->attr_size;
    pack_bytes(out, &attr, attr.size);
}

static void pack_ids(const Event *event, size_t most, GByteArray *out)
{
    pack_bytes(out, event->ids->data, MIN(event->ids->len, most) * sizeof(u64));
}

static GBytes *describe_events(const Preamble *preamble)
{
    GByteArray *out = g_byte_array_new();
    pack_u32(out, preamble->events->len);
    pack_u32(out, preamble->attr_size);
    FOR_EACH_POINTER(Event, event, preamble->events) {
        pack_attr(preamble, event, out);
        pack_u32(out, event->ids->len);
        pack_feature_string(out, event->name);
        pack_ids(event, SIZE_MAX, out);
    }
    return g_byte_array_free_to_bytes(out);
}

static GBytes *describe_groups(const GPtrArray *events)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    u32 count = 0;
    FOR_EACH_POINTER(Event, event, events) {
        if (!event->group_name)
            continue;
        count++;
        pack_feature_string(out, *event->group_name ? event->group_name : ANONYMOUS_GROUP);
        pack_u32(out, event->index);
        pack_u32(out, event_group_end(events, event->index) - event->index);
    }
    g_byte_array_prepend(out, (const u8 *)&count, sizeof count);
    return count ? g_byte_array_free_to_bytes(g_steal_pointer(&out)) : NULL;
}

void preamble_init(Preamble *preamble, const GPtrArray *events)
{
    *preamble = (Preamble){.events = events};
    FOR_EACH_POINTER(Event, event, events)
        preamble->attr_size = MAX(preamble->attr_size, attr_encode(&event->attr).size);
    preamble_set_feature(preamble, FEATURE_EVENT_DESC, describe_events(preamble));
    preamble_set_feature(preamble, FEATURE_GROUP_DESC, describe_groups(events));
}

void preamble_clear(Preamble *preamble)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        preamble_set_feature(preamble, feature, NULL);
}

void preamble_set_feature(Preamble *preamble, Feature feature, GBytes *payload)
{
    g_bytes_unref(preamble->features[feature]);
    preamble->features[feature] = payload;
    preamble->placed_at[feature] = 0;
}

static void pack_bitmap(const Preamble *preamble, GByteArray *out)
{
    u64 bitmap[FEATURE_COUNT / 64] = {0};
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        bitmap[feature / 64] |= preamble->features[feature] ? BIT(feature % 64) : 0;
    pack_bytes(out, bitmap, sizeof bitmap);
}

/* A table that starts at `offset`, then the features that the file does not have yet. */
static void pack_features(const Preamble *preamble, u64 offset, u64 *placed_at, GByteArray *out)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        offset += preamble->features[feature] ? SECTION_SIZE : 0;
    g_autoptr(GByteArray) payloads = g_byte_array_new();
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        Bytes payload = bytes_view(preamble->features[feature]);
        if (!preamble->features[feature])
            continue;
        if (!placed_at[feature]) {
            placed_at[feature] = offset + payloads->len;
            pack_bytes(payloads, payload.data, payload.size);
        }
        pack_u64(out, placed_at[feature]);
        pack_u64(out, payload.size);
    }
    pack_bytes(out, payloads->data, payloads->len);
}

void preamble_pack_header(const Preamble *preamble, GByteArray *out)
{
    const u64 entry_size = preamble->attr_size + SECTION_SIZE;
    const u64 fields[] = {FILE_MAGIC,
                          FILE_HEADER_SIZE,
                          entry_size,
                          preamble->attrs_offset,
                          entry_size * preamble->events->len,
                          preamble->data_offset,
                          preamble->data_size,
                          0,
                          0};
    pack_bytes(out, fields, sizeof fields);
    /* The table follows the records, so without them there is none. */
    if (preamble->data_size)
        pack_bitmap(preamble, out);
    else
        pack_zeros(out, FEATURE_COUNT / 8);
}

void preamble_pack_file(Preamble *preamble, GByteArray *out)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    g_autoptr(GByteArray) attrs = g_byte_array_new();
    FOR_EACH_POINTER(Event, event, preamble->events) {
        pack_attr(preamble, event, attrs);
        pack_u64(attrs, FILE_HEADER_SIZE + body->len);
        pack_u64(attrs, event->ids->len * sizeof(u64));
        pack_ids(event, SIZE_MAX, body);
    }
    preamble->attrs_offset = FILE_HEADER_SIZE + body->len;
    pack_bytes(body, attrs->data, attrs->len);
    pack_bytes(body, EARLY_FEATURES_MAGIC, strlen(EARLY_FEATURES_MAGIC));
    pack_bitmap(preamble, body);
    pack_features(preamble, FILE_HEADER_SIZE + body->len, preamble->placed_at, body);
    pack_zeros(body, -body->len % sizeof(u64));
    preamble->data_offset = FILE_HEADER_SIZE + body->len;
    preamble_pack_header(preamble, out);
    pack_bytes(out, body->data, body->len);
}

void preamble_pack_ending(const Preamble *preamble, GByteArray *out)
{
    u64 placed_at[FEATURE_COUNT];
    memcpy(placed_at, preamble->placed_at, sizeof placed_at);
    pack_features(preamble, preamble->data_offset + preamble->data_size, placed_at, out);
}

static void pack_feature_records(const Preamble *preamble, bool are_empty, GByteArray *out)
{
    for (Feature feature = FEATURE_HOSTNAME; feature < FEATURE_COUNT; feature++) {
        const Bytes payload = bytes_view(preamble->features[feature]);
        if (!preamble->features[feature] || (payload.size == 0) != are_empty ||
            payload.size + sizeof(u64) > LARGEST_BODY)
            continue;
        size_t start = pack_record_start(out, RECORD_FEATURE, 0);
        pack_u64(out, feature);
        pack_bytes(out, payload.data, payload.size);
        pack_record_end(out, start, NULL);
    }
}

/* Tracing data is too large for a record, so it follows one. */
static void pack_tracing_data(Bytes payload, GByteArray *out)
{
    const size_t padding = -payload.size % sizeof(u64);
    size_t start = pack_record_start(out, RECORD_TRACING_DATA, 0);
    pack_u32(out, (u32)(payload.size + padding));
    pack_record_end(out, start, NULL);
    pack_bytes(out, payload.data, payload.size);
    pack_zeros(out, padding);
}

bool preamble_pack_pipe(const Preamble *preamble, GByteArray *out, GError **error)
{
    const size_t most_ids = (LARGEST_BODY - preamble->attr_size) / sizeof(u64);
    pack_u64(out, FILE_MAGIC);
    pack_u64(out, PIPE_HEADER_SIZE);
    FOR_EACH_POINTER(Event, event, preamble->events) {
        /* With only one event, its records need no ids. */
        if (event->ids->len > most_ids &&
            (preamble->events->len > 1 || event->attr.sample_type & PERF_SAMPLE_READ))
            return fail(error, ERROR_EXHAUSTED,
                        "a pipe cannot describe an event that is open on over %zu threads and CPUs "
                        "(record to a file, or use -a)",
                        most_ids);
        size_t start = pack_record_start(out, RECORD_ATTR, 0);
        pack_attr(preamble, event, out);
        pack_ids(event, most_ids, out);
        pack_record_end(out, start, NULL);
    }
    /* perf 7 takes an empty feature for the end of them, so those go last. */
    pack_feature_records(preamble, false, out);
    pack_feature_records(preamble, true, out);
    FOR_EACH_POINTER(Event, event, preamble->events)
        pack_event_update(out, event, EVENT_UPDATE_NAME, bytes_of_string(event->name));
    if (preamble->features[FEATURE_TRACING_DATA])
        pack_tracing_data(bytes_view(preamble->features[FEATURE_TRACING_DATA]), out);
    return true;
}
