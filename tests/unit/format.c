#include "suites.h"

#include "base/file/file.h"
#include "perfdata/io/reader.h"
#include "perfdata/io/writer.h"
#include "perfdata/pack.h"

#include <fcntl.h>

static void test_attr_is_as_short_as_it_can_be(void)
{
    g_assert_cmpuint(attr_encode(&(Attr){.config = 1}).size, ==, 64);
    g_assert_cmpuint(attr_encode(&(Attr){.flags = ATTR_USE_CLOCKID}).size, ==, 96);
    g_assert_cmpuint(attr_encode(&(Attr){.sample_max_stack = 1}).size, ==, 112);
    g_assert_cmpuint(attr_encode(&(Attr){.config4 = 1}).size, ==, 144);
}

/* Records of every size, full of noise, so that compressed ones span several outer records. */
static GByteArray *random_records(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GByteArray *records = g_byte_array_new();
    while (records->len < 6 << 20) {
        int words = g_rand_int_range(random, 0, g_rand_boolean(random) ? 16 : RECORD_MAX_SIZE / 8);
        struct perf_event_header header = {
            .type = PERF_RECORD_SAMPLE, .misc = 0, .size = (u16)(8 + 8 * words)};
        pack_bytes(records, &header, sizeof header);
        while (words--)
            pack_u64(records, g_rand_int(random));
    }
    return records;
}

static void write_recording(int fd, int level, const GByteArray *records)
{
    g_autoptr(GPtrArray) events = POINTERS_FREED_BY(event_free);
    g_ptr_array_add(events, event_new(&(Attr){.config = 7, .sample_stack_user = 8}));
    event_set_name(events->pdata[0], "seven", SIZE_MAX);
    g_autoptr(Writer) writer = writer_new(fd, FORM_FILE, events, level);
    g_assert_true(writer_begin(writer, NULL));
    g_assert_true(writer_add(writer, bytes_in(records), NULL));
    g_assert_true(writer_finish(writer, NULL));
}

static void test_what_is_written_is_read(const void *level)
{
    g_autofree char *path = NULL;
    auto_fd fd = g_file_open_tmp(NULL, &path, NULL);
    g_autoptr(GByteArray) written = random_records();
    write_recording(fd, GPOINTER_TO_INT(level), written);
    g_autoptr(Reader) reader = reader_open(path, false, NULL);
    unlink(path);

    const Event *event = reader_header(reader)->events->pdata[0];
    g_assert_cmpstr(event->name, ==, "seven");
    g_assert_cmpuint(event->attr.sample_stack_user, ==, 8);
    g_autoptr(GByteArray) read = g_byte_array_new();
    for (FramedRecord next; reader_next(reader, &next);)
        if (next.record.type == PERF_RECORD_SAMPLE)
            pack_bytes(read, next.record.bytes, next.record.size);
    g_assert_null(reader_damage(reader)->what);
    g_assert_cmpmem(read->data, read->len, written->data, written->len);
}

static void test_a_failed_read_is_not_damage(void)
{
    auto_fd saved = dup(STDIN_FILENO);
    auto_fd unreadable = open("/dev/null", O_WRONLY);
    dup2(unreadable, STDIN_FILENO);
    g_autoptr(GError) error = NULL;
    g_assert_null(reader_open("-", false, &error));
    dup2(saved, STDIN_FILENO);
    g_assert_cmpint(error->code, ==, ERROR_SYSTEM);
}

/* Archives are unpacked into files that GLib makes. */
static void test_glib_errors_have_the_kinds_of_errno(void)
{
    const int kinds[][2] = {{G_FILE_ERROR_NOENT, ERROR_NOT_FOUND},
                            {G_FILE_ERROR_ROFS, ERROR_PERMISSION},
                            {G_FILE_ERROR_NOSPC, ERROR_EXHAUSTED},
                            {G_FILE_ERROR_MFILE, ERROR_EXHAUSTED},
                            {G_FILE_ERROR_FAILED, ERROR_SYSTEM}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(GError) error = g_error_new_literal(G_FILE_ERROR, kinds[i][0], "");
        error_from_glib(&error);
        g_assert_cmpint(error->code, ==, kinds[i][1]);
    }
}

void add_format_tests(void)
{
    g_test_add_func("/format/failed-read", test_a_failed_read_is_not_damage);
    g_test_add_func("/format/glib-errors", test_glib_errors_have_the_kinds_of_errno);
    g_test_add_func("/format/attr-size", test_attr_is_as_short_as_it_can_be);
    g_test_add_data_func("/format/plain", GINT_TO_POINTER(0), test_what_is_written_is_read);
    g_test_add_data_func("/format/compressed", GINT_TO_POINTER(1), test_what_is_written_is_read);
}
