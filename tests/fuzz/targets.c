#include "targets.h"

#include "base/file/file.h"
#include "commands/commands.h"
#include "events/metrics/formula.h"
#include "events/parse/parse.h"
#include "perfdata/spe/packets.h"
#include "probe/point.h"
#include "symbols/dwarf/cfi_row.h"
#include "symbols/elf/arm_code.h"
#include "symbols/elf/arm_exidx.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt.h"
#include "symbols/go/go_table.h"
#include "symbols/jit/jit_map.h"
#include "symbols/jit/jitdump_index.h"
#include "system/config_file.h"
#include "unwind/derived_rules.h"
#include "unwind/expression.h"
#include "unwind/go/go_steps.h"

#include <fcntl.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <sys/mman.h>

/* The bytes as a file, until it is cleared. */
typedef struct {
    int fd;
    char path[32];
} Scratch;

static Scratch scratch_of(Bytes input)
{
    Scratch file = {.fd = memfd_create("input", 0)};
    g_assert_true(file_write_all(file.fd, input.data, input.size));
    g_snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

static void scratch_clear(Scratch *file)
{
    close(file->fd);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, scratch_clear)

static char *text_of(Bytes input)
{
    return g_strndup(input.size ? (const char *)input.data : "", input.size);
}

static const char *const readers[] = {
    "script --header -I --show-task-events --show-mmap-events --show-switch-events",
    "report --stdio",
    "report --stdio -g fractal --hierarchy",
    "report --json -s pid,trace,time",
    "report -D",
    "report --wall --stdio",
    "report --wall --stdio -s waker,syscall,cmdline",
    "report --summary",
    "report --critical-path",
    "report --locks",
    "report --latency --stdio",
    "report --html -",
    "data convert --to-json -",
    "data convert --to-pprof -",
    "data convert --to-firefox -",
    "data convert --to-trace -",
    "data convert --to-svg -",
    "evlist -v",
    "buildid-list -H",
    "stat report -o /dev/null",
    "trace -S -o /dev/null",
    "sched latency",
    "sched timehist -wS",
    "sched map",
    "lock contention",
    "kmem stat --slab --page --caller",
    "kvm stat report",
    "mem report --stdio",
    "c2c report --stdio",
    "inject -o /dev/null",
    /* These need more than the general seeds have; see special_recordings in seeds.py. */
    "kwork report -S",
    "kwork latency",
    "kwork timehist -g",
    "kwork top",
    "timechart -t -o -",
    "timechart --html -",
    "sched timehist -IS",
    "sched stats report",
    "report --tasks",
    "report --mmaps",
    "report --stdio --threads",
    "report --stdio --branch-history",
    "report --stdio --total-cycles",
    "report --stdio --stitch-lbr",
    "trace --contents -o /dev/null",
    "data convert --all --to-ctf ctf",
};

/* The last byte chooses the command. */
static void fuzz_recording(Bytes input)
{
    if (!input.size--)
        return;
    g_auto(Scratch) file = scratch_of(input);
    g_autofree char *line = g_strdup_printf(
        "perch %s -i %s", readers[input.data[input.size] % G_N_ELEMENTS(readers)], file.path);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autofree char **reordered = g_memdup2(words, (g_strv_length(words) + 1) * sizeof *words);
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    g_autoptr(GPtrArray) preferences = g_ptr_array_new();
    auto_fd nowhere = open("/dev/null", O_WRONLY);
    Invocation invocation = {.command = command_find(commands, words[1], NULL),
                             .commands = commands,
                             .command_line = words,
                             .words = reordered + 1,
                             .given = given,
                             .preferences = preferences,
                             .terminal = {.has_written = true, .fd = nowhere}};
    g_autoptr(GError) error = NULL;
    invocation.command->run(&invocation, &error);
    g_assert_cmpint(invocation.status, !=, STATUS_USAGE);
    output_file_clear(&invocation.terminal.file);
}

static void fuzz_events(Bytes input)
{
    g_autofree char *text = text_of(input);
    g_autoptr(GError) error = NULL;
    g_auto(EventList) list;
    event_list_init(&list);
    /* A folder without tracepoints, which every hint would otherwise list. */
    list.sources.tracefs = open("/dev", O_PATH);
    g_assert_true(event_list_parse(&list, text, &error) == !error);
}

static const Formula *look_up(FormulaScope *scope, const char *function, const char *name,
                              G_GNUC_UNUSED GError **error)
{
    return function ? formula_number(scope, (double)strlen(name))
                    : formula_event(scope, *name == 'a' ? "a" : "b");
}

static double value_of(G_GNUC_UNUSED const void *context, const char *event)
{
    return *event == 'a';
}

static void fuzz_metric(Bytes input)
{
    g_autofree char *text = text_of(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_auto(Arena) arena = {0};
    const Formula *formula =
        formula_parse(text, &(FormulaScope){.look_up = look_up, .arena = &arena}, &error);
    g_assert_true(!formula != !error);
    if (formula) {
        formula_list_events(formula, events);
        formula_evaluate(formula, value_of, NULL);
    }
}

static void fuzz_probe(Bytes input)
{
    g_autofree char *text = text_of(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) functions = ARRAY_OF(FunctionCopy);
    g_array_append_vals(functions,
                        (FunctionCopy[]){{"main", "main"}, {"a::operator+", "_ZN1aplEi"}}, 2);
    g_auto(ProbePoint) point = {0};
    g_assert_true(probe_point_parse(&point, text, &(Program){.functions = functions}, &error) ==
                  !error);
}

static void fuzz_jitdump(Bytes input)
{
    g_autoptr(GBytes) bytes = g_bytes_new(input.data, input.size);
    JitdumpIndex *dump = jitdump_index_parse(bytes, 0, false);
    if (!dump)
        return;
    Scope scopes[DEEPEST_INLINING];
    bool is_reused;
    FOR_EACH(JitPlacement, placement, dump->placements) {
        jitdump_index_sole_offset(dump, placement->address, placement->time, &is_reused);
        jitdump_index_locate(dump, placement->offset + placement->size / 2, true, scopes);
    }
    FOR_EACH(JitFunction, function, dump->functions)
        g_array_unref(jit_lines_read(function->lines));
    jitdump_index_free(dump);
}

static void fuzz_jit_map(Bytes input)
{
    g_autoptr(GBytes) text = g_bytes_new(input.data, input.size);
    g_auto(Arena) arena = {0};
    JitMap *map = jit_map_new();
    jit_map_read(map, text, true);
    for (unsigned bit = 0; bit < 64; bit++) {
        Symbol *symbol = jit_map_find(map, BIT(bit));
        if (symbol) {
            symbol_set_name(symbol, &arena, true);
            g_assert_true(g_utf8_validate(symbol->name, -1, NULL));
        }
    }
    jit_map_free(map);
}

static void fuzz_expression(Bytes input)
{
    const MachineState state = {.values = {0, 8, G_MAXUINT64, BIT(63)},
                                .known = 0xff,
                                .stack = input,
                                .word_size = input.size % 2 ? 4 : 8};
    u64 result;
    expression_evaluate(&(CfiRule){.expression_size = (u32)input.size, .expression = input.data},
                        &state, 16, &result);
}

static void read_go_function(const GoTable *table, Bytes file, Frame frame, Arena *arena)
{
    GoFunction function;
    GoScope scopes[DEEPEST_INLINING];
    if (go_table_function(table, frame.offset, &function)) {
        go_scopes(table, &function, frame.offset, scopes, G_N_ELEMENTS(scopes));
        go_step(&arch_x86_64, file, table, &function, frame, arena);
    }
}

/* Finds the rules for the code at the entry point. */
static void read_cfi(const ElfFile *file, const Arch *arch, const char *section_name)
{
    enum { CODE_SIZE = 16 };
    FdeTable *table = fde_table_new(file, section_name);
    for (u64 i = 0; i < CODE_SIZE; i++) {
        const u64 address = file->header.e_entry + i;
        Fde fde;
        CfiRow row;
        CfiRule rules[CFI_MOST_REGISTERS];
        arm_exidx_row(file, address, &row, rules);
        if (fde_table_find(table, address, &fde) && cfi_row_at(&fde, address, arch, &row, rules))
            for (const CfiRule *rule = rules; rule < rules + row.rule_count; rule++)
                if (rule->kind >= CFI_AT_EXPRESSION)
                    expression_evaluate(rule, &(MachineState){.word_size = 8}, 16, &(u64){0});
    }
    fde_table_free(table);
}

/* What perch parses by itself in an ELF file: Go's table, CFI, the dynamic table and code. */
static void fuzz_binary(Bytes input)
{
    g_autoptr(ElfFile) file = elf_file_from_bytes(g_bytes_new(input.data, input.size));
    if (!file)
        return;
    g_auto(Arena) arena = {0};
    g_autoptr(SymbolTable) symbols = symbol_table_new();
    elf_symbols_add(symbols, file, SHT_DYNSYM);
    const Arch *arches[] = {&arch_x86_64,  &arch_i386,  &arch_arm64, &arch_arm,
                            &arch_powerpc, &arch_riscv, &arch_s390};
    const Arch *arch = arches[input.size % G_N_ELEMENTS(arches)];
    read_cfi(file, arch, ".eh_frame");
    read_cfi(file, arch, ".debug_frame");
    plt_add_symbols(symbols, file, file);
    g_autoptr(GArray) arm_code = arm_code_list(file);
    arm_code_at(arm_code, file, file->header.e_entry);
    g_autofree GoTable *table = go_table_open(file);
    const Frame frame = {.offset = (table ? table->text.start : input.size / 2) + input.size % 16};
    if (table)
        read_go_function(table, input, frame, &arena);
    derive_from_returns(arch, input, frame, &arena);
    derive_from_start(arch, input, frame, (FileRange){0}, &arena);
}

static void fuzz_spe(Bytes input)
{
    SpeOperation operation;
    Cursor packets = cursor_over(input, false);
    for (SpeResult result; (result = spe_next(&packets, &operation)) != SPE_ENDED;)
        if (result == SPE_WHOLE)
            spe_data_source(&operation, input.size % 2);
}

/* Otherwise libarchive would refuse every changed header before perch saw it. */
static void mend_tar_checksums(u8 *data, size_t size)
{
    enum { BLOCK = 512, SUM_OFFSET = 148, SUM_SIZE = 8, MAGIC_OFFSET = 257 };
    for (; size >= BLOCK; data += BLOCK, size -= BLOCK) {
        if (memcmp(data + MAGIC_OFFSET, "ustar", strlen("ustar")) != 0)
            continue;
        memset(data + SUM_OFFSET, ' ', SUM_SIZE);
        unsigned sum = 0;
        for (size_t i = 0; i < BLOCK; i++)
            sum += data[i];
        g_snprintf((char *)data + SUM_OFFSET, SUM_SIZE - 1, "%06o", sum);
    }
}

static void fuzz_archive(Bytes input)
{
    g_autofree u8 *mended = g_memdup2(input.data, input.size);
    mend_tar_checksums(mended, input.size);
    g_auto(Scratch) file = scratch_of(bytes_of(mended, input.size));
    g_autoptr(GError) error = NULL;
    g_autoptr(PerfArchive) archive =
        perf_archive_is_at(file.path) ? perf_archive_open(file.path, &error) : NULL;
    g_bytes_unref(perf_archive_find(archive, &(BuildId){.bytes = {0xab}, .size = 1}, "elf"));
}

/* The last value of each key. */
static GHashTable *settings_of(const ConfigFile *file)
{
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FOR_EACH(ConfigEntry, entry, file->entries)
        if (entry->value)
            g_hash_table_insert(values, g_ascii_strdown(entry->key, -1), g_strdup(entry->value));
    return values;
}

/* What is set must be read back from the rewritten file, and every other setting must stay. */
static void check_setting(const char *path, const char *key, const char *value)
{
    g_autoptr(ConfigFile) file = config_file_read(path, NULL);
    g_autoptr(GHashTable) expected = settings_of(file);
    g_autoptr(GError) error = NULL;
    const bool was_whole = !file->bad_line;
    if (!config_file_set(file, key, value, &error)) {
        g_assert_true(!was_whole || strstr(error->message, "is not a key"));
        return;
    }
    g_hash_table_insert(expected, g_ascii_strdown(key, -1), g_strdup(value));
    g_assert_true(config_file_write(file, NULL));

    g_autoptr(ConfigFile) rewritten = config_file_read(path, NULL);
    g_autoptr(GHashTable) found = settings_of(rewritten);
    g_assert_true(!was_whole || !rewritten->bad_line);
    g_assert_cmpuint(g_hash_table_size(found), ==, g_hash_table_size(expected));
    GHashTableIter each;
    g_hash_table_iter_init(&each, expected);
    for (void *name, *text; g_hash_table_iter_next(&each, &name, &text);)
        g_assert_cmpstr(g_hash_table_lookup(found, name), ==, text);
}

/* The input is a file, a key and a value, with a NUL after each. */
static void fuzz_config(Bytes input)
{
    g_autofree char *padded = g_malloc0(input.size + 3);
    if (input.size)
        memcpy(padded, input.data, input.size);
    const char *key = padded + strlen(padded) + 1, *value = key + strlen(key) + 1;
    /* It has a name, so that it is replaced as a real one is. */
    g_autofree char *path = NULL;
    auto_fd fd = g_file_open_tmp("perch-config-XXXXXX", &path, NULL);
    g_assert_true(file_write_all(fd, padded, strlen(padded)));
    check_setting(path, key, value);
    unlink(path);
}

/* It leaks tokens of a format that it cannot parse. */
const char *__lsan_default_suppressions(void) // NOLINT(bugprone-reserved-identifier)
{
    return "leak:libtraceevent.so";
}

/* In place of GLib's, which abandons its table on purpose each time that it grows. A suppression
 * cannot name that leak, as GLib has no frame pointers. */
// NOLINTBEGIN(bugprone-reserved-identifier)
typeof(g_intern_string) __wrap_g_intern_string;

const char *__wrap_g_intern_string(const char *string)
{
    static GMutex lock;
    static GStringChunk *strings;
    g_mutex_lock(&lock);
    strings = strings ?: g_string_chunk_new(4096);
    const char *interned = string ? g_string_chunk_insert_const(strings, string) : NULL;
    g_mutex_unlock(&lock);
    return interned;
}
// NOLINTEND(bugprone-reserved-identifier)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(Bytes input);
    } targets[] = {
        {"recording", fuzz_recording},   {"events", fuzz_events},   {"metric", fuzz_metric},
        {"probe", fuzz_probe},           {"jitdump", fuzz_jitdump}, {"jit-map", fuzz_jit_map},
        {"expression", fuzz_expression}, {"spe", fuzz_spe},         {"binary", fuzz_binary},
        {"archive", fuzz_archive},       {"config", fuzz_config},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(getenv("FUZZ_TARGET"), targets[i].name) == 0) {
            targets[i].run(bytes_of(data, size));
            return 0;
        }
    }
    g_error("FUZZ_TARGET names no target");
}
