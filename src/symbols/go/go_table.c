#include "symbols/go/go_table.h"

#include "base/elf_note.h"

/* From Go's internal/abi. */
enum { FLAG_TOP_FRAME = 1, FLAG_SP_WRITE = 2 };
enum { PCDATA_INLINE_INDEX = 2, FUNCDATA_INLINE_TREE = 3 };
#define NO_OFFSET G_MAXUINT32
#define GO_PCLNTAB_1_18 0xfffffff0
#define GO_PCLNTAB_1_20 0xfffffff1

enum { INDEX_ENTRY_SIZE = 2 * sizeof(u32), TREES_TRIED = 16, NOTE_GO_BUILD_ID = 4 };

/* Offsets, in words. */
enum { FIELD_MAX_PC = 21, FIELD_TEXT, FIRST_LATER_FIELD = 38, HEADER_NAMES_OFFSET = 3 };

/* What perch needs of the runtime's moduledata. */
typedef struct {
    Bytes pclntab;    /* from its header to the end of its segment */
    u64 text, max_pc; /* the bounds of its functions' addresses */
    /* Later fields of moduledata. Which one points at the inline trees depends on Go's version. */
    u64 later_fields[16];
} GoModule;

typedef struct {
    u32 name, start_line;
    u32 parent; /* the offset in the function of an instruction at the call site */
} GoInlinedCall;

static Cursor cursor_at(const GoTable *table, Bytes part, u64 offset)
{
    Cursor cursor = cursor_over(part, table->swap);
    cursor_skip(&cursor, offset);
    return cursor;
}

static const char *string_at(const GoTable *table, Bytes part, u32 offset)
{
    Cursor cursor = cursor_at(table, part, offset);
    const char *text = cursor_string(&cursor);
    return *text ? text : NULL;
}

/* A pc-value table is a series of changes to a value, each with the length of code it covers. */
typedef struct {
    Cursor rest;
    i32 value;
    u64 end; /* from the function's start */
} ValueRun;

static ValueRun first_run(const GoTable *table, u32 values)
{
    return (ValueRun){.rest = values ? cursor_at(table, table->values, values) : (Cursor){0},
                      .value = -1};
}

static bool next_run(const GoTable *table, ValueRun *run)
{
    const u32 change = (u32)cursor_leb128(&run->rest);
    if (!change && run->end)
        return false;
    run->value = (i32)((u32)run->value + (change >> 1 ^ -(change & 1)));
    run->end += (u64)(u32)cursor_leb128(&run->rest) * table->instruction_quantum;
    return !run->rest.overrun;
}

/* -1 if the table has no value there. */
static i32 value_at(const GoTable *table, u32 values, u64 within)
{
    for (ValueRun run = first_run(table, values); next_run(table, &run);)
        if (within < run.end)
            return run.value;
    return -1;
}

static u32 index_field(const GoTable *table, u64 number, unsigned field)
{
    return load_u32(table->functions.data + number * INDEX_ENTRY_SIZE + field * sizeof(u32),
                    table->swap);
}

static u32 optional_u32(Cursor *list, u32 count, u32 index, u32 otherwise)
{
    Cursor items = cursor_split(list, (u64)count * sizeof(u32));
    cursor_skip(&items, index * sizeof(u32));
    return cursor_left(&items) ? cursor_u32(&items) : otherwise;
}

/* C functions that Go's linker took in are listed too, without frame sizes. False for those. */
bool go_table_nth_function(const GoTable *table, u64 number, GoFunction *function)
{
    const u32 within = index_field(table, number, 0);
    *function =
        (GoFunction){.start = table->text.start + within, .address = table->text_address + within};
    Cursor in = cursor_at(table, table->functions, index_field(table, number, 1) + sizeof(u32));
    function->name = string_at(table, table->names, cursor_u32(&in));
    cursor_skip(&in, 2 * sizeof(u32)); /* its arguments' size, and its deferred calls */
    function->frame_sizes = cursor_u32(&in);
    function->files = cursor_u32(&in);
    function->lines = cursor_u32(&in);
    const u32 pcdata_count = cursor_u32(&in);
    function->unit = cursor_u32(&in);
    function->start_line =
        table->has_start_lines ? cursor_u32(&in) : (u32)MAX(value_at(table, function->lines, 0), 0);
    cursor_skip(&in, 1); /* its funcID, whose numbers change with each release */
    const u8 flags = cursor_u8(&in);
    function->is_top_frame = flags & FLAG_TOP_FRAME;
    function->writes_sp = flags & FLAG_SP_WRITE;
    cursor_skip(&in, 1);
    const u8 funcdata_count = cursor_u8(&in);
    function->inline_indexes = optional_u32(&in, pcdata_count, PCDATA_INLINE_INDEX, 0);
    function->inline_tree = optional_u32(&in, funcdata_count, FUNCDATA_INLINE_TREE, NO_OFFSET);
    for (ValueRun run = first_run(table, function->frame_sizes); next_run(table, &run);)
        function->size = run.end;
    return !in.overrun && function->name && function->size;
}

static bool read_inlined_call(const GoTable *table, const GoFunction *function, i32 index,
                              GoInlinedCall *call)
{
    const u64 size = table->has_start_lines ? 16 : 20, name_at = table->has_start_lines ? 4 : 12;
    Cursor in =
        cursor_at(table, table->inline_trees, function->inline_tree + (u32)index * size + name_at);
    call->name = cursor_u32(&in);
    call->parent = cursor_u32(&in);
    call->start_line = table->has_start_lines ? cursor_u32(&in) : 0;
    return index >= 0 && function->inline_tree != NO_OFFSET && !in.overrun &&
           call->parent < function->size && string_at(table, table->names, call->name);
}

/* Whether the first few inline trees point at the starts of names. */
static bool inline_trees_are_valid(const GoTable *table)
{
    unsigned tried = 0;
    for (u64 number = 0; number < table->function_count && tried < TREES_TRIED; number++) {
        GoFunction function;
        GoInlinedCall call;
        if (!go_table_nth_function(table, number, &function) || function.inline_tree == NO_OFFSET)
            continue;
        if (!read_inlined_call(table, &function, 0, &call) || !call.name ||
            table->names.data[call.name - 1])
            return false;
        tried++;
    }
    return true;
}

static void find_inline_trees(GoTable *table, const GoModule *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(module->later_fields); i++) {
        table->inline_trees = elf_file_bytes_at(table->file, module->later_fields[i]);
        if (inline_trees_are_valid(table))
            return;
    }
    table->inline_trees = (Bytes){0};
}

static bool read_header(GoTable *table, Bytes pclntab, size_t word)
{
    Cursor header = cursor_over(pclntab, table->swap);
    table->has_start_lines = cursor_u32(&header) == GO_PCLNTAB_1_20;
    cursor_skip(&header, sizeof(u16));
    table->instruction_quantum = cursor_u8(&header);
    cursor_skip(&header, 1);
    table->function_count = cursor_unsigned(&header, word);
    cursor_skip(&header, 2 * word); /* the count of files, and a text address that may be 0 */
    Bytes *parts[] = {&table->names, &table->units, &table->files, &table->values,
                      &table->functions};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const u64 offset = cursor_unsigned(&header, word);
        *parts[i] = bytes_slice(pclntab, offset, pclntab.size - offset);
    }
    return table->function_count < table->functions.size / INDEX_ENTRY_SIZE;
}

bool go_linked(const ElfFile *file)
{
    FOR_EACH(ElfSection, section, file->sections)
        if (str_equal(section->name, ".go.buildinfo") ||
            (section->header.sh_type == SHT_NOTE &&
             note_find(elf_section_read(file, section), file->swap, "Go", NOTE_GO_BUILD_ID).size))
            return true;
    return false;
}

/* lld leaves the pointers of a position-independent file for the loader to fill in. */
static void relocate(const ElfFile *file, u8 *data, u64 address, u64 size)
{
    FOR_EACH(ElfSection, section, file->sections) {
        Elf_Data *entries =
            section->header.sh_type == SHT_RELA ? elf_section_entries(file, section) : NULL;
        GElf_Rela entry;
        for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
            const u64 at = entry.r_offset - address;
            const u64 value =
                file->swap ? __builtin_bswap64((u64)entry.r_addend) : (u64)entry.r_addend;
            if (!GELF_R_SYM(entry.r_info) && at < size && size - at >= sizeof value)
                memcpy(data + at, &value, sizeof value);
        }
    }
}

/* moduledata starts with pointers to the pclntab, and to the names just after its header. */
static bool read_module(const ElfFile *file, Cursor fields, GoModule *module)
{
    const size_t word = elf_file_word_size(file);
    const u64 table = cursor_unsigned(&fields, word);
    const u64 names_offset = cursor_unsigned(&fields, word) - table;
    if (!names_offset || names_offset > G_MAXUINT8)
        return false;
    module->pclntab = elf_file_bytes_at(file, table);
    Cursor header = cursor_over(module->pclntab, file->swap);
    const u32 magic = cursor_u32(&header);
    cursor_skip(&header, sizeof(u32) + HEADER_NAMES_OFFSET * word);
    if ((magic != GO_PCLNTAB_1_18 && magic != GO_PCLNTAB_1_20) ||
        cursor_unsigned(&header, word) != names_offset)
        return false;
    cursor_skip(&fields, (FIELD_MAX_PC - 2) * word);
    module->max_pc = cursor_unsigned(&fields, word);
    module->text = cursor_unsigned(&fields, word);
    cursor_skip(&fields, (FIRST_LATER_FIELD - FIELD_TEXT - 1) * word);
    for (size_t i = 0; i < G_N_ELEMENTS(module->later_fields); i++)
        module->later_fields[i] = cursor_unsigned(&fields, word);
    return !fields.overrun;
}

static bool search(const ElfFile *file, Bytes data, GoModule *module)
{
    for (Cursor rest = cursor_over(data, file->swap); cursor_left(&rest);
         cursor_skip(&rest, elf_file_word_size(file)))
        if (read_module(file, rest, module))
            return true;
    return false;
}

static bool search_segment(const ElfFile *file, const GElf_Phdr *segment, GoModule *module)
{
    const Bytes data = elf_file_slice(file, segment->p_offset, segment->p_filesz);
    if (search(file, data, module))
        return true;
    if (file->header.e_type != ET_DYN || elf_file_word_size(file) != sizeof(u64) || !data.size)
        return false;
    g_autofree u8 *copy = g_memdup2(data.data, data.size);
    relocate(file, copy, segment->p_vaddr, data.size);
    return search(file, bytes_of(copy, data.size), module);
}

/* Only moduledata leads to the pclntab, as an external linker merges its section into another. */
static bool find_module(const ElfFile *file, GoModule *module)
{
    for (guint i = file->segments->len; i--;) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (segment->p_flags & PF_W && search_segment(file, segment, module))
            return true;
    }
    return false;
}

GoTable *go_table_open(const ElfFile *file)
{
    GoModule module;
    if (!go_linked(file) || !find_module(file, &module))
        return NULL;
    GoTable table = {.file = file, .swap = file->swap, .text_address = module.text};
    if (!read_header(&table, module.pclntab, elf_file_word_size(file)) ||
        !elf_file_offset_of(file, module.text, &table.text.start))
        return NULL;
    /* These differ if the linker put other code between parts of the text. */
    const u32 size = index_field(&table, table.function_count, 0);
    if (module.text + size != module.max_pc)
        return NULL;
    table.text.end = table.text.start + size;
    find_inline_trees(&table, &module);
    return g_memdup2(&table, sizeof table);
}

bool go_table_function(const GoTable *table, u64 offset, GoFunction *function)
{
    if (!file_range_has(table->text, offset))
        return false;
    u64 after = 0;
    for (u64 high = table->function_count; after < high;) {
        const u64 middle = (after + high) / 2;
        if (index_field(table, middle, 0) <= offset - table->text.start)
            after = middle + 1;
        else
            high = middle;
    }
    return after && go_table_nth_function(table, after - 1, function) &&
           offset - function->start < function->size;
}

u32 go_frame_size(const GoTable *table, const GoFunction *function, u64 offset)
{
    return (u32)value_at(table, function->frame_sizes, offset - function->start);
}

static GoScope position_at(const GoTable *table, const GoFunction *function, u64 within)
{
    const i32 number = value_at(table, function->files, within);
    const i32 line = value_at(table, function->lines, within);
    Cursor file = cursor_at(table, table->units, ((u64)function->unit + (u32)number) * sizeof(u32));
    return number < 0 || line < 0 || cursor_left(&file) < sizeof(u32)
               ? (GoScope){0}
               : (GoScope){.file = string_at(table, table->files, cursor_u32(&file)),
                           .line = (u32)line};
}

u32 go_scopes(const GoTable *table, const GoFunction *function, u64 offset, GoScope *scopes,
              u32 most)
{
    u64 within = offset - function->start;
    for (u32 depth = 1;; depth++) {
        GoScope *scope = &scopes[depth - 1];
        *scope = position_at(table, function, within);
        GoInlinedCall call;
        const i32 index = value_at(table, function->inline_indexes, within);
        if (depth == most || !read_inlined_call(table, function, index, &call)) {
            scope->name = function->name;
            scope->start_line = function->start_line;
            return depth;
        }
        scope->name = string_at(table, table->names, call.name);
        scope->start_line = call.start_line;
        within = call.parent;
    }
}

u64 go_closure_code(const GoTable *table, u64 closure)
{
    const u64 to_address = table->text_address - table->text.start;
    Cursor in = cursor_over(elf_file_bytes_at(table->file, closure + to_address), table->swap);
    const u64 address = cursor_unsigned(&in, elf_file_word_size(table->file));
    return address ? address - to_address : 0;
}
